"""Who may make each call, and what no call shows to anyone."""

import importlib
import pkgutil

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

import sedma.v1
from sedma_referee.operations.access import ALLOWED
from tests.rpc.remote_bots import Code, bearer, begin, channel, event, finished, hello_frame
from tests.support import Server, wait_until

METHODS = [
    method
    for module in pkgutil.iter_modules(sedma.v1.__path__)
    if module.name.endswith("_pb2")
    for file in [importlib.import_module(f"sedma.v1.{module.name}").DESCRIPTOR]
    for service in file.services_by_name.values()
    for method in service.methods
]
# Written out again, so that a slip in the server's table shows. All else is the admin's alone.
FOR_ANYONE = {
    *("GetTournament", "ListTournaments", "WatchTournament", "ListPairings", "GetStandings"),
    *("GetRecord", "ListRecords", "StreamRecords", "GetSubmissionRules"),
}
FOR_THE_INVITED = {"GetInvitation", "Join"}
FOR_ENTRANTS_ALONE = {"Play", "StartPractice"}
FOR_ANY_TOKEN = {
    *("CancelTournament", "GetSubmission", "ListSubmissions", "DownloadSubmission"),
    *("RollBack", "ReadLogs", "Submit"),
}
REFUSALS = (Code.UNAUTHENTICATED, Code.PERMISSION_DENIED)


def first_reply(through, method, token, request=b""):
    """The status, and the first reply or else the error's message, as bytes."""
    request = hello_frame() if method.name == "Play" else request
    path = f"/{method.containing_service.full_name}/{method.name}"
    call = through.stream_stream(path)(iter([request]), metadata=bearer(token), timeout=60)
    try:
        return Code.OK, next(call, b"")
    except grpc.RpcError as error:
        return error.code(), error.details().encode()
    finally:
        call.cancel()


def expected_refusal(name, role, is_private):
    if name in FOR_THE_INVITED and role in ("public", "entrant"):
        return None
    if role == "public":
        return None if name in FOR_ANYONE and not is_private else Code.UNAUTHENTICATED
    if role == "entrant":
        may = name in FOR_ANYONE | FOR_ENTRANTS_ALONE | FOR_ANY_TOKEN
    elif role == "admin":
        may = name not in FOR_ENTRANTS_ALONE
    else:
        return Code.UNAUTHENTICATED
    return None if may else Code.PERMISSION_DENIED


@pytest.mark.parametrize("flags", [[], ["--private"]], ids=["open", "private"])
def test_every_rpc_against_every_role(tmp_path, flags):
    assert {method.name for method in METHODS} <= set(ALLOWED)
    with Server(tmp_path, *flags) as server, channel(server) as through:
        tokens = {"public": "", "stranger": "sedma_wrong", "admin": server.admin_token}
        for role in ("entrant", "revoked", "rotated"):
            tokens[role] = server.admin.add_entrant(role).token
        code = server.admin.create_invitation(needs_approval=True).code
        tokens["waiting"] = server.client().join(code, "waiting").credentials.token
        server.admin.revoke("revoked"), server.admin.rotate_token("rotated")
        for method in METHODS:
            for role, token in tokens.items():
                code, _ = first_reply(through, method, token)
                expected = expected_refusal(method.name, role, bool(flags))
                assert (code if code in REFUSALS else None) == expected, (method.name, role)
                assert code not in (Code.INTERNAL, Code.UNKNOWN, Code.UNIMPLEMENTED), method.name
                if method.name != "Play":
                    code, _ = first_reply(through, method, token, b"\xff garbage")
                    assert code == (expected or code) != Code.OK, (method.name, role)
        assert "Traceback" not in server.log


def requests_about(method, ids):
    """The method's request, empty and then with each id wherever one can go."""
    kind = GetMessageClass(method.input_type)
    yield b""
    for id_ in ids:
        for field, value in (("id", id_), ("tournament", id_), ("filter", {"tournament": id_})):
            if field in method.input_type.fields_by_name:
                yield kind(**{field: value}).SerializeToString()


