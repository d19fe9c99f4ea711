"""Messages that the shop sends first. Each waits as a row, so whoever causes one needs no ticket's lock."""

from sqlalchemy.orm import Session

from supportbot import clock
from supportbot.tables import Errand, Outreach


def tell_customer(session: Session, errand: Errand, purpose: str, text: str) -> None:
    """Call after the change that it tells of, under the errands' lock. A walk-in with no phone is told nothing."""
    if errand.contact_id is None:
        return
    key = f"{purpose} {errand.id} {clock.now().isoformat()} {errand.state} {errand.starts_at}"
    session.add(
        Outreach(
            key=key,
            purpose=purpose,
            contact_id=errand.contact_id,
            errand_id=errand.id,
            language=errand.language,
            text=text,
        )
    )
