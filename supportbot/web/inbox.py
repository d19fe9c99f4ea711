"""The queue of tickets, and the pulse by which an open page learns of new ones."""

from urllib.parse import urlencode

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from supportbot import accounts
from supportbot.connections import progress
from supportbot.labels import TOPICS, label
from supportbot.tables import LARGEST_ID, State
from supportbot.tickets import presence, queue, search, views
from supportbot.translation import N_, _
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

TABS = {
    "open": N_("Open"),
    "needs_reply": N_("Needs a reply"),
    "mine": N_("Mine"),
    "bot": N_("With the bot"),
    "resolved": N_("Resolved"),
}

pages = Blueprint("inbox", __name__)
pages.before_request(require_staff)
pages.app_context_processor(lambda: {"inbox_tabs": TABS})


def page_number() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)


@pages.app_template_global()
def page_address(page: int) -> str:
    return f"{request.path}?{urlencode(request.args.to_dict() | {'page': page})}"


def _wanted(tab: str) -> queue.Filter:
    channel, topic, language, query = (
        request.args.get(name, "").strip() for name in ("channel", "topic", "language", "q")
    )
    holder_id = me().id if tab == "mine" else min(max(request.args.get("holder", 0, type=int), 0), LARGEST_ID)
    return queue.Filter(
        State.WITH_STAFF if tab == "mine" else tab, holder_id, channel, topic, language.replace("\0", ""), query
    )


@pages.get("/")
def show() -> ResponseReturnValue:
    """A search covers resolved tickets too."""
    query, tab = request.args.get("q", "").strip(), request.args.get("state", "")
    tab = tab if tab in (*TABS, *State) else "" if query else "open"
    if query:
        search.index_changed(services().database)
    with services().database.reading() as session:
        tickets = queue.list_tickets(session, _wanted(tab), page_number())
        return render_template(
            "inbox/queue.html",
            tickets=tickets,
            latest=views.latest_texts(session, tickets),
            tab=tab,
            page=page_number(),
            has_more=len(tickets) == queue.PAGE,
            staff=[(person.id, person.username) for person in accounts.active_staff(session)],
            topics=[*TOPICS, "complaint", "safety", "wants_human"],
            set_aside=views.recently_set_aside(session),
            can_mail=bool(services().settings.imap),
            problems=progress.problems(session, services().settings),
        )


@pages.post("/pulse")
def pulse() -> ResponseReturnValue:
    if 0 < (viewing := request.form.get("ticket", 0, type=int)) <= LARGEST_ID:
        with services().database.writing() as session:
            presence.note_viewing(session, me(), viewing, is_typing=request.form.get("typing") == "true")
    with services().database.reading() as session:
        alerts = [
            {
                "key": f"{ticket.id} {ticket.awaiting_since} {ticket.is_urgent} {ticket.holder_id}",
                "ticket": ticket.id,
                "title": f"{_('Urgent')}: {views.name_of(ticket)}" if ticket.is_urgent else views.name_of(ticket),
                "text": label(ticket.handover_reason, "reason") if ticket.holder is None else _("Needs a reply"),
                "address": url_for("ticket.show", ticket_id=ticket.id),
            }
            for ticket in queue.latest_needing(session, me())
        ]
        return {"count": queue.count_needing_reply(session), "alerts": alerts}
