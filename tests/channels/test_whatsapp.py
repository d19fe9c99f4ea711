import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels.messages import DeliveryError, split_text
from channels.whatsapp import MalformedWebhook, TwilioSender, is_signed, parse_webhook
from tests import servers


def test_a_known_signature_is_accepted_and_any_change_is_not():
    url, signature = "https://bot.example.com/hooks/twilio?shop=1", "RUjHkTaKhQlxW6xRN1ulhAI2UPk="
    form = {"Body": "退款 ok", "From": "whatsapp:+60120000001", "MessageSid": "SM" + "1" * 32}
    assert is_signed("made-up", url, form, signature)
    assert not is_signed("made-up", url, form | {"Body": "ok"}, signature)
    assert not is_signed("made-up", url, form, "签名")
    assert not is_signed("", url, form, signature)


def test_a_sender_without_a_phone_number_keeps_its_address():
    inbound = parse_webhook(servers.webhook("hi", sender="MY.7730015582"))
    assert (inbound.address, inbound.identities) == ("whatsapp:MY.7730015582", (("whatsapp_user", "MY.7730015582"),))


def test_a_message_without_text_is_kept_and_a_receipt_is_not_a_message():
    assert parse_webhook(servers.webhook("", Latitude="3.0", Longitude="101.7")).attachments[0]["text"] == "3.0, 101.7"
    assert parse_webhook(servers.webhook("", MessageStatus="delivered")) is None
    with pytest.raises(MalformedWebhook):
        parse_webhook({"Body": "hi"})


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [((429, 20429), "retry"), ((400, 21211), "failed"), ((500, 20500), "unknown"), ("hang up", "unknown")],
)
def test_an_error_says_whether_to_send_again(twilio, fault, outcome):
    twilio.faults.append(fault)
    with pytest.raises(DeliveryError) as raised:
        TwilioSender(servers.ACCOUNT, servers.TOKEN, servers.SENDER, twilio.url).send("whatsapp:+60120000901", "hi")
    assert raised.value.outcome == outcome


def test_a_refused_connection_may_be_retried():
    sender = TwilioSender(servers.ACCOUNT, servers.TOKEN, servers.SENDER, f"http://127.0.0.1:{servers.free_port()}")
    with pytest.raises(DeliveryError) as raised:
        sender.send("whatsapp:+60120000901", "hi")
    assert raised.value.outcome == "retry"


@given(st.text(alphabet="ab 。.\n退😀", max_size=300), st.integers(4, 60))
def test_splitting_loses_nothing_and_every_part_fits(text, limit):
    parts = split_text(text, limit)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(len(part.encode("utf-16-le")) <= 2 * limit for part in parts)
