"""A Hub on 127.0.0.1, answering the requests that huggingface_hub, datasets and evaluate make."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.helpers import python

WRITE_TOKEN, READ_TOKEN = "hf_writeSecret0123456789", "hf_readSecret0123456789"
ANONYMOUS = "Invalid username or password."

# `datasets` would ask a second host for Parquet exports, and the client waits seconds between its retries.
PRELUDE = """
import sys, time, datasets
datasets.config.USE_PARQUET_EXPORT = False
time.sleep = lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.01))
def spanex(*arguments):
    from spanex_cli import main
    sys.argv = ["spanex", *map(str, arguments)]
    try:
        main()
    except SystemExit as stop:
        return stop.code or 0
"""


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


def is_large(path):
    return path.endswith((".safetensors", ".parquet"))


def oid(path, content):
    if is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class LoopbackHub(ThreadingHTTPServer):
    """`faults` maps a pattern of "METHOD /path" to a status, or to "cut" for a transfer that breaks off."""

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.repos, self.blobs, self.faults, self.requests = {}, {}, {}, []
        self.url, self.home = f"http://127.0.0.1:{self.server_port}", home

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def env(self, token=WRITE_TOKEN, cache="cache"):
        home = self.home / cache
        places = {"HF_HOME": home, "HF_HUB_CACHE": home / "hub", "HF_DATASETS_CACHE": home / "datasets"}
        settings = {"HF_ENDPOINT": self.url, "HF_TOKEN": token or "", "HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0"}
        return {name: str(value) for name, value in (places | settings | {"HF_HUB_DISABLE_TELEMETRY": 1}).items()}

    def run(self, code, cwd, **options):
        """The libraries read HF_ENDPOINT on import, so their client runs in a process of its own."""
        return python("-c", PRELUDE + code, env=self.env(**options), cwd=cwd)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_any(self):
        url = urlsplit(self.path)
        self.query, line = parse_qs(url.query), f"{self.command} {unquote(url.path)}"
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(line)
        self.fault = next((fault for pattern, fault in self.server.faults.items() if re.search(pattern, line)), None)
        if isinstance(self.fault, int):
            return self.reply({"error": "injected"}, self.fault)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if re.search("/repos/create|/preupload/|/commit/|/auth-check|/objects/batch", line) and token != WRITE_TOKEN:
            return self.reply({"error": f"No access with {token}"}, 403 if token == READ_TOKEN else 401)
        if match := re.fullmatch(r"\w+ /api/(model|dataset|space)s/([^/]+/[^/]+)/?([\w-]*)/?([^/]*)/?(.*)", line):
            return self.api(*match.groups())
        if match := re.fullmatch(r"\w+ /(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)", line):
            return self.resolve(*match.groups())
        return self.other(line)

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def other(self, line):
        if line == "POST /api/repos/create":
            asked = json.loads(self.body)
            key = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
            status = 409 if key in self.server.repos else 200
            self.server.repos.setdefault(
                key, Repo(private=asked.get("private") or asked.get("visibility") == "private")
            )
            return self.reply({"url": f"{self.server.url}/{key[0]}s/{key[1]}".replace("/models/", "/")}, status)
        if line.endswith("/objects/batch"):
            objects = [
                {**each, "actions": {"upload": {"href": f"{self.server.url}/blobs/{each['oid']}"}}}
                if each["oid"] not in self.server.blobs
                else each
                for each in json.loads(self.body)["objects"]
            ]
            return self.reply({"transfer": "basic", "objects": objects})
        if line.startswith("PUT /blobs/"):
            self.server.blobs[hashlib.sha256(self.body).hexdigest()] = self.body
        return self.reply({}, 200 if line.startswith(("PUT /blobs/", "POST /api/validate-yaml")) else 404)

    def api(self, kind, name, action, revision, path):
        if not (repo := self.find(kind, name, "main" if action == "auth-check" else revision or "main")):
            return None
        if action == "preupload":
            paths = [each["path"] for each in json.loads(self.body)["files"]]
            modes = [
                {"path": p, "uploadMode": "lfs" if is_large(p) else "regular", "shouldIgnore": False} for p in paths
            ]
            known = [{"oid": oid(p, repo.files[p])} if p in repo.files else {} for p in paths]
            return self.reply({"files": [mode | extra for mode, extra in zip(modes, known, strict=True)]})
        if action == "commit":
            return self.commit(repo, name)
        if action in ("tree", "paths-info"):
            return self.listing(repo, action, path)
        siblings = [{"rfilename": path} for path in repo.files]
        return self.reply({"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings, "tags": []})

    def commit(self, repo, name):
        for change in map(json.loads, self.body.splitlines()):
            value = change["value"]
            if change["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif change["key"] == "lfsFile":
                repo.files[value["path"]] = self.server.blobs[value["oid"]]
            elif change["key"] == "deletedFile":
                del repo.files[value["path"]]
        repo.commits += 1
        return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha})

    def listing(self, repo, action, folder):
        entries = {
            p: {"type": "file", "size": len(content), "oid": oid(p, content)} for p, content in repo.files.items()
        }
        entries |= {p.rpartition("/")[0]: {"type": "directory", "oid": repo.sha} for p in repo.files if "/" in p}
        if action == "paths-info":
            paths = [p for p in parse_qs(self.body.decode())["paths"] if p in entries]
        elif folder and folder not in entries:
            return self.missing("EntryNotFound", repo)
        else:
            is_recursive = self.query.get("recursive", [""])[0].lower() == "true"
            paths = [p for p in entries if p.rpartition("/")[0] == folder or (is_recursive and not folder)]
        return self.reply([{"path": p, **entries[p]} for p in paths])

    def resolve(self, kind, name, revision, path):
        if not (repo := self.find(kind or "model", name, revision)):
            return None
        if path not in repo.files:
            return self.missing("EntryNotFound", repo)
        content, status = repo.files[path], 200
        headers = {"X-Repo-Commit": repo.sha, "ETag": f'"{oid(path, content)}"'}
        if asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, stop = int(asked[1]), min(int(asked[2] or len(content)) + 1, len(content))
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
            content, status = content[start:stop], 206
        return self.reply(content, status, headers)

    def find(self, kind, name, revision):
        repo = self.server.repos.get((kind, name))
        if "Authorization" not in self.headers and (repo is None or repo.private):  # It will not say which.
            return self.reply({"error": ANONYMOUS}, 401, {"X-Error-Message": ANONYMOUS})
        if repo and revision in ("main", "v1", repo.sha):
            return repo
        return self.missing("RevisionNotFound" if repo else "RepoNotFound")

    def missing(self, code, repo=None):
        self.reply({"error": code}, 404, {"X-Error-Code": code, **({"X-Repo-Commit": repo.sha} if repo else {})})

    def reply(self, value, status=200, headers=None):
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(text))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(b"" if self.fault == "cut" else content)
