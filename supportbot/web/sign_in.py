"""Signing in and out, and who may see what."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Request, abort, g, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from supportbot import accounts, audit, translation
from supportbot.tables import Staff
from supportbot.translation import _
from supportbot.web.services import WRONG_PASSWORDS, WRONG_PASSWORDS_FOR_ONE_ACCOUNT, is_refused, limiter, services

Arguments = ParamSpec("Arguments")
Page = TypeVar("Page")

pages = Blueprint("sign_in", __name__)


class SignedIn(UserMixin):  # type: ignore[misc]
    def __init__(self, staff: Staff) -> None:
        self.staff = staff
        # A new password changes the id, which ends the old password's sessions.
        self.id = f"{staff.id}:{hashlib.sha256(staff.password_hash.encode()).hexdigest()[:16]}"


class _Sessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return None if request.path.startswith("/hooks/") else super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        """HTTPS-only on the public address, but not on 127.0.0.1, where there is no HTTPS."""
        public = urlsplit(services().settings.public_url)
        return public.scheme == "https" and request.host == public.netloc


def install(app: Flask) -> None:
    app.session_interface = _Sessions()
    LoginManager(app).user_loader(_load)
    limiter.init_app(app)


def _load(user_id: str) -> SignedIn | None:
    with services().database.reading() as database:
        staff = database.get(Staff, int(user_id.partition(":")[0]))
    return user if staff and staff.is_active and (user := SignedIn(staff)).id == user_id else None


def me() -> Staff:
    staff: Staff = current_user.staff
    return staff


def require_staff() -> ResponseReturnValue | None:
    if current_user.is_authenticated:
        return None
    return redirect(
        url_for("sign_in.sign_in", next=request.full_path.removesuffix("?") if request.method == "GET" else None)
    )


def require_owner() -> ResponseReturnValue | None:
    if current_user.is_authenticated and not me().is_owner:
        abort(403, _("Only the owner can open this page."))
    return require_staff()


def owner_only(view: Callable[Arguments, Page]) -> Callable[Arguments, Page]:
    """For a view in a blueprint that is otherwise open to all staff."""

    @wraps(view)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> Page:
        require_owner()
        return view(*arguments, **named)

    return guarded


def start_session(staff: Staff) -> None:
    session.permanent = True
    login_user(SignedIn(staff))


def _username() -> str:
    return request.form.get("username", "").strip().casefold()[:64]


@pages.route("/login", methods=["GET", "POST"])
@limiter.limit(WRONG_PASSWORDS, methods=["POST"], deduct_when=is_refused)
@limiter.shared_limit(
    WRONG_PASSWORDS_FOR_ONE_ACCOUNT, "account", key_func=_username, methods=["POST"], deduct_when=is_refused
)
def sign_in() -> ResponseReturnValue:
    with services().database.reading() as database:
        if request.method != "POST":
            return render_template("sign_in.html", is_new=not accounts.has_staff(database))
        staff = accounts.authenticate(database, request.form.get("username", ""), request.form.get("password", ""))
    if staff is None:
        g.error = _("That username and password do not match.")
        return render_template("sign_in.html"), 401
    with services().database.writing() as database:
        audit.record(database, "signed_in", staff.username)
        # Their alerts are then in the language that they saw the dashboard in.
        database.get_one(Staff, staff.id).language = staff.language or translation.language.get()
    start_session(staff)
    target = request.args.get("next", "")
    is_ours = target.startswith("/") and target[1:2].isalpha() and target.isprintable()
    return redirect(target if is_ours else url_for("inbox.show"))


@pages.post("/logout")
def sign_out() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for("sign_in.sign_in"))
