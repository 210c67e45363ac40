"""Who may read the notes that bots sent to a server."""

import re

from sedma.v1 import records_pb2, records_pb2_grpc
from tests.rpc.remote_bots import bearer, begin, channel, finished, unique
from tests.support import sedma
from tests.web.viewing import get


def authors(text):
    return set(re.findall(r"plan-of-(\w+)", str(text)))


def test_by_every_route_a_note_reaches_only_its_entrant_and_the_organisers(server, enter, connect):
    ann, bob, eve = enter(3)
    bots = [connect(server, each).welcomed() for each in (ann, bob)]
    bots[0].note, bots[1].note = "plan-of-ann", "plan-of-bob"
    id_ = begin(server, ann, bob)
    match = finished(server, id_)[0].id
    assert not authors([(bot.turns, bot.notices) for bot in bots])

    organiser, both = server.admin.add_organiser(unique("Eva")).token, {"ann", "bob"}
    listing = records_pb2.ListRecordsRequest(filter={"tournament": id_})
    home, replay = f"/tournaments/{id_}", f"/replay{{}}?match={match}".format
    files = [f"{home}/records.jsonl", replay("/record.jsonl")]
    pages = [home, f"{home}/matches", f"{home}/live.json", f"{home}/entrant?name={ann.name}"]
    pages += [replay(""), replay("/deal.json"), replay("/turn.json")]
    # The widest reader goes first, so that whatever is cached for it would reach the others.
    readers = [(server.admin_token, both), (organiser, both), (ann.token, {"ann"})]
    for token, allowed in [*readers, (bob.token, {"bob"}), (eve.token, set()), ("", set())]:
        client, headers = server.client(token), dict(bearer(token))
        with channel(server) as through:
            stub = records_pb2_grpc.RecordServiceStub(through)
            listed = stub.ListRecords(listing, metadata=bearer(token))
        for records in (client.record(match), list(client.records(id_)), listed):
            assert authors(records) == allowed
        for path in files + pages:
            reply = get(server.pages + path, headers=headers)
            assert reply.status == 200, path
            assert (
                authors(reply.text) == allowed if path in files else authors(reply.text) <= allowed
            )
            assert not authors(reply.text) or reply.headers["cache-control"] == "no-store"

    shown = sedma("replay", match, cwd=server.folder, **server.variables(bob.token)).stdout
    assert authors(shown) == {"bob"}
    assert authors(sedma("export", id_, cwd=server.folder).stdout) == both
    assert not authors(server.log)
