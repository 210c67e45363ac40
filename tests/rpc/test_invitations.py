"""Invitations: their cap, expiry and approval."""

import json
from concurrent.futures import ThreadPoolExecutor

from sedma.client import ApiError
from sedma_referee.store.invitations import Invitation
from tests.rpc.remote_bots import Code, event, refused, unique
from tests.support import sedma


def test_the_commands_invite_and_join(server, tmp_path):
    name, group = unique("Žofie"), unique("4A")
    link = sedma("invitations", "create", "--group", group, cwd=server.folder).stdout.strip()
    assert link.startswith(f"{server.pages}/join?code=")
    joined = sedma("join", link, name, "--json", cwd=tmp_path, **server.variables(""))
    assert server.client(json.loads(joined.stdout)["token"]).practice().kind == "practice"
    line = sedma("invitations", "list", cwd=server.folder).stdout.splitlines()[2]
    assert all(each in line for each in ("open", group, "1 of 100", link))
    assert link.rpartition("=")[2] not in str(list(server.admin.audit_log())) + server.log


def test_a_crowd_does_not_get_past_the_cap(server):
    invitation, public = server.admin.create_invitation(cap=3), server.client()

    def join(name):
        try:
            return public.join(invitation.code, name).credentials.name == name
        except ApiError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(join, [unique("bot") for _ in range(8)]))
    assert replies.count(True) == 3
    assert all("is full" in each for each in replies if each is not True)
    assert public.invitation(invitation.link).state == "full"


def test_what_an_invitation_refuses(server, enter):
    admin, public = server.admin, server.client()
    invitation = admin.create_invitation(expires_at="2999-01-01 01:00 Europe/Prague")
    assert invitation.expires_at == "2999-01-01T00:00:00.000Z"
    with refused(Code.ALREADY_EXISTS, "ALREADY_EXISTS"):
        public.join(invitation.code, enter(1)[0].name.upper())
    with refused(Code.NOT_FOUND, "NOT_FOUND"):
        public.join(invitation.code[:-1], unique("bot"))
    admin.withdraw_invitation(invitation.number)
    with refused(Code.FAILED_PRECONDITION, "WRONG_STATE"):
        public.join(invitation.code, unique("bot"))
    for wrong in ({"expires_at": "2001-01-01T00:00Z"}, {"expires_at": "soon"}, {"cap": 2001}):
        with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT"):
            admin.create_invitation(**wrong)


def test_an_invitation_expires_at_its_time():
    invitation = Invitation(1, "code", "", "2027-03-01T12:00:00.000Z", 5, False, False, "", 0)
    assert invitation.state("2027-03-01T11:59:59.999Z") == "open"
    assert invitation.state("2027-03-01T12:00:00.000Z") == "expired"


def test_whoever_waits_can_do_nothing_and_plays_in_nothing(server, connect):
    admin, public, group = server.admin, server.client(), unique("4A")
    code = admin.create_invitation(group=group, cap=3, needs_approval=True).code
    ann, bob, cat = (public.join(code, unique(name)).credentials for name in ("ann", "bob", "cat"))
    admin.approve([ann.name, bob.name])
    connect(server, ann).welcomed()
    status, words = connect(server, cat).ending()
    assert (status, "has not approved" in words) == (Code.UNAUTHENTICATED, True)
    everyone = admin.create_tournament(f'entrants = "all"\ngroup = "{group}"')
    assert [each.name for each in everyone.entrants] == [ann.name, bob.name]
    with refused(Code.FAILED_PRECONDITION, "WRONG_STATE"):
        admin.create_tournament(event(ann, cat))
    with refused(Code.FAILED_PRECONDITION, "WRONG_STATE"):
        admin.decline([cat.name, ann.name])
    admin.decline([cat.name])
    assert public.join(code, cat.name).waiting
    assert "wrong" in connect(server, cat).ending()[1]
