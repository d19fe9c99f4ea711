"""Twilio's error codes, in words that staff can act on."""

from channels.messages import ChannelError

WINDOW_CLOSED = "WhatsApp allows no reply over 24 hours after the customer last wrote"
RETRIED = (20429, 30001, 63009, 63010, 63012, 63017, 63018)
EXPLANATIONS = {
    (63016,): WINDOW_CLOSED,
    (21617, 21602, 63005, 63021): "WhatsApp refused this text. Shorten or reword it",
    (21654, 21655, 21656, 63027, 63028, 63041): (
        "WhatsApp refused the template. The owner should check that it is approved and has one variable at most"
    ),
    (11751, 21620, 63019, 63034): "WhatsApp could not fetch the file, or refused it. Check the shop's public address",
    (21211, 63003, 63024): "This number is not on WhatsApp",
    (21610, 63033): "The customer has blocked the shop or opted out",
    (63032, 63049): "WhatsApp is holding back messages to this customer",
    (20003,): "Twilio refused the shop's credentials. Check TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN",
    (63001, 63002, 63007, 21910, 63031): "Twilio does not know the shop's number. Check TWILIO_WHATSAPP_FROM",
    (63015,): "The customer has not joined Twilio's sandbox, or joined over three days ago",
    (63038,): "The Twilio account has reached its daily limit",
    (63013, 63020, 63112): "Meta has restricted the shop's account. The owner should look in Twilio's console",
}


def refusal(code: object) -> ChannelError:
    """For a message that certainly did not arrive."""
    number = int(str(code)) if str(code).isdecimal() and len(str(code)) < 9 else 0
    if number in RETRIED:
        return ChannelError(f"Twilio is busy (error {number})", "retry")
    words = next((words for codes, words in EXPLANATIONS.items() if number in codes), "WhatsApp did not deliver it")
    return ChannelError(f"{words} (error {number})" if number else words, "failed")
