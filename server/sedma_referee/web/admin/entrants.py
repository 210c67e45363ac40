"""The organiser's list of entrants, each entrant's page, and their forms."""

from collections import Counter
from collections.abc import Mapping, Sequence

from starlette.responses import Response

from sedma.v1 import entrants_pb2 as pb

from ...errors import InputError, NotFoundError
from ...operations.entrants import state_of
from ...operations.links import personal_link
from ...operations.roster_file import columns_of, tokens_csv
from ...text import count, spelling_of_name
from ..forms import Done, Form, posted
from ..join import link_and_token
from ..page_request import PageRequest
from ..renderer import link

ENTRANTS = "/admin/entrants"
_MOST_NEW_LINKS = 200


async def all_entrants(request: PageRequest) -> list[pb.Entrant]:
    pages = request.call_all_pages("ListEntrants", pb.ListEntrantsRequest())
    return [entrant async for page in pages for entrant in page.entrants]


async def entrant_list(request: PageRequest) -> Response:
    everyone, group = await all_entrants(request), request.text("group")
    approved = [each for each in everyone if not each.waiting]
    shown = [(each, _details(each)) for each in approved if group in ("", each.group)]
    return await request.show(
        request.admit("ListEntrants"),
        "admin/entrants.html",
        waiting=[each for each in everyone if each.waiting],
        shown=shown,
        total=len(approved),
        columns=columns_of(details for _, details in shown),
        groups=sorted(Counter(each.group for each in approved if each.group).items()),
        state_of=state_of,
    )


async def entrant_page(request: PageRequest) -> Response:
    everyone = await all_entrants(request)
    entrant = _find(everyone, request.text("name"))
    return await request.show(
        request.admit("ListEntrants"),
        "admin/entrant.html",
        entrant=entrant,
        state=state_of(entrant),
        groups=sorted({each.group for each in everyone if each.group}),
    )


async def _sending_page(request: PageRequest) -> Response:
    """A form on an entrant's page has the name in its address, and one on the list has not."""
    return await (entrant_page if request.text("name") else entrant_list)(request)


def _sending_url(request: PageRequest) -> str:
    if name := request.text("name"):
        return link(f"{ENTRANTS}/entrant", name=name)
    return link(ENTRANTS, group=request.text("group"))


def _chosen(request: PageRequest, form: Form) -> list[str]:
    if not (names := [request.text("name")] if request.text("name") else form.texts("name")):
        raise InputError("tick at least one entrant first")
    return names


@posted("AddEntrant", page=entrant_list)
async def add(request: PageRequest, form: Form) -> Done:
    asked = pb.AddEntrantRequest(name=form.text("name"), group=form.text("group"))
    added = (await request.call("AddEntrant", asked)).credentials
    return Done(ENTRANTS, f"Added {added.name}.", link_and_token(request, added.token))


@posted("SetGroup", page=_sending_page)
async def set_group(request: PageRequest, form: Form) -> Done:
    names, group = _chosen(request, form), form.text("group")
    await request.call("SetGroup", pb.SetGroupRequest(names=names, group=group))
    return Done(_sending_url(request), f"Put {_called(names)} in {group or 'no group'}.")


@posted("ApproveEntrants", page=_sending_page)
async def approve(request: PageRequest, form: Form) -> Done:
    names = _chosen(request, form)
    await request.call("ApproveEntrants", pb.ApproveEntrantsRequest(names=names))
    return Done(_sending_url(request), f"Approved {_called(names)}.")


@posted("DeclineEntrants", page=_sending_page)
async def decline(request: PageRequest, form: Form) -> Done | Response:
    names = _chosen(request, form)
    if not form.is_confirmed:
        effect = "Whoever is declined is removed, which frees the name and a place."
        return await _ask(request, form, f"Decline {_called(names)}?", effect, "Decline")
    await request.call("DeclineEntrants", pb.DeclineEntrantsRequest(names=names))
    return Done(ENTRANTS, f"Declined {_called(names)}.")


