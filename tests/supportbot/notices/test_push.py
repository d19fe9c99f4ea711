"""Web push, from the browser's subscription to its notification. The push service is a stand-in on loopback."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import http_ece
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect
from py_vapid import Vapid

from supportbot.errors import UserError
from supportbot.notices import push
from supportbot.notices.alerts import raise_alerts
from supportbot.notices.delivery import send_notices
from supportbot.tables import Notice, StaffSession
from tests.browser import browsing, press, sign_in
from tests.shops import NEIGHBOUR, PERSON, later, on_sqlite, submit

SHOWN = """async () => {
  const registration = await navigator.serviceWorker.ready;
  for (let attempt = 0; attempt < 600; attempt++) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const [shown] = await registration.getNotifications({ tag: "ticket 1" });
    if (shown) return [shown.title, shown.body, shown.data];
  }
}"""


def encoded(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class PushService(ThreadingHTTPServer):
    """It has one browser's keys too, and so can read what it is sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.status, self.pushes = f"http://127.0.0.1:{self.server_port}", 201, []
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), b"sixteen bytes..."
        point = self._key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        self.keys = {"p256dh": encoded(point), "auth": encoded(self._auth)}
        self.form = {"endpoint": f"{self.url}/phone"} | self.keys
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def decrypted(self, body):
        return json.loads(http_ece.decrypt(body, private_key=self._key, auth_secret=self._auth))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.pushes.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(settings):
    with PushService() as stand_in:
        settings.push_api_url = stand_in.url
        yield stand_in
        stand_in.shutdown()


@pytest.fixture
def pushed(service, counter, settings):
    """Runs the worker's round, and returns what it pushed."""

    def run():
        before = len(service.pushes)
        raise_alerts(counter.database, settings, counter.calendar)
        send_notices(counter.database, counter.channels)
        return [service.decrypted(body) for _headers, body in service.pushes[before:]]

    return run


def subscribe(client, form):
    submit(client, "/push/key")
    return submit(client, "/push", form).status_code


@on_sqlite
def test_a_handover_rings_the_phone_until_it_signs_out(service, pushed, address, counter):
    with browsing() as page:
        page.context.grant_permissions(["notifications"])
        subscription = {"endpoint": service.form["endpoint"], "keys": service.keys}
        page.add_init_script(f"window.standInSubscription = {json.dumps(subscription)}")
        sign_in(page, address, "aina", counter.password)
        page.get_by_role("link", name="Account").click()
        expect(page.get_by_text("Notifications are on.")).to_be_visible()
        counter.ask(f"{PERSON}, my PIN is secret", name="Nurul")
        [alert] = pushed()
        [(headers, body)] = service.pushes
        assert ("secret" in json.dumps(alert), b"Nurul" in body, headers["Urgency"]) == (False, False, "high")
        assert Vapid.verify(headers["Authorization"])
        assert headers["Authorization"].endswith(f"k={page.evaluate('subscribedWith')}")

        devtools, registrations = page.context.new_cdp_session(page), []
        devtools.on(
            "ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"])
        )
        devtools.send("ServiceWorker.enable")
        for _attempt in takewhile(lambda _: not registrations, range(1_200)):
            page.wait_for_timeout(50)
        delivery = {"origin": address, "registrationId": registrations[0]["registrationId"], "data": json.dumps(alert)}
        devtools.send("ServiceWorker.deliverPushMessage", delivery)
        assert page.evaluate(SHOWN) == ["Nurul", "asked for a person", "/tickets/1"]

        counter.ask(PERSON, sender=NEIGHBOUR)
        raise_alerts(counter.database, counter.channels.settings, counter.calendar)
        assert len(counter.rows(Notice)) == 1
        press(page, "Sign out")
    counter.ask(PERSON, sender="+60120000903")
    assert (pushed(), counter.rows(Notice)) == ([], [])


def test_a_busy_service_is_tried_again_and_a_subscription_that_has_gone_is_dropped(service, pushed, owner, counter):
    assert subscribe(owner, service.form) == 200
    counter.ask(PERSON)
    service.status = 503
    assert [len(pushed()), len(pushed())] == [1, 0]
    service.status = 410
    with later(minutes=1):
        assert len(pushed()) == 1
        assert [session.push for session in counter.rows(StaffSession)] == [None]
        counter.ask(PERSON, sender=NEIGHBOUR)
        raise_alerts(counter.database, counter.channels.settings, counter.calendar)
        assert counter.rows(Notice) == []


def test_a_shared_phone_rings_once_for_whoever_signed_in_last(service, pushed, clerk, owner, counter):
    assert [subscribe(person, service.form) for person in (owner, clerk)] == [200, 200]
    counter.ask(PERSON)
    assert len(pushed()) == 1
    submit(owner, "/tickets/1/reply", {"text": "Aina here"})
    counter.ask("are you there?")
    assert pushed() == []
    submit(owner, "/tickets/1/reply", {"text": "Yes"})
    submit(owner, "/tickets/1/assign", {"username": "kumar"})
    assert [alert["text"] for alert in pushed()] == ["For you to look at"]


@on_sqlite
def test_an_unknown_service_or_a_broken_key_is_refused_and_nothing_is_called(service, pushed, owner, counter):
    with PushService() as stranger:
        forms = [stranger.form, *(service.form | {name: bad} for name in service.keys for bad in ("", "!", "AAAA"))]
        assert {subscribe(owner, form) for form in forms} == {400}
        counter.ask(PERSON)
        assert (pushed(), stranger.pushes) == ([], [])
        stranger.shutdown()


@on_sqlite
def test_a_service_is_known_by_its_whole_host_name(service, settings):
    """This only reads the addresses. Nothing is stored or sent."""
    known = "https://web.push.apple.com/a"
    assert push.checked_subscription(service.keys | {"endpoint": known}, settings)["endpoint"] == known
    for host in ("fcm.googleapis.com.push.example", "fcm.googleapis.com@push.example", "push.example/push.apple.com"):
        with pytest.raises(UserError, match="not one that we know"):
            push.checked_subscription(service.keys | {"endpoint": f"https://{host}/a"}, settings)
