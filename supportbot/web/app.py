"""Builds the web application."""

from datetime import datetime, timedelta

from flask import Flask, Response, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from supportbot.answering.wording import money, plain
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.limits import LARGEST_FILE
from supportbot.knowledge.shop import Shop
from supportbot.pipeline.queue import make_celery
from supportbot.settings import Settings
from supportbot.tickets.states import NoSuchTicket, WrongState
from supportbot.web import (
    api,
    attachments,
    contact,
    files,
    hooks,
    inbox,
    knowledge,
    mails,
    models,
    set_up,
    sign_in,
    trial,
)
from supportbot.web.services import Services, services

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(settings: Settings, database: Database) -> Flask:
    app = Flask(__name__)
    with database.reading() as session:
        app.secret_key = library.shop_record(session).secret_key
    app.config.update(
        MAX_CONTENT_LENGTH=LARGEST_FILE + 2**19,
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
        WTF_CSRF_TIME_LIMIT=None,  # a reply may stay half-typed for hours
    )
    app.extensions["supportbot"] = Services(settings, database, make_celery(settings))
    csrf = CSRFProtect(app)
    sign_in.install(app)
    for module in (sign_in, hooks, api, contact, inbox, mails, attachments, trial, knowledge, files, models, set_up):
        app.register_blueprint(module.pages)
    # None of these uses cookies: they check Twilio's signature, or a password, or are open to anyone.
    for module in (hooks, api, contact):
        csrf.exempt(module.pages)
    if settings.proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=settings.proxies, x_proto=0)  # type: ignore[method-assign]
    app.jinja_env.filters.update(
        local_time=_local_time, money=money, plain=plain, words=lambda name: str(name).replace("_", " ")
    )
    app.context_processor(lambda: {"shop": _shop()})
    app.register_error_handler(UserError, _refusal)
    app.register_error_handler(HTTPException, _refusal)
    app.after_request(_add_headers)
    return app


def _shop() -> Shop:
    if "shop" not in g:
        with services().database.reading() as session:
            g.shop = library.shop_of(session)
    shop: Shop = g.shop
    return shop


def _local_time(moment: datetime) -> str:
    return f"{moment.astimezone(_shop().zone):%d %b, %H:%M}"


def _refusal(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description
    else:
        status, text = (
            404 if isinstance(error, NoSuchTicket) else 409 if isinstance(error, WrongState) else 400,
            str(error),
        )
    if request.path.startswith(("/api/", "/hooks/")):
        return jsonify(error=text), status
    return render_template("error.html", text=text), status


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
