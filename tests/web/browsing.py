"""A visitor without a browser, who keeps cookies and sends forms as a browser does."""

import contextlib
import http.client
import secrets
import ssl
from functools import partial
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

from tests.support import PATIENCE_S
from tests.web.viewing import Reply


class Visitor:
    def __init__(self, pages, token="", ca_file=None):
        self._connect = http.client.HTTPConnection
        if ca_file:
            trust = ssl.create_default_context(cafile=ca_file)
            self._connect = partial(http.client.HTTPSConnection, context=trust)
        self.host, self.cookies = urlsplit(pages).netloc, {}
        if token:
            assert self.post("/sign-in", token=token).status == 303

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers or {})

    def post(self, path, /, headers=None, **values):
        """A value that is a pair is a file's name and its bytes. No redirect is followed."""
        boundary, body = secrets.token_hex(), b""
        for name, value in values.items():
            is_file = isinstance(value, tuple)
            part = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"'
            part += f'; filename="{value[0]}"\r\n\r\n' if is_file else f"\r\n\r\n{value}"
            body += part.encode() + (value[1] if is_file else b"") + b"\r\n"
        kind = {"content-type": f"multipart/form-data; boundary={boundary}"}
        return self.send(
            "POST", path, body + f"--{boundary}--\r\n".encode(), kind | (headers or {})
        )

    def submit(self, path, /, **values):
        """Send a form, and return the page that the visitor then sees."""
        reply = self.post(path, **values)
        return self.get(reply.headers["location"]) if reply.status == 303 else reply

    def send(self, method, path, body, headers):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        connection = self._connect(self.host, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            connection.request(
                method, path, body, {"accept": "text/html", "cookie": cookie} | headers
            )
            reply = connection.getresponse()
            for line in reply.headers.get_all("set-cookie", []):
                self.cookies |= {name: each.value for name, each in SimpleCookie(line).items()}
            return Reply(reply.status, reply.headers, reply.read())
