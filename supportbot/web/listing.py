"""What lists have in common: pages, and a run of days."""

from urllib.parse import urlencode

from flask import request

from supportbot.reports.period import Period
from supportbot.web.pages import shop


def page_number() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)


def page_address(page: int) -> str:
    return f"{request.path}?{urlencode(request.args.to_dict() | {'page': page})}"


def chosen_days() -> Period | None:
    """Either end may be left open. Raises UserError."""
    first, last = (request.args.get(name, "").strip() for name in ("from", "to"))
    return Period.parse(first or "2000-01-01", last or "2199-01-01", shop().zone) if first or last else None
