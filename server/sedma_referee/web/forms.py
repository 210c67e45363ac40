"""Forms: every change that a page makes goes through `posted`.

A form is a handler, a line in `app.FORMS`, and a call of the macros in `templates/forms.html`:

    @posted("AddEntrant", page=entrant_list)
    async def add_entrant(request: PageRequest, form: Form) -> Done:
        added = await request.call("AddEntrant", pb.AddEntrantRequest(name=form.text("name")))
        return Done("/admin/entrants", "Added.", secrets={"Token": added.credentials.token})

    {% import "forms.html" as forms with context %}
    {% call(typed) forms.form("/admin/entrants/add", "Add") %}
      {{ forms.field(typed, "name", "Name", required=true) }}
    {% endcall %}

- The sender's role is checked before the body is read, and the body's size is bounded.
  `app.py` has by then refused any POST that comes from another site.
- `Done` redirects, and the next page shows its notice and secrets once. With `sign_in`, it also
  starts a session for that token.
- After an `InputError` or a `BusyError`, `page` is shown with the error and what was typed. It
  gets the POST's path parameters and query, so a form's address must carry those that it needs.
  Forms on one page are told apart by their addresses: put a row's name in the query.
- The macro gives each form a random key. The same key with the same values is done once, and a
  repeat gets the first one's redirect.
- To ask first, begin with `if not form.is_confirmed: return await form.preview(template, ...)`.
  That template calls `forms.confirm`, which sends the same values and files again.
- With `upload=True` the form may hold a bot, up to the server's limit for uploads, and
  `form.upload` is the request for Submit. It is refused unread if the sender may not upload now.
"""

import asyncio
import base64
import contextlib
import hashlib
import io
import secrets
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary

from cachetools import TTLCache
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.responses import RedirectResponse, Response

from sedma.v1.submissions_pb2 import GetSubmissionRulesRequest, SubmitRequest

from ..bots.archives import MB
from ..errors import BusyError, ConflictError, InputError
from ..operations.access import ALLOWED, PUBLIC, Caller, Role
from ..submissions.receiver import Upload
from ..text import timestamp
from .page_request import Handler, PageRequest, status_of, whole_number
from .sessions import SESSION_S, Notice

_MAX_BYTES = 8192
_MAX_ORGANISER_BYTES = 8 * MB
_MAX_ORGANISER_FIELDS = 5000
_UPLOADS_AT_ONCE = 3
_CHUNK = MB // 4
_KEPT_FILE = "kept-file:"
_REPEATED = Notice("This form had been sent already, so nothing was done again.")


@dataclass(frozen=True)
class Done:
    """A form's change has been made, and the browser goes on to `url`."""

    url: str
    notice: str = ""
    secrets: Mapping[str, str] = field(default_factory=dict)
    """New tokens or links, by their labels."""
    sign_in: str = ""
    """A session is started for this token."""
    secrets_csv: str = ""
    """This is offered as a download beside the secrets."""


