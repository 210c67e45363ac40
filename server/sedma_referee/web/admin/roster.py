"""Importing a roster in the browser: choosing its names' column, the preview, and the import."""

import asyncio

from starlette.responses import Response

from sedma.accounts import roster_messages
from sedma.v1 import entrants_pb2 as pb

from ...errors import InputError
from ...operations.roster_file import NameColumnError, Roster, RosterFile, columns_of
from ...text import count
from ..forms import Done, Form, posted
from ..page_request import PageRequest
from .entrants import ENTRANTS, entrant_list, with_links


@posted("ImportEntrants", page=entrant_list)
async def import_roster(request: PageRequest, form: Form) -> Done | Response:
    file = RosterFile(form.required_file("roster").filename or "", await form.data("roster"))
    name_columns = [column for column in form.texts("name-column") if column] or ["name"]
    columns = await asyncio.to_thread(file.columns, name_columns)
    context: dict[str, object] = {"headings": columns, "name_columns": name_columns}
    context |= {"roster": None, "planned": {}}
    try:
        roster = await asyncio.to_thread(file.read, name_columns)
        if form.is_confirmed:
            roster = await asyncio.to_thread(_as_ticked, roster, form.texts("line"))
        context |= {"roster": roster, "columns": columns_of(row.details for row in roster.rows)}
        entrants = await asyncio.to_thread(lambda: roster.entrants)
        messages = await asyncio.to_thread(roster_messages, entrants, form.text("group"))
        if form.is_confirmed:
            return await _import(request, roster, messages)
        preview = await request.call("PreviewImport", pb.PreviewImportRequest(entrants=messages))
        context["planned"] = dict(zip(entrants, preview.rows, strict=True))
    except NameColumnError:
        pass
    except InputError as error:
        # The preview stays, since another column or fewer rows may mend it.
        request.problem = str(error)
    reply = await form.preview("admin/roster.html", **context)
    reply.status_code = 400 if request.problem else 200
    return reply


def _as_ticked(roster: Roster, lines: list[str]) -> Roster:
    if not lines:
        raise InputError("tick at least one row to import")
    return roster.with_only({int(line) for line in lines if line.isdecimal() and len(line) < 9})


async def _import(request: PageRequest, roster: Roster, messages: list[pb.Entrant]) -> Done:
    reply = await request.call("ImportEntrants", pb.ImportEntrantsRequest(entrants=messages))
    new = [each for each in reply.credentials if each.token]
    notice = f"Added {count(len(new), 'entrant')}."
    if known := len(messages) - len(new):
        notice += f" Already there, with the same links as before: {known:,}."
    done = Done(ENTRANTS, notice)
    return await asyncio.to_thread(
        lambda: with_links(request, done, new, roster.entrants, roster.separator)
    )
