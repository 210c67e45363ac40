"""`sedma invitations`: links with which people make themselves entrants."""

from typing import Annotated

from typer import Argument, Option

from .. import options
from ..connection import connect
from ..options import DataOrServer, Json
from ..output.terminal import say, show, show_json, show_table

app = options.new_app("Manage the links with which people join a server.")


@app.command()
def create(
    group: Annotated[
        str, Option(metavar="NAME", help="A group for those who join.", show_default=False)
    ] = "",
    expires: Annotated[
        str,
        Option(
            metavar="TIME",
            help="As in '2027-03-01 18:00 Europe/Prague', or none. [default: in 14 days]",
        ),
    ] = "",
    cap: Annotated[int, Option(min=1, max=2000, help="How many may join.")] = 100,
    needs_approval: Annotated[
        bool, Option("--approval", help="Those who join wait for sedma entrants approve.")
    ] = False,
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Make an invitation, and print its link."""
    with connect(data) as client:
        made = client.create_invitation(
            group=group, expires_at=expires, cap=cap, needs_approval=needs_approval
        )
    if is_json:
        show_json(made)
        return
    until = f" until {made.expires_at}" if made.expires_at else ""
    say(f"Invitation {made.number}: up to {made.cap:,} may join by this link{until}.")
    show(made.link)


@app.command("list")
def list_(is_json: Json = False, data: DataOrServer = None) -> None:
    """List the invitations, newest first."""
    with connect(data) as client:
        invitations = list(client.invitations())
    if is_json:
        show_json({"invitations": invitations})
        return
    rows = [
        (
            *(each.number, each.state, each.group, f"{each.joined:,} of {each.cap:,}"),
            *(each.expires_at or "never", "needed" * each.needs_approval, each.link),
        )
        for each in invitations
    ]
    show_table([">Number", "State", "Group", ">Joined", "Expires", "Approval", "Link"], rows)


@app.command()
def withdraw(
    number: Annotated[
        int, Argument(metavar="NUMBER", min=1, max=2**31, help="The invitation, as listed.")
    ],
    data: DataOrServer = None,
) -> None:
    """Let nobody else join by an invitation. Those who have joined stay."""
    with connect(data) as client:
        client.withdraw_invitation(number)
    show(f"Invitation {number} is withdrawn.")
