"""A loopback server for files, OPUS's API and a model hub. It misbehaves when told to."""

import hashlib
import io
import json
import threading
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (body := self.server.files.get(urlsplit(self.path).path.strip("/"))) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        return self.end_headers()

    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        name = address.path.strip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.requests.append((name, start))
        body = server.answer(parse_qs(address.query)) if name == "api" else server.files.get(name)
        fault = server.faults[name].pop(0) if server.faults[name] else None
        if body is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        body = fault if isinstance(fault, bytes) else body[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """`faults[name]` lists what the next requests get: a status, another body, or "cut"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.faults, self.requests, self.corpora = {}, defaultdict(list), [], []
        self.ranges = True

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def add_corpus(self, corpus, language, english, other):
        """Return the name of its zip. OPUS sorts a pair alphabetically."""
        pair = sorted(["en", language])
        stem, packed = f"{corpus}.{'-'.join(pair)}", io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("README", "About this corpus")
            for code, lines in {"en": english, language: other, "xml": ["<cesAlign/>"]}.items():
                archive.writestr(f"{stem}.{code}", "".join(f"{line}\n" for line in lines))
        name = f"OPUS-{corpus}/v1/moses/{'-'.join(pair)}.txt.zip"
        self.files[name] = packed.getvalue()
        row = {"corpus": corpus, "version": "v1", "url": self.url(name), "preprocessing": "moses"}
        row |= {"source": pair[0], "target": pair[1], "alignment_pairs": "", "size": 500_000}
        self.corpora += [row] * (row not in self.corpora)
        return name

    def add_model(self, name, folder):
        """Serve a folder as the Hugging Face hub does, and return its id."""
        model, tree, commit = f"test/{name}", [], hashlib.sha1(name.encode()).hexdigest()
        for path in filter(lambda x: x.is_file(), folder.rglob("*")):
            body, file = path.read_bytes(), path.relative_to(folder).as_posix()
            self.files[f"{model}/resolve/{commit}/{file}"] = body
            oid = hashlib.sha256(body).hexdigest()
            tree.append({"type": "file", "path": file, "size": len(body), "oid": oid})
        about = json.dumps({"id": model, "sha": commit}).encode()
        for page in ("", "/revision/main", f"/revision/{commit}"):
            self.files[f"api/models/{model}{page}"] = about
        self.files[f"api/models/{model}/tree/{commit}"] = json.dumps(tree).encode()
        return model

    def answer(self, query):
        pair = sorted(query["source"] + query["target"])
        rows = [row for row in self.corpora if [row["source"], row["target"]] == pair]
        return json.dumps({"corpora": rows}).encode()


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
