"""What makes the dashboard an app on a phone: its manifest, its service worker and its push subscription."""

from flask import Blueprint, Response, current_app, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue

from supportbot.notices import push
from supportbot.web.pages import shop
from supportbot.web.services import services
from supportbot.web.sign_in import my_session_id, require_staff

COLOUR = "#0b6b5d"
ICON_SIZES = (192, 512)

files = Blueprint("app_files", __name__)  # a browser fetches these with no cookie
pages = Blueprint("push", __name__, url_prefix="/push")
pages.before_request(require_staff)


@files.get("/manifest.webmanifest")
def manifest() -> Response:
    icons = [
        {"src": url_for("static", filename=f"icon-{size}.png"), "sizes": f"{size}x{size}", "purpose": "any maskable"}
        for size in ICON_SIZES
    ]
    about = {"name": shop().name, "start_url": "/", "display": "standalone", "icons": icons}
    response = jsonify(about | {"theme_color": COLOUR, "background_color": "#ffffff"})
    response.mimetype = "application/manifest+json"
    return response


@files.get("/service-worker.js")
def service_worker() -> Response:
    """At the root, since it controls only the addresses below its own."""
    return current_app.send_static_file("service-worker.js")


@files.get("/offline")
def offline() -> str:
    return render_template("offline.html")


@pages.post("/key")
def key() -> ResponseReturnValue:
    with services().database.writing() as session:
        return {"key": push.public_key(session)}


@pages.post("")
def subscribe() -> ResponseReturnValue:
    """It belongs to this sign-in, so signing out stops the pushes."""
    subscription = push.checked_subscription(request.form, services().settings)
    with services().database.writing() as session:
        push.subscribe(session, my_session_id(), subscription)
    return {}
