"""A loopback mock of OpenAI's protocol that translates into capitals, and misbehaves when told to.

A fault is a status, a status with a JSON body, the bytes of a body with status 200, fields of the
choice, a function to call in place of answering, DROP or HALF.
"""

import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DROP = "closes the connection without a reply"
HALF = "closes the connection in the middle of the body"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, mock = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        text = (body.get("prompt") or body["messages"][-1]["content"]).split("\n")[-1]
        request = {"text": text, "at": time.monotonic(), "headers": self.headers} | body
        mock.requests.append(request)
        fault = mock.faults[text].pop(0) if mock.faults[text] else mock.otherwise(request)
        if callable(fault):
            fault()
        elif isinstance(fault, int):
            self.reply(fault, {"error": {"message": f"No, {self.headers['Authorization']}"}})
        elif isinstance(fault, tuple):
            self.reply(*fault)
        elif isinstance(fault, bytes):
            self.reply(200, fault)
        elif fault != DROP:
            mock.served[text] += not fault
            choice = {"text": text.upper(), "finish_reason": "stop"}
            choice |= {} if fault == HALF else fault
            choice["message"] = {"content": choice["text"], "refusal": choice.get("refusal")}
            self.reply(200, {"choices": [choice]}, whole=fault != HALF)

    def reply(self, status, body, whole=True):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if retry_after := "1" if status == 429 else self.server.retry_after:
            self.send_header("Retry-After", retry_after)
        if self.server.location:
            self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(content if whole else content[: len(content) // 2])

    def log_message(self, *args):
        pass


class ChatServer(ThreadingHTTPServer):
    """`faults[text]` lists what a text's next requests get, and `otherwise` picks for the rest."""

    def __init__(self, engine_file):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.engine_file = f"http://127.0.0.1:{self.server_port}/v1", Path(engine_file)
        self.requests, self.faults, self.served = [], defaultdict(list), Counter()
        self.otherwise, self.retry_after, self.location = lambda request: {}, "0", None
        self.file()

    def file(self, **keys):
        self.engine_file.write_text(json.dumps({"server": self.url, "model": "m"} | keys))

    def handle_error(self, request, client_address):
        """A client that was killed or has timed out is no error."""


@contextmanager
def chat_server(engine_file="llm.yaml"):
    with ChatServer(engine_file) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
