"""Stand-ins on loopback for Twilio's servers, and for the OAuth server of a mail provider."""

import json
import threading
import time
import uuid
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from supportbot import clock
from tests.servers import ACCOUNT, SENDER, TOKEN

MESSAGES = f"/2010-04-01/Accounts/{ACCOUNT}/Messages"
SENDERS = "/v2/Channels/Senders"
HANGING_SECONDS = 17  # past our timeout


class StandIn(ThreadingHTTPServer):
    """Gives each path's `answers` in turn, as (status, JSON or bytes, headers), and repeats the last."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.answers, self.requests = f"http://127.0.0.1:{self.server_port}", {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, fields, credentials):
        self.requests.append((path, fields, credentials))
        waiting = self.answers.get(path, [(404, {"code": 20404})])
        return waiting.pop(0) if len(waiting) > 1 else waiting[0]


class TwilioStandIn(StandIn):
    """Each entry of `faults` spoils one send: an HTTP status and error code, or "hang up" or "hang" once recorded."""

    def __init__(self, page=3):
        super().__init__()
        self._page = page
        self.sent, self.faults, self.log = [], [], []
        self.before_answering = lambda form: None
        senders = [{"sid": "XE" + "0" * 32, "sender_id": f"whatsapp:{SENDER}", "status": "ONLINE"}]
        self.answers[SENDERS] = [(200, {"senders": senders, "meta": {"key": "senders", "next_page_url": None}})]
        self.environment = {
            "TWILIO_ACCOUNT_SID": ACCOUNT,
            "TWILIO_AUTH_TOKEN": TOKEN,
            "TWILIO_WHATSAPP_FROM": SENDER,
            "SUPPORTBOT_TWILIO_API_URL": self.url,
        }

    def texts(self):
        return [form.get("Body", "") for form in self.sent]

    def note(self, form, direction, **fields):
        """Adds a message to the log, and returns its id."""
        at, sid = format_datetime(clock.now()), form.get("MessageSid", f"SM{uuid.uuid4().hex}")
        entry = {"sid": sid, "from": form["From"], "to": form["To"], "body": form.get("Body"), "status": "sent"}
        self.log.insert(0, entry | {"direction": direction, "date_created": at, "date_sent": at} | fields)
        return sid

    def answer(self, method, path, fields, credentials):
        if not credentials:
            return 401, {"code": 20003}
        if path != f"{MESSAGES}.json" or (method == "GET" and path in self.answers):
            return super().answer(method, path, fields, credentials)
        return self._list(path, fields) if method == "GET" else self._create(fields)

    def _list(self, path, fields):
        found = [e for e in self.log if all(e[n.lower()] == fields[n] for n in ("To", "From") if n in fields)]
        start = int(fields.get("Start", 0))
        following = (
            f"{path}?{urlencode(fields | {'Start': start + self._page})}" if found[start + self._page :] else None
        )
        return 200, {"messages": found[start : start + self._page], "next_page_uri": following}

    def _create(self, form):
        fault = self.faults.pop(0) if self.faults else None
        if fault not in (None, "hang up", "hang"):
            return fault[0], {"code": fault[1], "message": "refused"}
        self.sent.append(form := form | {"MessageSid": self.note(form, "outbound-api")})
        self.before_answering(form)
        time.sleep(HANGING_SECONDS if fault == "hang" else 0)
        return None if fault else (201, {"sid": form["MessageSid"]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode() or address.query))
        if answer := self.server.answer(self.command, address.path, fields, self.headers["Authorization"]):
            status, body, headers = (*answer, {})[:3]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
