"""A stand-in on loopback for Hugging Face's hub, which can refuse, fail, or drop a connection midway."""

import hashlib
import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0" * 20
WEIGHTS = bytes(range(256)) * 400
MODEL = {"config.json": b"{}", "tokenizer_config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": WEIGHTS}


class HubStandIn(ThreadingHTTPServer):
    """A model in `statuses` gets that status. Each of `faults` spoils one request for weights: it is a status,
    "drop" after a quarter of the file, "garble", or "whole", which ignores the range."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.statuses, self.gated, self.faults = {}, {}, set(), []
        self.listings, self.sent = Counter(), Counter()  # by model; bytes by model and file
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def offer(self, *names, files=MODEL):
        self.models |= dict.fromkeys(names, files)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        name, file = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/resolve/[^/]+/(.+))?", path).groups()
        hub.listings[name] += file is None
        if status := hub.statuses.get(name, 0 if name in hub.models else 404):
            self._answer(status)
        elif file is None:
            siblings = [{"rfilename": file} for file in hub.models[name]]
            self._answer(200, json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}).encode())
        elif name in hub.gated:
            self._answer(401, headers={"X-Error-Code": "GatedRepo"})
        else:
            self._send_file(name, file)

    do_HEAD = do_GET

    def _send_file(self, name, file):
        hub, content = self.server, self.server.models[name][file]
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        is_for_weights = self.command == "GET" and file.endswith(".safetensors")
        fault = hub.faults.pop(0) if is_for_weights and hub.faults else None
        if isinstance(fault, int):
            return self._answer(fault)
        start = 0 if fault == "whole" else int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
        rest = content[start:][::-1] if fault == "garble" else content[start:]
        body = rest[: len(content) // 4] if fault == "drop" else rest
        hub.sent[name, file] += len(body) if self.command == "GET" else 0
        return self._answer(206 if start else 200, body, headers | {"Content-Length": len(rest)})

    def _answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass
