"""Email: IMAP in, SMTP out, and the reading of what comes."""
