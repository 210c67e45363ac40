"""Each RPC has the right operation and a row in the access table, or no server starts."""

from typing import get_args, get_type_hints
from unittest.mock import Mock

import pytest
from google.protobuf.message_factory import GetMessageClass

from sedma_referee.operations import Access, Dispatcher, ResultOperations
from sedma_referee.operations.access import ALLOWED
from sedma_referee.operations.entrants import EntrantOperations
from sedma_referee.operations.erasure import ErasureOperations
from sedma_referee.operations.submissions import SubmissionOperations
from sedma_referee.operations.tournaments import TournamentOperations
from sedma_referee.operations.wiring import operations_by_rpc
from sedma_referee.rpc.server import SERVICES, RpcServer

METHODS = {method.name: method for service in SERVICES for method in service.methods}


@pytest.fixture
def operations():
    """None of these is called, so they need no store or arena."""
    reader = ResultOperations(None)
    tournaments = TournamentOperations(reader, Mock(), None)
    kinds = EntrantOperations, SubmissionOperations, ErasureOperations
    entrants, submissions, erasure = map(object.__new__, kinds)
    submissions.check_times, submissions.build_queue = Mock(), Mock()
    return operations_by_rpc(reader, tournaments, entrants, submissions, erasure)


def test_each_rpc_has_an_operation_that_takes_its_request(operations):
    on_pages_only = {"PlayInPerson", "DownloadSite", "GetDiskUsage"}
    assert set(operations) == set(METHODS) == set(ALLOWED) - {"Play", *on_pages_only}
    for name, method in METHODS.items():
        *_, taken, _ = get_type_hints(getattr(operations[name], "func", operations[name])).values()
        if method.client_streaming:
            stream, _upload_of_a_page = get_args(taken)
            [taken] = get_args(stream)
        assert taken is GetMessageClass(method.input_type), name


def test_a_server_does_not_start_with_an_operation_missing(operations):
    del operations["RollBack"]
    with pytest.raises(LookupError, match="RollBack has no operation"):
        RpcServer(Dispatcher(Access(), None, operations), None)


def test_a_server_does_not_start_with_a_row_of_the_access_table_missing(operations, monkeypatch):
    monkeypatch.delitem(ALLOWED, "VoidPairing")
    with pytest.raises(LookupError, match="VoidPairing has no row"):
        RpcServer(Dispatcher(Access(), None, operations), None)
