"""Encrypts backups in the age format. The server keeps only the public half of the key, so it cannot open them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyrage
from pyrage import x25519
from sqlalchemy.orm import Session

from supportbot.errors import UserError
from supportbot.preferences import change_preferences

SUFFIX = ".age"
_SIGNATURE = b"age-encryption.org/"


def switch_on(session: Session, actor: str) -> str:
    """Returns the key that opens later backups. It is kept nowhere."""
    key = x25519.Identity.generate()
    change_preferences(session, actor, backup_recipient=str(key.to_public()))
    return str(key)


@contextmanager
def encrypting(target: IO[bytes], recipient: str) -> Iterator[IO[bytes]]:
    """What is written goes first to a file with no name, so that the backup's disk never has it unencrypted."""
    if not recipient:
        yield target
        return
    with tempfile.TemporaryFile() as plain:
        yield plain
        plain.seek(0)
        pyrage.encrypt_io(plain, target, [x25519.Recipient.from_str(recipient)])


def is_encrypted(source: Path) -> bool:
    with source.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


@contextmanager
def decrypted(source: Path, key: str) -> Iterator[IO[bytes]]:
    with source.open("rb") as file, tempfile.TemporaryFile() as plain:
        if not is_encrypted(source):
            yield file
            return
        try:
            pyrage.decrypt_io(file, plain, [x25519.Identity.from_str(key.strip().upper())])
        except pyrage.IdentityError as error:
            raise UserError("That is not a backup key, which starts with AGE-SECRET-KEY-.") from error
        except pyrage.DecryptError as error:
            raise UserError(f"That key does not open {source}, or the file is damaged. Nothing was changed.") from error
        except OSError as error:  # also how a spoilt part of the file is reported
            raise UserError(f"{source} is damaged, or cannot be read ({error}). Nothing was changed.") from error
        yield plain
