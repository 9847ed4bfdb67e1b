"""An imitation of the Hugging Face Hub, with one dataset. Its files redirect to signed URLs."""

import json
import re
from hashlib import sha1
from urllib.parse import parse_qs, quote, unquote

REPOSITORY = "datasets/owner/name"
SIGNATURE = "Signature=a%2Fb%7e%3D"
PAGE = 20


class Hub:
    def __init__(self, web):
        self.web, self.commits, self.branches, self.token = web, {}, {}, None
        self.tokens_seen_by_storage = []
        web.answer = self.answer

    def commit(self, files, branch="main"):
        name = sha1(b"%d" % len(self.commits)).hexdigest()
        self.commits[name], self.branches[branch] = files, name
        return name

    def api_calls(self):
        return [path for _, path in self.web.requests if path.startswith("/api/")]

    def answer(self, request):
        route, _, query = request.path.partition("?")
        if route.startswith("/storage/"):
            self.tokens_seen_by_storage += request.headers.get_all("Authorization", [])
            return self._stored(request, route, query)
        match = re.fullmatch(f"(?:/api)?/{REPOSITORY}/(\\w+)/([^/]+)/?(.*)", route)
        login = request.headers.get("Authorization")
        if not match or (self.token and login != f"Bearer {self.token}"):
            return (404, {"X-Error-Code": "RepoNotFound"}, b"") if login else (401, {}, b"")
        verb, revision, path = map(unquote, match.groups())
        commit = self.branches.get(revision, revision)
        if commit not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if verb == "revision":
            return 200, {}, json.dumps({"id": "owner/name", "sha": commit}).encode()
        if verb == "tree":
            return self._tree(route, self.commits[commit], path, parse_qs(query))
        storage = self.web.url.replace("127.0.0.1", "localhost")  # Another origin.
        return 302, {"Location": f"{storage}/storage/{commit}/{quote(path)}?{SIGNATURE}"}, b""

    def _tree(self, route, files, top, query):
        sizes = {path: len(data) for path, data in files.items()}
        sizes |= {path[: cut.start()]: None for path in files for cut in re.finditer("/", path)}
        if top and sizes.get(top, 0) is not None:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        prefix, (recursive,) = f"{top}/".lstrip("/"), query["recursive"]
        items = [
            {"type": "directory" if size is None else "file", "path": path, "size": size or 0}
            for path, size in sizes.items()
            if path.startswith(prefix) and (recursive == "true" or "/" not in path[len(prefix) :])
        ]
        end, headers = int(query.get("cursor", [0])[0]) + PAGE, {}
        if end < len(items):
            following = f"{self.web.url}{route}?recursive={recursive}&cursor={end}"
            headers["Link"] = f'<{following}>; rel="next"'
        return 200, headers, json.dumps(items[end - PAGE : end]).encode()

    def _stored(self, request, route, query):
        if query != SIGNATURE:
            return 403, {}, b""
        commit, _, path = unquote(route.removeprefix("/storage/")).partition("/")
        whole = self.commits[commit][path]
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))):
            return 200, {"Content-Length": len(whole)}, whole
        body = whole[int(span[1]) : int(span[2]) + 1]
        return 206, {"Content-Range": f"{span[0].replace('=', ' ')}/{len(whole)}"}, body
