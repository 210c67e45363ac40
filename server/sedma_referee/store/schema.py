"""The tables as they are now. A change here needs a migration, and a test compares the two."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0005"

metadata = MetaData()

tournaments = Table(
    "tournaments",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("secret", LargeBinary, nullable=False),
    Column("revealed", Boolean, nullable=False),
    Column("origin", JSON, nullable=False),
    Column("owner", Text, nullable=False),
    Column("request_id", Text, unique=True),
    Column("disqualified", JSON, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("rulings", Integer, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("pace_s", Float, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("started_at", Text, nullable=False),
    Column("ended_at", Text, nullable=False),
    Column("stem", Text, nullable=False, server_default=""),
    Column("ruling_log", JSON, nullable=False, server_default="[]", info={"holds": list}),
    Column("same_decks", Boolean, nullable=False, server_default="0"),
    Index("tournaments_by_stem", "stem"),
)

pairings = Table(
    "pairings",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("tournament", Integer, ForeignKey("tournaments.seq"), nullable=False),
    Column("revision", Integer, nullable=False),
    Column("key", Text, nullable=False),
    Column("stage", Integer, nullable=False),
    Column("round", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("entrants", JSON, nullable=False),
    Column("matches", Integer, nullable=False),
    Column("tally", Text, nullable=False),
    Column("think", JSON, nullable=False),
    Column("dealing", Integer, nullable=False),
    Column("dealt", Boolean, nullable=False),
    Column("secret", LargeBinary),
    Column("void_reason", Text, nullable=False),
    Column("held", Text, nullable=False),
    Column("digests", JSON, nullable=False, server_default="[]"),
    Column("meeting", Integer),
    Index("pairings_by_revision", "tournament", "revision"),
    Index("pairings_by_key", "tournament", "key"),
    Index("pairings_by_meeting", "tournament", "meeting"),
)

meetings = Table(
    "meetings",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("tournament", Integer, ForeignKey("tournaments.seq"), nullable=False),
    Column("revision", Integer, nullable=False),
    Column("opponents", Text, nullable=False),
    Column("tally", Text, nullable=False),
    Column("think", Text, nullable=False),
    Column("pairings", Integer, nullable=False),
    Column("last_round", Integer, nullable=False),
    Index("meetings_by_revision", "tournament", "revision"),
    Index("meetings_by_opponents", "tournament", "opponents", unique=True),
)

ladder_uploads = Table(
    "ladder_uploads",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("tournament", Integer, ForeignKey("tournaments.seq"), nullable=False),
    Column("revision", Integer, nullable=False),
    Column("round", Integer, nullable=False),
    Column("entrant", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Index("ladder_uploads_by_revision", "tournament", "revision"),
)

ladder_archives = Table(
    "ladder_archives",
    metadata,
    Column("tournament", Integer, ForeignKey("tournaments.seq"), primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("sums", Text, nullable=False),
    Column("prior", LargeBinary, nullable=False),
)

rating_points = Table(
    "rating_points",
    metadata,
    Column("tournament", Integer, ForeignKey("tournaments.seq"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("matches", Integer, nullable=False),
    Column("ratings", Text, nullable=False),
)

matches = Table(
    "matches",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("tournament", Integer, ForeignKey("tournaments.seq"), nullable=False),
    Column("pairing", Integer, ForeignKey("pairings.seq"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("leg", Integer, nullable=False),
    Column("offender", Text),
    Column("record", LargeBinary, nullable=False),
    Index("matches_by_place", "pairing", "number", "leg", unique=True),
    Index("matches_by_tournament", "tournament"),
)
Index(
    "matches_by_offender",
    matches.c.tournament,
    matches.c.offender,
    sqlite_where=matches.c.offender.is_not(None),
)

accounts = Table(
    "accounts",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("token_hash", LargeBinary, unique=True),
    Column("details", JSON, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("group", Text, nullable=False, server_default=""),
    Column("waiting", Boolean, nullable=False, server_default="0"),
    Column("invitation", Integer),
)

invitations = Table(
    "invitations",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("code", Text, nullable=False, unique=True),
    Column("group", Text, nullable=False),
    Column("expires_at", Text, nullable=False),
    Column("cap", Integer, nullable=False),
    Column("needs_approval", Boolean, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    Column("created_at", Text, nullable=False),
)

organisers = Table(
    "organisers",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("token_hash", LargeBinary, nullable=False, unique=True),
    Column("created_at", Text, nullable=False),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("by_organiser", Text, nullable=False),
    Column("by_entrant", Integer, ForeignKey("accounts.seq", ondelete="SET NULL")),
    Column("operation", Text, nullable=False),
    Column("tournament", Text, nullable=False),
    Column("entrant", Integer, ForeignKey("accounts.seq", ondelete="SET NULL")),
    Column("details", Text, nullable=False),
)

submissions = Table(
    "submissions",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("entrant", Text, ForeignKey("accounts.name"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("received_at", Text, nullable=False),
    Column("files", Integer, nullable=False),
    Column("archive_bytes", Integer, nullable=False),
    Column("built_bytes", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("expired", Boolean, nullable=False),
    Column("report", Text, nullable=False),
    Index("submissions_by_version", "entrant", "version", unique=True),
    Index("submissions_by_state", "state", "entrant", "version", "digest"),
)

deadlines = Table(
    "deadlines",
    metadata,
    Column("entrant", Text, primary_key=True),
    Column("time", Text, nullable=False),
)
