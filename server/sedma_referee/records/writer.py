"""A record as a line of JSON.

protobuf's own `json_format` looks up the type of every value, which makes it several times slower
than naming the fields here. A test holds the two equal over every field of the contract.
"""

import json
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from sedma.v1.records_pb2 import DealRecord, MatchRecord

_encode = json.JSONEncoder(ensure_ascii=True, check_circular=False, separators=(",", ":")).encode


def to_json_line(record: MatchRecord) -> str:
    """Write protobuf's JSON mapping, with zero values, in ASCII and with no newline."""
    fields = {
        "format": record.format,
        "id": record.id,
        "rules": _flat(record.rules),
        "seats": record.seats[:],
        "deals": [_deal(deal) for deal in record.deals],
        "score": record.score[:],
        "winner": record.winner,
        "forfeit": record.forfeit,
        "faults": [_flat(fault) for fault in record.faults],
        "shuffle": _flat(record.shuffle),
        "clock": _flat(record.clock),
        "tournament": record.tournament,
        "pairing": record.pairing,
        "other_leg": record.other_leg,
        "started_at": record.started_at,
        "ended_at": record.ended_at,
        "bots": [_flat(bot) for bot in record.bots],
        "referee_version": record.referee_version,
        "voided": record.voided,
        "void_reason": record.void_reason,
        "disqualified": record.disqualified[:],
    }
    for name in ("rules", "shuffle", "clock"):
        if not record.HasField(name):
            del fields[name]
    if record.HasField("tournament_summary"):
        fields["tournament_summary"] = MessageToDict(
            record.tournament_summary,
            preserving_proto_field_name=True,
            always_print_fields_with_no_presence=True,
        )
    if record.HasField("notes"):
        fields["notes"] = {"entries": [_flat(note) for note in record.notes.entries]}
    return _encode(fields)


def _deal(deal: DealRecord) -> dict[str, Any]:
    return {
        "leader": deal.leader,
        "deck": deal.deck,
        "moves": deal.moves,
        "trick_winners": deal.trick_winners[:],
        "points": deal.points[:],
        "game_points": deal.game_points[:],
        "think_us": deal.think_us[:],
    }


def _flat(message: Message) -> dict[str, Any]:
    """Convert a message whose fields are all single numbers, strings or booleans."""
    return {name: getattr(message, name) for name in message.DESCRIPTOR.fields_by_name}