def everything_shown(server, tokens, ids):
    reading = ("Get", "List", "Watch", "Stream", "Read", "Download")
    with channel(server) as through:
        return b"".join(
            first_reply(through, method, token, request)[1]
            for method in METHODS
            if method.name.startswith(reading)
            for request in requests_about(method, ids)
            for token in tokens
        )


def test_no_role_sees_a_deck_or_a_secret_early(server, enter, connect):
    ann, bob, cat = enter(3)
    connect(server, ann, max_tables=2), connect(server, bob, max_tables=2)
    held = connect(server, cat, held=True)
    id_ = begin(server, ann, bob, cat)
    wait_until(lambda: held.turns and server.admin.tournament(id_).matches == 2)
    stored = list(server.admin.records(id_))
    keys = [pairing.key for pairing in server.admin.pairings(id_)]
    ids = [id_, *(f"{id_}.{key}.{number}" for key in keys for number in (0, 1))]
    shown = everything_shown(server, ["", bob.token, cat.token, server.admin_token], ids)
    shown += server.log.encode()

    held.release()
    records = finished(server, id_)
    assert {record.id for record in records} <= set(ids)
    secret = records[0].shuffle.secret
    assert secret.encode() not in shown and bytes.fromhex(secret) not in shown
    for record in records:
        was_stored = record.id in [each.id for each in stored]
        assert (record.deals[0].deck.encode() in shown) == was_stored


def test_a_table_of_four_is_unnamed_until_it_has_a_record(server, enter, connect):
    def named(client, entrant=""):
        return [len(pairing.entrants) for pairing in client.pairings(id_, entrant)]

    ann, *others = field = enter(4)
    held = connect(server, ann, held=True)
    for entrant in others:
        connect(server, entrant)
    id_ = begin(server, *field, top='seating = "individual"', players=4)
    wait_until(lambda: held.turns)
    outsiders = server.client(), server.client(ann.token)
    for client in outsiders:
        assert (named(client), named(client, ann.name)) == ([0, 0, 0], [])
    assert named(server.admin) == named(server.admin, ann.name) == [4, 4, 4]
    server.admin.pause(id_)
    held.release()
    wait_until(lambda: server.admin.tournament(id_).matches)
    assert (sorted(named(outsiders[0])), named(outsiders[1], ann.name)) == ([0, 0, 4], [4])
    server.admin.cancel(id_)
    assert named(outsiders[0]) == [4, 4, 4]


def test_only_a_turn_and_a_record_have_room_for_cards():
    """So no other reply can show a hand, whatever the server puts in it."""

    def parts(message, seen):
        for field in message.fields:
            yield field
            if field.message_type and field.message_type not in seen:
                yield from parts(field.message_type, {*seen, field.message_type})

    with_cards = {
        method.name
        for method in METHODS
        for field in parts(method.output_type, set())
        if field.name in ("deck", "moves", "hand", "seed")
        or (field.enum_type and field.enum_type.name == "Card")
    }
    assert with_cards == {"Play", "GetRecord", "ListRecords", "StreamRecords"}


def test_no_leg_of_a_duplicate_pair_is_shown_before_the_other(server):
    id_ = server.admin.create_tournament(event("random", "greedy", matches=100), start=True).id
    seen = set()
    for record in server.client().records(id_, follow=True):
        assert server.admin.record(record.other_leg).deals[0].deck == record.deals[0].deck
        seen.add(record.id)
    assert len(seen) == 100


def test_no_token_or_secret_reaches_the_log_or_the_store(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann), connect(server, bob)
    connect(server, "sedma_mistyped").ending()
    records = finished(server, begin(server, ann, bob))
    tokens = [ann.token, bob.token, server.admin.rotate_token(ann.name).token, server.admin_token]
    assert "a bot connected" in server.log
    for hidden in (*tokens, "sedma_mistyped", records[0].shuffle.secret, records[0].deals[0].deck):
        assert hidden not in server.log
    stored = b"".join(path.read_bytes() for path in server.data.glob("sedma.db*"))
    assert ann.name.encode() in stored
    assert not any(token.encode() in stored for token in tokens)
    assert (server.data / "admin.token").stat().st_mode & 0o077 == 0
