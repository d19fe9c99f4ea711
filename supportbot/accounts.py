"""Staff accounts and passwords."""

import re
import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.errors import UserError
from supportbot.tables import Staff

OWNER = "owner"
_hasher = PasswordHasher()


def issue_password(session: Session, username: str, *, is_owner: bool = False) -> str:
    """Create the account or replace its password, and return the new one. Only its hash is kept."""
    username = username.casefold()
    if not re.fullmatch(r"[\w.@-]{1,64}", username) or username in (audit.BOT, "customer"):
        raise UserError('A username has up to 64 letters, digits, dots and dashes, and is not "bot" or "customer".')
    password = secrets.token_urlsafe(12)
    staff = session.scalar(select(Staff).where(Staff.username == username)) or Staff(username=username)
    staff.password_hash, staff.is_owner = _hasher.hash(password), bool(staff.is_owner or is_owner)
    session.add(staff)
    audit.record(session, "password_issued", "command line", username=username)
    return password


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())


def authenticate(session: Session, username: str, password: str) -> Staff | None:
    staff = session.scalar(select(Staff).where(Staff.username == username.strip().casefold()))
    try:
        # An unknown name takes as long as a wrong password.
        _hasher.verify(staff.password_hash if staff else _decoy_hash(), password)
    except VerificationError:
        return None
    return staff
