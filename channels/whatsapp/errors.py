"""Twilio's error codes, in words that staff can act on."""

from channels.messages import N_, ChannelError, Setting

WINDOW_CLOSED = N_("WhatsApp allows no reply over 24 hours after the customer last wrote")
BAD_LOGIN, BAD_NUMBER = N_("Twilio refused the shop's credentials"), N_("Twilio does not know the shop's number")
DAILY_LIMIT = N_("The Twilio account has reached its daily limit")
RESTRICTED = N_("Meta has restricted the shop's account. The owner should look in Twilio's console")
RETRIED = (20429, 30001, 63009, 63010, 63012, 63017, 63018)
EXPLANATIONS = {
    (63016,): WINDOW_CLOSED,
    (21617, 21602, 63005, 63021): N_("WhatsApp refused this text. Shorten or reword it"),
    (21654, 21655, 21656, 63027, 63028, 63041): N_(
        "WhatsApp refused the template. The owner should check that it is approved and has one variable at most"
    ),
    (11751, 21620, 63019, 63034): N_(
        "WhatsApp could not fetch the file, or refused it. Check the shop's public address"
    ),
    (21211, 63003, 63024): N_("This number is not on WhatsApp"),
    (21610, 63033): N_("The customer has blocked the shop or opted out"),
    (63032, 63049): N_("WhatsApp is holding back messages to this customer"),
    (20003,): BAD_LOGIN,
    (63001, 63002, 63007, 21910, 63031): BAD_NUMBER,
    (63015,): N_("The customer has not joined Twilio's sandbox, or joined over three days ago"),
    (63038,): DAILY_LIMIT,
    (63013, 63020, 63112): RESTRICTED,
}
# These stop every reply, and not one customer's alone.
SHOPS_FAULTS = {
    BAD_LOGIN: Setting.TWILIO_LOGIN,
    BAD_NUMBER: Setting.WHATSAPP_NUMBER,
    DAILY_LIMIT: None,
    RESTRICTED: None,
}


def refusal(code: object) -> ChannelError:
    """For a message that certainly did not arrive."""
    number = int(str(code)) if str(code).isdecimal() and len(str(code)) < 9 else 0
    if number in RETRIED:
        return ChannelError(_with_code(N_("Twilio is busy"), number), "retry")
    known = (words for codes, words in EXPLANATIONS.items() if number in codes)
    words = next(known, N_("WhatsApp did not deliver it"))
    return ChannelError(_with_code(words, number), "failed", SHOPS_FAULTS.get(words))


def _with_code(words: str, number: int) -> str:
    code = N_(f"error {number}")
    return f"{words} ({code})" if number else words
