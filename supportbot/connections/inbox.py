"""Copies new mail from the mailbox into the database. The place in a folder moves in the same commit as the mail."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from channels.mail import mime
from channels.mail.imap import Fetched, Mailbox
from channels.mail.reading import date_of, digest_of, references_of
from channels.mail.smtp import OURS
from supportbot.connections import progress
from supportbot.connections.channels import Channels
from supportbot.connections.sorting import sort_new_mail
from supportbot.database import Database
from supportbot.tables import Connection, Message, StoredMail
from supportbot.tickets import intake

MAILS_A_ROUND = 200
LONG_BEFORE = timedelta(days=1)  # more than any server's clock is out by
UNFETCHED = (
    f"It is larger than {mime.LARGEST_MAIL // 2**20} MB, or the server would not hand it over. "
    "Open it in your mail program."
)


def poll(database: Database, channels: Channels) -> set[int]:
    """Returns the tickets that now need the bot."""
    if not (mailbox := channels.email.mailbox):
        return set()
    with progress.reading(database, progress.names(channels.settings)[progress.INBOX]) as connection:
        _copy(database, mailbox, connection, mailbox.server.folder, is_sent=False)
        if sent := mailbox.sent_folder():
            _copy(database, mailbox, connection, sent, is_sent=True)
    return sort_new_mail(database, channels)


def _copy(database: Database, mailbox: Mailbox, connection: Connection, name: str, *, is_sent: bool) -> None:
    folder, place = mailbox.open(name), connection.state.get(name)
    is_rescan = place is None or place["validity"] != folder.validity
    since = connection.connected_at.replace(microsecond=0)

    def move_to(session: Session, uid: int) -> None:
        row = progress.locked(session, connection.name)
        row.state = row.state | {name: {"validity": folder.validity, "uid": uid}}

    uids = mailbox.uids_since(since) if is_rescan else mailbox.uids_after(connection.state[name]["uid"])[:MAILS_A_ROUND]
    for uid in uids:
        head = mailbox.fetch(uid, headers_only=True)
        # A server that renumbers its mail may give it new arrival times too, so then its own date counts.
        age = since - _earliest(head, by_own_date=is_rescan and place is not None) if head else timedelta(0)
        is_history = head and is_rescan and (head.arrived_at < since or age > LONG_BEFORE)
        is_wanted = head and not is_history and (not is_sent or _is_reply(head))
        fetched = mailbox.fetch(uid) if is_wanted else None
        with database.writing() as session:
            progress.locked(session, connection.name)  # one worker at a time, so that the look-up below holds
            if fetched and (not is_sent or _answers_a_customer(session, fetched)):
                _keep(session, fetched, is_sent, is_old=age > (timedelta(0) if is_rescan else LONG_BEFORE))
            if not is_rescan:
                move_to(session, uid)
    if is_rescan:
        with database.writing() as session:
            move_to(session, max([folder.last_uid, *uids]))


def _earliest(head: Fetched, *, by_own_date: bool) -> datetime:
    written_at = date_of(mime.parse_head(head.raw)) if by_own_date else None
    return min(head.arrived_at, written_at or head.arrived_at)


def _is_reply(head: Fetched) -> bool:
    headers = mime.parse_head(head.raw)
    return OURS not in headers and bool(references_of(headers))


def _answers_a_customer(session: Session, fetched: Fetched) -> bool:
    """The rest of what the owner sends is none of our business."""
    references = references_of(mime.parse_head(fetched.raw))
    known = select(Message.id).where(intake.is_among(references))
    unsorted = select(StoredMail.raw).where(StoredMail.status == "new", ~StoredMail.is_from_shop)
    return session.scalar(known.limit(1)) is not None or any(
        set(references) & set(mime.message_ids(mime.parse_head(raw).get("Message-ID", "")))
        for raw in session.scalars(unsorted.execution_options(yield_per=1))
    )


def _keep(session: Session, fetched: Fetched, is_sent: bool, *, is_old: bool) -> None:
    head, digest = mime.parse_head(fetched.raw), digest_of(fetched.raw)
    if session.scalar(select(StoredMail.id).where(StoredMail.digest == digest)):
        return
    reason = (
        "It seems to be from before the mailbox was connected." if is_old else "" if fetched.is_whole else UNFETCHED
    )
    session.add(
        StoredMail(
            digest=digest,
            raw=fetched.raw,
            is_from_shop=is_sent,
            arrived_at=fetched.arrived_at,
            sender=mime.mailbox(head.get("From", ""))[1],
            subject=mime.decode_words(head.get("Subject", ""))[:300],
            status="set_aside" if reason else "new",
            reason=reason,
        )
    )
