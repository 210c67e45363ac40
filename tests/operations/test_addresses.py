"""Whose address a request has, and what each address may take."""

import contextlib

import pytest

from sedma_referee.errors import AddressLimitError, BusyError, InputError
from sedma_referee.operations.addresses import UNLIMITED, SharedLimit, TrustedProxies


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("192.0.2.1:4000", ["198.51.100.9"], "192.0.2.1"),
        ("127.0.0.1", ["198.51.100.9"], UNLIMITED),
        ("", [], UNLIMITED),
        ("10.0.0.5", [], UNLIMITED),
        ("10.0.0.5", ["127.0.0.1, 192.0.2.1"], "192.0.2.1"),
        ("[::ffff:10.0.0.5]:80", ["198.51.100.9", "192.0.2.1:5, 10.0.0.6"], "192.0.2.1"),
        ("10.0.0.5", ["192.0.2.1, <script>"], "an unknown address"),
        ("[2001:db8:0:1:a:b:c:d]:80", [], "2001:db8:0:1::/64"),
        ("10.0.0.5", ["2001:db8:0:1::7"], "2001:db8:0:1::/64"),
    ],
)
def test_only_a_named_proxy_is_believed(peer, forwarded, client):
    assert TrustedProxies(["10.0.0.0/24"]).client(peer, forwarded) == client


def test_a_proxy_is_named_by_its_number():
    with pytest.raises(InputError, match="must be an IP address or a network"):
        TrustedProxies(["localhost:80"])


def test_a_few_greedy_addresses_leave_room_for_others():
    limit, taken = SharedLimit("calls", 1024, 256), []
    with contextlib.ExitStack() as held:
        for address in "abcde":
            with contextlib.suppress(AddressLimitError):
                while True:
                    held.enter_context(limit.counted(address))
                    taken.append(address)
        assert [taken.count(address) for address in "abcde"] == [256, 256, 256, 8, 8]
        with pytest.raises(BusyError, match="1,024 calls are open already"):
            while True:
                held.enter_context(limit.counted(UNLIMITED))
    with limit.counted("a"):
        pass
