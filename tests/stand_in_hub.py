"""Just enough of the Hugging Face Hub, on loopback: one dataset repository and OpenID sign-in."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

REPOSITORY = "team/study"


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.private = True
        self.refuses_commits = False
        self.user = None
        """Who the next sign-in will be."""
        self.key = RSAKey.generate_key(2048, {"kid": "key"})
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def sha(self):
        return hashlib.sha1(repr(self.files).encode()).hexdigest()

    def space_environment(self, **extra):
        return extra | {
            "SYSTEM": "spaces",
            "SPACE_ID": "team/regrade",
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": "hf_stand_in",
            "HF_HUB_DISABLE_XET": "1",
            "OAUTH_CLIENT_ID": "client",
            "OAUTH_CLIENT_SECRET": "secret",
            "OAUTH_SCOPES": "openid profile",
            "OPENID_PROVIDER_URL": self.url,
            "REGRADE_STUDY_REPO": REPOSITORY,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        if address.path == f"/api/datasets/{REPOSITORY}":
            files = [{"rfilename": name, "size": len(data)} for name, data in hub.files.items()]
            self.reply(
                {"id": REPOSITORY, "private": hub.private, "sha": hub.sha, "siblings": files}
            )
        elif "/resolve/" in address.path:
            data = hub.files[unquote(address.path.split("/resolve/")[1]).split("/", 1)[1]]
            self.reply(data, ETag=hashlib.sha1(data).hexdigest(), X_Repo_Commit=hub.sha)
        elif address.path == "/.well-known/openid-configuration":
            places = {
                "authorization_endpoint": "allow",
                "token_endpoint": "token",
                "jwks_uri": "keys",
            }
            self.reply({"issuer": hub.url} | {name: f"{hub.url}/{p}" for name, p in places.items()})
        elif address.path == "/allow":
            back = urlencode({"code": query["nonce"], "state": query["state"]})
            joint = "&" if "?" in query["redirect_uri"] else "?"
            self.reply({}, 302, Location=query["redirect_uri"] + joint + back)
        elif address.path == "/keys":
            self.reply({"keys": [hub.key.as_dict(private=False)]})
        else:
            self.reply({"error": "not found"}, 404)

    do_HEAD = do_GET

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        repository = f"{hub.url}/datasets/{REPOSITORY}"
        if self.path == "/token":
            self.reply(self.token(parse_qs(body.decode())["code"][0]))
        elif self.path == "/api/repos/create":
            self.reply({"url": repository})
        elif hub.refuses_commits:
            self.reply({"error": "forbidden"}, 403)
        elif "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [{"path": f["path"]} | plain for f in json.loads(body)["files"]]})
        else:
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    hub.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            self.reply({"commitUrl": f"{repository}/commit/{hub.sha}", "commitOid": hub.sha})

    def token(self, nonce):
        hub, now = self.server, int(time.time())
        claims = {"iss": hub.url, "aud": "client", "iat": now, "exp": now + 3600, "nonce": nonce}
        claims |= dict.fromkeys(
            ("sub", "name", "preferred_username", "profile", "picture"), hub.user
        )
        identity = jwt.encode({"alg": "RS256", "kid": "key"}, claims, hub.key)
        return {
            "access_token": "token",
            "token_type": "bearer",
            "expires_in": 3600,
            "scope": "openid profile",
            "id_token": identity,
        }