class Form:
    """The values that were sent."""

    def __init__(self, request: PageRequest, caller: Caller, values: FormData) -> None:
        self.caller = caller
        self._request, self._values = request, values
        self._arrived_at = timestamp()
        self.is_confirmed = bool(self.text("confirmed"))

    def text(self, name: str) -> str:
        """Return a field's text without the spaces around it. An unticked box gives ""."""
        return next(reversed(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        given = (each for each in self._values.getlist(name) if isinstance(each, str))
        return [each.strip().replace("\r\n", "\n") for each in given]

    def number(self, name: str, usual: int = 0) -> int:
        # Nine digits fit every number of the API's messages.
        return whole_number(name, self.text(name), usual, digits=9)

    def time(self, name: str) -> str:
        """Return the time in a `forms.time_field` with its offset from UTC, or else ""."""
        return self.text(name) and self.text(name) + (self.text(f"{name}-offset") or "Z")

    def file(self, name: str) -> UploadFile | None:
        """Return the file that was chosen, here or before a preview."""
        chosen = self._values.get(name)
        if isinstance(chosen, UploadFile) and chosen.filename:
            return chosen
        encoded, _, filename = self.text(_KEPT_FILE + name).partition(" ")
        try:
            data = base64.b64decode(encoded.removeprefix(":"))
        except ValueError:
            raise InputError("the file was damaged on the way; choose it again") from None
        return UploadFile(io.BytesIO(data), filename=filename) if filename else None

    def required_file(self, name: str) -> UploadFile:
        if (file := self.file(name)) is None:
            raise InputError("no file was chosen; choose one, and send the form again")
        return file

    async def chunks(self, name: str) -> AsyncIterator[bytes]:
        file = self.required_file(name)
        await file.seek(0)
        while chunk := await file.read(_CHUNK):
            yield chunk

    def upload(self, name: str, entrant: str = "") -> Upload:
        """Return a bot to submit. The deadline applies to the time at which the form arrived."""
        file_name = self.required_file(name).filename or ""
        requests = (
            SubmitRequest(chunk=chunk, entrant=entrant, file_name=file_name)
            async for chunk in self.chunks(name)
        )
        return Upload(requests, self._arrived_at)

    async def data(self, name: str) -> bytes:
        """Read the whole of a small file."""
        return b"".join([chunk async for chunk in self.chunks(name)])

    async def preview(self, template: str, **context: object) -> Response:
        """Show what would be done, on a page whose `forms.confirm` sends all of this again."""
        again = []
        for name, value in self._values.multi_items():
            if isinstance(value, str):
                again.append((name, value))
            elif value.filename:
                encoded = base64.b64encode(await self.data(name)).decode()
                again.append((_KEPT_FILE + name, f":{encoded} {value.filename}"))
        request = self._request
        request.typed = FormData([each for each in again if each[0] not in ("once", "confirmed")])
        return await request.show(self.caller, template, **context)

    def digest(self) -> bytes:
        """Hash all values and files. This blocks."""
        digest = hashlib.sha256()
        for name, value in self._values.multi_items():
            if isinstance(value, str):
                digest.update(ascii((name, value)).encode())
                continue
            digest.update(ascii((name, value.filename, value.size)).encode())
            while chunk := value.file.read(_CHUNK):
                digest.update(chunk)
            value.file.seek(0)
        return digest.digest()


FormHandler = Callable[[PageRequest, Form], Awaitable[Done | Response]]


@dataclass(frozen=True)
class _Redirect:
    """What is remembered of a `Done`, which leaves its secrets out."""

    url: str
    session: str
    notice_id: str = field(default_factory=secrets.token_urlsafe)

    def reply(self, request: PageRequest, notice: Notice) -> Response:
        reply = RedirectResponse(self.url, 303)
        if notice.text or notice.secrets:
            request.notices.leave(self.notice_id, unquote(urlsplit(self.url).path), notice)
            request.set_cookie(reply, request.notice_cookie_name, self.notice_id)
        if self.session:
            request.set_cookie(reply, request.cookie_name, self.session)
        return reply


class SentForms:
    """The forms that are being received or handled, and those that have been done."""

    def __init__(self) -> None:
        self.uploading: Counter[Caller] = Counter()
        self.locks = WeakValueDictionary[object, asyncio.Lock]()
        self.done: TTLCache[object, _Redirect] = TTLCache(100_000, SESSION_S)


def posted(
    operation: str | None, *, page: Handler, upload: bool = False
) -> Callable[[FormHandler], Handler]:
    """Make the handler of a form for those who may do `operation`, or for anyone if it is None."""

    def handler_of(handle: FormHandler) -> Handler:
        async def answer(request: PageRequest) -> Response:
            caller = request.admit(operation) if operation else PUBLIC
            # Whoever joins has a session by the time of the repeat, and is still the same sender.
            is_open = not operation or Role.PUBLIC in ALLOWED[operation]
            try:
                async with _received(request, caller, upload) as values:
                    request.typed = values
                    form = Form(request, caller, values)
                    return await _once(request, form, handle, PUBLIC if is_open else caller)
            except (InputError, BusyError) as error:
                request.problem = str(error)
                reply = await page(request)
                reply.status_code = status_of(error)[0]
                return reply

        return answer

    return handler_of


async def _once(request: PageRequest, form: Form, handle: FormHandler, sender: Caller) -> Response:
    sent: SentForms = request.http.app.state.sent_forms
    digest = await asyncio.to_thread(form.digest) if form.text("once") else object()
    key = (sender, request.url(), digest)
    async with sent.locks.setdefault(key, asyncio.Lock()):
        if redirect := sent.done.get(key):
            return redirect.reply(request, _REPEATED)
        done = await handle(request, form)
        if isinstance(done, Response):
            return done
        redirect = _Redirect(done.url, done.sign_in and request.start_session(done.sign_in))
        if form.text("once"):
            sent.done[key] = redirect
        return redirect.reply(request, Notice(done.notice, done.secrets, done.secrets_csv))


@contextlib.asynccontextmanager
async def _received(request: PageRequest, caller: Caller, upload: bool) -> AsyncIterator[FormData]:
    is_organiser = caller.role is Role.ADMIN
    most = text_bytes = _MAX_ORGANISER_BYTES if is_organiser else _MAX_BYTES
    too_large = f"the form holds more than {most // 1024:,} KB; send less"
    uploading = request.http.app.state.sent_forms.uploading
    if upload:
        rules = await request.call("GetSubmissionRules", GetSubmissionRulesRequest())
        # The deadline does not bind the organiser, and Submit itself refuses for the other reason.
        if rules.refusal and not is_organiser:
            raise ConflictError(rules.refusal)
        if uploading[caller] >= _UPLOADS_AT_ONCE:
            raise BusyError(f"{_UPLOADS_AT_ONCE} of your uploads are on their way; let one arrive")
        most = rules.limits["upload_mb"] * MB + _MAX_BYTES
        too_large = f"the file is larger than {rules.limits['upload_mb']:,} MB"
    headers = request.http.headers
    is_multipart = headers.get("content-type", "").lower().startswith("multipart/form-data")
    most = most if is_multipart else text_bytes
    if int(headers.get("content-length", 0)) > most:
        raise InputError(too_large)

    async def body() -> AsyncGenerator[bytes]:
        size = 0
        async for chunk in request.http.stream():
            size += len(chunk)
            if size > most:
                raise InputError(too_large)
            yield chunk

    fields = _MAX_ORGANISER_FIELDS if is_organiser else 50
    parser = (
        MultiPartParser(headers, body(), max_files=4, max_fields=fields, max_part_size=text_bytes)
        if is_multipart
        else FormParser(headers, body(), max_fields=fields, max_part_size=text_bytes)
    )
    async with contextlib.AsyncExitStack() as stack:
        if upload:
            uploading[caller] += 1
            stack.callback(uploading.subtract, [caller])
        try:
            values = await parser.parse()
        except (MultiPartException, ValueError) as error:
            raise InputError(f"the form cannot be read: {str(error).rstrip('.')}") from None
        except OSError as error:
            raise BusyError(
                f"the server could not keep the file: {error.strerror}; tell the organiser"
            ) from None
        stack.push_async_callback(values.close)
        yield values
