"""Signing in and out, and who may see what."""

import hashlib
from urllib.parse import urlsplit

from flask import Blueprint, Flask, abort, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from supportbot import accounts
from supportbot.tables import Staff
from supportbot.web.services import WRONG_PASSWORDS, limiter, services

pages = Blueprint("sign_in", __name__)


class SignedIn(UserMixin):  # type: ignore[misc]
    def __init__(self, staff: Staff) -> None:
        self.staff = staff
        # A new password changes the id, which ends the old password's sessions.
        self.id = f"{staff.id}:{hashlib.sha256(staff.password_hash.encode()).hexdigest()[:16]}"


class _Sessions(SecureCookieSessionInterface):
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
    return user if staff and (user := SignedIn(staff)).id == user_id else None


def me() -> Staff:
    staff: Staff = current_user.staff
    return staff


def require_staff() -> ResponseReturnValue | None:
    if current_user.is_authenticated:
        return None
    return redirect(url_for("sign_in.sign_in", next=request.path if request.method == "GET" else None))


def require_owner() -> ResponseReturnValue | None:
    if current_user.is_authenticated and not me().is_owner:
        abort(403, "Only the owner can open this page.")
    return require_staff()


@pages.route("/login", methods=["GET", "POST"])
@limiter.limit(WRONG_PASSWORDS, methods=["POST"], deduct_when=lambda response: response.status_code == 401)
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("sign_in.html")
    with services().database.reading() as database:
        staff = accounts.authenticate(database, request.form.get("username", ""), request.form.get("password", ""))
    if staff is None:
        return render_template("sign_in.html", error="That username and password do not match."), 401
    session.permanent = True
    login_user(SignedIn(staff))
    target = request.args.get("next", "")
    is_ours = target.startswith("/") and target[1:2].isalpha() and target.isprintable()
    return redirect(target if is_ours else url_for("inbox.queue"))


@pages.post("/logout")
def sign_out() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for("sign_in.sign_in"))