@posted("RotateToken", page=_sending_page)
async def give_new_links(request: PageRequest, form: Form) -> Done | Response:
    names = _chosen(request, form)
    if len(names) > _MOST_NEW_LINKS:
        raise InputError(f"tick at most {_MOST_NEW_LINKS} entrants for new links at a time")
    # All are looked up first, since a refusal halfway would lose the tokens made by then.
    everyone = await all_entrants(request)
    details = {each.name: _details(each) for each in (_find(everyone, name) for name in names)}
    if not form.is_confirmed:
        effect = "The old link and token stop working, and bots that use them are cut off."
        question = f"Give {_called(names)} a new link and token?"
        return await _ask(request, form, question, effect, "Replace")
    new = [
        (await request.call("RotateToken", pb.RotateTokenRequest(name=name))).credentials
        for name in details
    ]
    notice = f"Gave {_called(names)} a new link and token."
    if len(new) == 1:
        return Done(_sending_url(request), notice, link_and_token(request, new[0].token))
    return with_links(request, Done(_sending_url(request), notice), new, details, ",")


@posted("RevokeEntrant", page=entrant_page)
async def revoke(request: PageRequest, form: Form) -> Done | Response:
    name = request.text("name")
    if not form.is_confirmed:
        effect = (
            "Its link and token stop working, and events that start later leave it out. "
            "Its results stay, and an upload that is playing goes on unless you disqualify it."
        )
        return await _ask(request, form, f"Revoke the token of {name}?", effect, "Revoke")
    await request.call("RevokeEntrant", pb.RevokeEntrantRequest(name=name))
    return Done(_sending_url(request), f"{name} has no token now.")


async def rename_page(request: PageRequest) -> Response:
    return await request.show(request.admit("RenameEntrant"), "admin/rename.html")


@posted("RenameEntrant", page=rename_page)
async def rename(request: PageRequest, form: Form) -> Done:
    wanted = pb.RenameEntrantRequest(name=request.text("name"), new_name=form.text("new_name"))
    renamed = await request.call("RenameEntrant", wanted)
    return Done(ENTRANTS, f"The entrant is now called {renamed.name}.")


async def erase_page(request: PageRequest) -> Response:
    caller = request.admit("EraseEntrant")
    wanted = pb.EraseEntrantRequest(name=request.text("name"), dry_run=True)
    found = await request.call("EraseEntrant", wanted)
    return await request.show(caller, "admin/erase.html", erasure=found)


@posted("EraseEntrant", page=erase_page)
async def erase(request: PageRequest, form: Form) -> Done:
    name = request.text("name")
    if spelling_of_name(form.text("again")).casefold() != spelling_of_name(name).casefold():
        raise InputError("that is not the entrant's name, so nothing was erased")
    erased = await request.call("EraseEntrant", pb.EraseEntrantRequest(name=name))
    lines = ["The entrant is erased. These were out of reach:", *erased.out_of_reach]
    return Done(ENTRANTS, "\n".join(lines))


def with_links(
    request: PageRequest,
    done: Done,
    new: Sequence[pb.Credentials],
    details: Mapping[str, Mapping[str, str]],
    separator: str,
) -> Done:
    """Add the personal links of these entrants, to read and as a file."""
    for each in new:
        each.link = personal_link(request.origin, each.token)
    links = {each.name: each.link for each in new}
    return Done(done.url, done.notice, links, secrets_csv=tokens_csv(new, details, separator))


async def _ask(request: PageRequest, form: Form, question: str, effect: str, verb: str) -> Response:
    back = _sending_url(request)
    return await form.preview(
        "admin/confirm.html", question=question, effect=effect, verb=verb, back=back
    )


def _find(entrants: Sequence[pb.Entrant], name: str) -> pb.Entrant:
    wanted = spelling_of_name(name).casefold()
    for entrant in entrants:
        if entrant.name.casefold() == wanted:
            return entrant
    raise NotFoundError(f"there is no entrant {name[:64]!r}")


def _details(entrant: pb.Entrant) -> dict[str, str]:
    return {detail.column: detail.value for detail in entrant.details}


def _called(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else count(len(names), "entrant")
