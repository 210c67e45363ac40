"""Running `sedma view`, and asking for pages without a browser."""

import contextlib
import http.client
import re
import ssl
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support import PATIENCE_S, SEDMA, background, wait_until

MARKUP = """<img src=x onerror=alert(1)>"'&amp;{{7*7}}</script>"""
ODD_NAMES = [MARKUP, "..", "a/b/../c?d=e#f", "Žižka 🃏", "100% +1", "=1+1"]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()


def get(url, *, headers=None, form=None, ca_file=None, **query):
    """No redirect is followed. With `form` it is a POST."""
    parts = urlsplit(url)
    if parts.scheme == "https":
        trust = ssl.create_default_context(cafile=ca_file)
        connection = http.client.HTTPSConnection(parts.netloc, timeout=PATIENCE_S, context=trust)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        target = f"{parts.path}?{parts.query or urlencode(query)}"
        body = None if form is None else urlencode(form)
        connection.request("GET" if form is None else "POST", target, body, headers or {})
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())


@contextlib.contextmanager
def viewing(folder, *arguments):
    """Yields the pages' URL, without its last slash, and the process."""
    log = folder / "view.log"
    log.write_text("")
    command = [*SEDMA, "view", *arguments, "--web", "127.0.0.1:0"]
    with background(command, cwd=folder, log=log, TMPDIR=folder) as process:
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield re.search(r"Pages: (\S+)/", log.read_text())[1], process
        assert "error" not in log.read_text(), log.read_text()
