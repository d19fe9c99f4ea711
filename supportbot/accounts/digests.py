"""What is stored in place of a token."""

import hashlib


def digest_of(token: str) -> str:
    """A token is random and too long to guess, so it needs no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
