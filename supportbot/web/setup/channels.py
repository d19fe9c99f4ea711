"""Connecting WhatsApp and email, with a test of each connection."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from channels.mail.servers import TIMEOUT_SECONDS
from channels.messages import EMAIL, WHATSAPP, ChannelError, Finding, Setting
from supportbot.connections import checks, forms, progress
from supportbot.connections.channels import Channels
from supportbot.connections.mail_sign_in import MailSignIn
from supportbot.connections.stored_settings import store
from supportbot.operations.doctor import examine
from supportbot.preferences import change_preferences, preferences_of
from supportbot.translation import N_, _
from supportbot.web.forms import field, refused, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

TEMPLATE_ADVICE = {
    "sid": N_("A template's id starts with HX and has 34 characters."),
    "name": N_("A name needs between 1 and 60 characters."),
}
# The name and the label of the field on this page that holds each setting.
FIELDS = {
    Setting.PUBLIC_URL: ("public_url", N_("Public address")),
    Setting.TWILIO_LOGIN: ("token", "Twilio Auth Token"),
    Setting.WHATSAPP_NUMBER: ("number", N_("The shop's WhatsApp number at Twilio")),
    Setting.IMAP_SERVER: ("imap", N_("Incoming server (IMAP)")),
    Setting.IMAP_LOGIN: ("password", N_("Password")),
    Setting.SMTP_SERVER: ("smtp", N_("Outgoing server (SMTP)")),
    Setting.SMTP_LOGIN: ("password", N_("Password")),
    Setting.MAIL_FROM: ("address", N_("The shop's email address")),
    Setting.MAIL_SIGN_IN: ("sign-in", N_("Sign in to the mailbox")),
}
OTHER_FIELDS = ("public_url", "token", "number")
MAIL_FIELDS = {
    "gmail": ("address", "password"),
    "microsoft": ("address",),
    "other": ("address", "password", "imap", "smtp"),
}

pages = Blueprint("channels", __name__, url_prefix="/setup/channels")
pages.before_request(require_owner)


@pages.get("")
def show(tested: Sequence[Finding] = ()) -> str:
    settings = services().settings
    mail = forms.mail_as_typed(settings)
    with services().database.reading() as session:
        known = checks.findings_by_channel(session, settings)
        findings = tested or [finding for its in known.values() for finding in its]
        return render_template(
            "setup/channels.html",
            settings=settings,
            fixed=services().live_settings.base,
            findings=findings,
            fields=FIELDS,
            faulty={FIELDS[finding.at_fault][0] for finding in findings if finding.at_fault},
            mail=mail,
            on_page=(*OTHER_FIELDS, *MAIL_FIELDS.get(mail.get("provider", ""), ())),
            sources={label: progress.find(session, name) for label, name in progress.names(settings).items()},
        )


@pages.post("/test")
def test() -> ResponseReturnValue:
    return show(examine(services().live_settings.base, services().database))


def _store(changes: Callable[[], Mapping[str, str]], channel: str = "") -> ResponseReturnValue:
    """A channel is tested as it is saved, so that no page calls it connected before that is known."""
    live, database = services().live_settings, services().database
    response = save(lambda session: store(session, live.base, changes(), me().username), show, "channels.show")
    live.refresh()
    progress.note_connected(live.current(), database)
    if "error" not in g and channel in checks.configured(live.current()):
        checks.run_test(database, Channels(live.current(), database), channel, is_changed=True)
    return response


@pages.post("/address")
def set_address() -> ResponseReturnValue:
    if field("public_url") and not re.fullmatch(r"https?://[\w.:-]+(/\S*)?", field("public_url")):
        return refused(_("Use a full address, such as https://help.example.com."), show)
    return _store(lambda: {"public_url": field("public_url"), "proxies": "1" if field("is_proxied") else ""})


@pages.post("/whatsapp")
def set_whatsapp() -> ResponseReturnValue:
    return _store(lambda: forms.NO_WHATSAPP if field("remove") else forms.whatsapp_settings(request.form), WHATSAPP)


@pages.post("/mail")
def set_mail() -> ResponseReturnValue:
    return _store(lambda: forms.NO_MAIL if field("remove") else forms.mail_settings(request.form), EMAIL)


@pages.post("/mail/sign-in")
def sign_in_to_mail() -> ResponseReturnValue:
    """The sign-in goes on in the background while she types the code at Microsoft's page."""
    if not services().settings.oauth_client_id:
        return refused(_("Microsoft 365 needs the tenant id and the client id."), show)
    signing_in, offers = MailSignIn(services().settings, services().database), SimpleQueue[tuple[str, str] | str]()

    def sign_in() -> None:
        try:
            signing_in.sign_in(lambda address, code: offers.put((address, code)))
        except ChannelError as error:
            offers.put(f"{error}.")

    threading.Thread(target=sign_in, daemon=True).start()
    offer: tuple[str, str] | str = _("It could not be reached")
    with suppress(Empty):
        offer = offers.get(timeout=TIMEOUT_SECONDS + 1)
    if isinstance(offer, str):
        return refused(offer, show)
    g.secret = _("Open {address}, type this code, and sign in as the shop's mailbox", address=offer[0]), offer[1]
    return show()


@pages.post("/templates")
def change_templates() -> ResponseReturnValue:
    def change(session: Session) -> None:
        sid = field("remove") or field("sid")
        kept = [template.model_dump() for template in preferences_of(session).templates if template.sid != sid]
        added = [] if field("remove") else [{name: field(name) for name in ("sid", "name", "language", "text")}]
        change_preferences(session, me().username, templates=kept + added)

    return save(change, show, "channels.show", advice=TEMPLATE_ADVICE)
