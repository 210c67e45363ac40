"""The event file that a form stands for. The same reader then checks it as it checks any other."""

import json
import re
from collections.abc import Mapping

from ...errors import InputError
from ..forms import Form

FILE_NAME = "event.toml"
_PLACE = re.compile(rf"^{re.escape(FILE_NAME)}[^:]*: ")


def event_text(form: Form) -> str:
    if not form.text("name"):
        raise InputError("give the event a name")
    format_, built_ins = form.text("format"), form.texts("built_in")
    if format_ == "gauntlet" and not built_ins:
        raise InputError("tick at least one built-in bot for the entrants to play against")
    top = {
        "name": form.text("name"),
        "format": format_,
        "entrants" if form.text("bots") == "remote" else "submissions": "all",
        "group": form.text("group"),
        "challengers": built_ins if format_ == "gauntlet" else "",
        "matches": _number(form, "matches"),
        "same_decks": bool(form.text("same_decks")) or "",
    }
    tables = [
        _table("", top),
        _table("[rules]", {key: _number(form, key) for key in ("players", "target")}),
        _table("[clock]", {"move_time": form.text("move_time")}),
    ]
    if opponent := form.text("opponent"):
        tables.append(
            _table("[pass_mark]", {"opponent": opponent, "percent": form.text("percent")})
        )
    tables += [_table("[[bots]]", {"run": name}) for name in built_ins]
    return "\n".join(tables).lstrip()


def without_place(message: str) -> str:
    """Drop the line number, since whoever filled in the form has seen no file."""
    return _PLACE.sub("", message)


def _number(form: Form, name: str) -> int | str:
    return form.text(name) and form.number(name)


def _table(header: str, values: Mapping[str, object]) -> str:
    # JSON's strings, numbers and lists are TOML's too, so no text can become a key.
    given = ((key, value) for key, value in values.items() if value != "")
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given)
    return f"{header}\n{''.join(lines)}"
