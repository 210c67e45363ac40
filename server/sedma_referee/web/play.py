"""The page at which a person plays, which only `sedma play` serves."""

from starlette.responses import RedirectResponse, Response

from sedma import STOP, Card

from ..errors import InputError, RoleError, TokenError
from ..operations.person_play import PersonPlay
from .forms import Done, Form, posted
from .page_request import PageRequest
from .table_json import seat_json

_OPERATION = "PlayInPerson"
_MOVES = {str(move): move for move in (*Card, STOP)}


def _play(request: PageRequest) -> PersonPlay:
    assert request.site.play is not None
    return request.site.play


async def play_page(request: PageRequest) -> Response:
    key = request.text("key").strip().lower()
    try:
        caller = request.dispatcher.access.admit(key or request.token, _OPERATION)
    except TokenError:
        raise RoleError("open the whole link that `sedma play` printed, with its key") from None
    if key:
        reply = RedirectResponse("/play", 303)
        request.set_cookie(reply, request.cookie_name, request.start_session(key))
        return reply
    play = _play(request)
    match = play.latest
    if match and match.task.done() and (request.problem or request.text("new")):
        match = None
    return await request.show(caller, "play.html", choices=play.choices, match=match)


@posted(_OPERATION, page=play_page)
async def start(request: PageRequest, form: Form) -> Done:
    await _play(request).start(form.number("players"), form.number("target"), form.text("partner"))
    return Done("/play")


async def seat(request: PageRequest) -> Response:
    request.admit(_OPERATION)
    deal = request.number("deal") if request.text("deal") else None
    return request.json(seat_json(_play(request).match(request.text("id")).view(deal)))


async def move(request: PageRequest) -> Response:
    """A move names its turn, so that a second tap or another window plays nothing by mistake."""
    request.admit(_OPERATION)
    player, choice = _play(request).match(request.text("id")).player, request.text("choice")
    turn = request.number("deal"), request.number("move")
    if choice == "resign":
        player.resign(*turn)
    elif choice in _MOVES:
        player.play(_MOVES[choice], *turn)
    else:
        raise InputError(f"{choice[:20]!r} is not a card, stop or resign")
    return Response(status_code=204)
