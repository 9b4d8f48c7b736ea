"""A stand-in for the Hugging Face Hub on the loopback interface."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" + "0" * 34


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = {}  # name -> file name -> text
        self.gated = set()
        self.tokens = {}  # name -> the token that opens a gated model
        self.revisions = {"main", COMMIT}
        self.down = False
        self.downloads = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        if hub.down:
            return self.answer(503)
        path = self.path.partition("?")[0]
        pattern = r"(?:/api/models)?/(.+?)/(revision|tree|resolve)/(\w+)/?(.*)"
        name, action, revision, file = re.fullmatch(pattern, path).groups()
        if name not in hub.models:
            return self.answer(404, error="RepoNotFound")
        if revision not in hub.revisions:
            return self.answer(404, error="RevisionNotFound")
        files = hub.models[name]
        if action == "revision":
            siblings = [{"rfilename": file} for file in files]
            return self.answer(200, json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}))
        if action == "tree":
            tree = [{"type": "file", "path": file, "size": len(text), "oid": tag(text)} for file, text in files.items()]
            return self.answer(200, json.dumps(tree))
        if name in hub.gated and self.headers["Authorization"] != f"Bearer {hub.tokens.get(name)}":
            return self.answer(403, error="GatedRepo")
        if file not in files:
            return self.answer(404, error="EntryNotFound")
        if self.command == "GET":
            hub.downloads.append(file)
        return self.answer(200, files[file])

    do_HEAD = do_GET

    def answer(self, status, body="", error=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{tag(body)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        if error:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def tag(text):
    return hashlib.sha1(text.encode()).hexdigest()
