"""The organiser's page of an event's rulings. Each shows what it will change before it is made."""

from starlette.responses import Response

from sedma.v1 import tournaments_pb2 as pb

from ...operations.paging import LARGEST_PAGE
from ...operations.ruling_text import pairing_rows, place_rows, places_note, ruling_text
from ..forms import Done, Form, posted
from ..page_request import PageRequest
from .events import asked_tournament, event_url


async def rulings_page(request: PageRequest) -> Response:
    caller, t = request.admit("ListRulings"), await asked_tournament(request)
    made = pb.ListRulingsRequest(tournament=t.id, page_token=request.text("page"))
    schedule = pb.ListPairingsRequest(tournament=t.id, page_size=LARGEST_PAGE)
    return await request.show(
        caller,
        "admin/rulings.html",
        t=t,
        made=await request.call("ListRulings", made),
        schedule=await request.call("ListPairings", schedule),
        ruling_text=ruling_text,
    )


@posted("PreviewRuling", page=rulings_page)
async def rule(request: PageRequest, form: Form) -> Done | Response:
    t, kind, subject = await asked_tournament(request), request.text("kind"), form.text("subject")
    if not form.is_confirmed or kind not in ("disqualify", "reinstate", "void"):
        query = pb.PreviewRulingRequest(tournament=t.id, kind=kind, subject=subject)
        preview = await request.call("PreviewRuling", query)
        return await form.preview(
            "admin/ruling_preview.html",
            t=t,
            ruling=ruling_text(kind, subject),
            reopens=preview.reopens,
            places=place_rows(preview),
            places_note=places_note(preview),
            pairings=pairing_rows(preview),
        )
    given = {"tournament": t.id, "reason": form.text("reason"), "note": form.text("note")}
    if kind == "void":
        await request.call("VoidPairing", pb.VoidPairingRequest(pairing=subject, **given))
    elif kind == "reinstate":
        await request.call("Reinstate", pb.ReinstateRequest(entrant=subject, **given))
    else:
        await request.call("Disqualify", pb.DisqualifyRequest(entrant=subject, **given))
    return Done(event_url(t.id, "/rulings"), f"The ruling is made: {ruling_text(kind, subject)}.")
