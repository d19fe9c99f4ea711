"""WhatsApp through Twilio."""

from datetime import timedelta

LONGEST_BODY = 1_600  # UTF-16 units
WINDOW = timedelta(hours=24)  # after a customer's last message, free text may be sent for this long
