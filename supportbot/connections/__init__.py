"""The shop's own accounts: Twilio and the mailbox, what is fetched from them, and their health."""
