"""Groups, co-organisers and the audit log."""

from tests.rpc.remote_bots import Code, event, refused, unique
from tests.support import sedma


def test_an_event_takes_a_group(server):
    admin, group = server.admin, unique("4. Č")
    ann, bob, cat, dan = (unique(name) for name in ("ann", "bob", "cat", "dan"))
    admin.import_entrants({ann: {"Group": group}, bob: {"Group": group.lower()}, cat: {}})
    admin.add_entrant(dan, group)
    text = f'entrants = "all"\ngroup = "{group.upper()}"'
    assert [each.name for each in admin.create_tournament(text).entrants] == [ann, bob, dan]
    admin.set_group(group, [cat]), admin.set_group("", [ann])
    admin.import_entrants({cat: {"room": "12"}})
    assert [each.name for each in admin.create_tournament(text).entrants] == [bob, cat, dan]
    assert {each.group for each in admin.entrants() if each.name in (bob, cat, dan)} == {group}
    for wrong in ('entrants = "all"\ngroup = "nobody"', f'group = "{group}"'):
        with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT"):
            admin.create_tournament(wrong)


def test_a_co_organiser_does_all_but_choose_organisers(server, enter):
    name = unique("Eva Nováková")
    eva = server.client(server.admin.add_organiser(name).token)
    assert eva.create_tournament(event(*enter(2))).kind == "served"
    assert name in [each.name for each in eva.organisers()]
    for call in (eva.add_organiser, eva.remove_organiser):
        with refused(Code.PERMISSION_DENIED, "ROLE_NOT_ALLOWED"):
            call(name)
    with refused(Code.ALREADY_EXISTS, "ALREADY_EXISTS"):
        server.admin.add_organiser(name.upper())
    server.admin.remove_organiser(name)
    with refused(Code.UNAUTHENTICATED, "TOKEN_NOT_VALID"):
        eva.organisers()


def test_the_audit_log_says_who_changed_what_and_keeps_no_secret(server, enter):
    (ann, bob), name = enter(2), unique("Eva")
    token = server.admin.add_organiser(name).token
    eva = server.client(token)
    id_ = eva.create_tournament('seed = "a-secret"\ntesting = true\n' + event(ann, bob)).id
    eva.standings(id_), eva.dry_run(event(ann, bob))
    with refused(Code.NOT_FOUND, "NOT_FOUND"):
        eva.revoke("nobody")
    eva.disqualify(id_, bob.name, "copied")
    practice = server.client(ann.token).practice().id
    new = server.admin.rotate_token(bob.name.upper()).token

    log = list(server.admin.audit_log())
    assert [(e.role, e.actor, e.operation, e.tournament, e.entrant) for e in log[:5]] == [
        ("admin", "", "RotateToken", "", bob.name),
        ("entrant", ann.name, "StartPractice", practice, ""),
        ("organiser", name, "Disqualify", id_, bob.name),
        ("organiser", name, "CreateTournament", id_, ""),
        ("admin", "", "AddOrganiser", "", ""),
    ]
    assert (log[2].details, log[4].details) == ("reason: copied", f"organiser: {name}")
    assert not [each for each in (token, new, ann.token, "a-secret") if each in str(log)]
    line = sedma("audit", "--last", "3", cwd=server.folder).stdout.splitlines()[-1]
    assert all(word in line for word in (log[2].time, name, "disqualify", bob.name, "copied"))
