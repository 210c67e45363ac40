"""The templates, and the addresses that they link to."""

import secrets
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..records import side_name
from ..text import count, format_bytes, format_duration, format_timestamp


def link(path: str, /, **parameters: object) -> str:
    """Make an address. Names belong in `parameters`, where a slash or two dots do no harm."""
    given = {key: value for key, value in parameters.items() if value not in (None, "")}
    return f"{quote(path)}?{urlencode(given)}" if given else quote(path)


def _signed(number: float) -> str:
    return f"{round(number):+,}".replace("-", "−") if round(number) else "0"


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(link=link, count=count, side_name=side_name)
templates.globals.update(form_key=secrets.token_urlsafe)
templates.filters.update(
    signed=_signed,
    number="{:,}".format,
    seconds=format_duration,
    bytes=format_bytes,
    ms=lambda ms: format_duration(ms / 1000).replace(" ", "\N{NO-BREAK SPACE}"),
    words=lambda key: key.replace("_", " "),
    sentence=lambda text: text[:1].upper() + text[1:],
    moment=format_timestamp,
)


def render(template: str, /, **context: object) -> str:
    return templates.get_template(template).render(context)
