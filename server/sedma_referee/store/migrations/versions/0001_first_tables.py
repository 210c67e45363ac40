"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tournaments",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("secret", sa.LargeBinary, nullable=False),
        sa.Column("revealed", sa.Boolean, nullable=False),
        sa.Column("origin", sa.JSON, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("request_id", sa.Text, unique=True),
        sa.Column("disqualified", sa.JSON, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("rulings", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.Column("pace_s", sa.Float, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("started_at", sa.Text, nullable=False),
        sa.Column("ended_at", sa.Text, nullable=False),
    )
    op.create_table(
        "pairings",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("stage", sa.Integer, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("entrants", sa.JSON, nullable=False),
        sa.Column("matches", sa.Integer, nullable=False),
        sa.Column("tally", sa.Text, nullable=False),
        sa.Column("think", sa.JSON, nullable=False),
        sa.Column("dealing", sa.Integer, nullable=False),
        sa.Column("dealt", sa.Boolean, nullable=False),
        sa.Column("secret", sa.LargeBinary),
        sa.Column("void_reason", sa.Text, nullable=False),
        sa.Column("held", sa.Text, nullable=False),
    )
    op.create_index("pairings_by_revision", "pairings", ["tournament", "revision"])
    op.create_index("pairings_by_key", "pairings", ["tournament", "key"])
    op.create_table(
        "matches",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), nullable=False),
        sa.Column("pairing", sa.Integer, sa.ForeignKey("pairings.seq"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("leg", sa.Integer, nullable=False),
        sa.Column("offender", sa.Text),
        sa.Column("record", sa.LargeBinary, nullable=False),
    )
    op.create_index("matches_by_place", "matches", ["pairing", "number", "leg"], unique=True)
    op.create_index("matches_by_tournament", "matches", ["tournament"])
    op.create_index(
        "matches_by_offender",
        "matches",
        ["tournament", "offender"],
        sqlite_where=sa.text("offender IS NOT NULL"),
    )
    op.create_table(
        "accounts",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("token_hash", sa.LargeBinary, unique=True),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
    )
    op.create_table(
        "submissions",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("entrant", sa.Text, sa.ForeignKey("accounts.name"), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("received_at", sa.Text, nullable=False),
        sa.Column("files", sa.Integer, nullable=False),
        sa.Column("archive_bytes", sa.Integer, nullable=False),
        sa.Column("built_bytes", sa.Integer, nullable=False),
        sa.Column("repeats", sa.Integer, nullable=False),
        sa.Column("expired", sa.Boolean, nullable=False),
        sa.Column("report", sa.Text, nullable=False),
    )
    op.create_index("submissions_by_version", "submissions", ["entrant", "version"], unique=True)
    op.create_index(
        "submissions_by_state", "submissions", ["state", "entrant", "version", "digest"]
    )
    op.create_table(
        "deadlines",
        sa.Column("entrant", sa.Text, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
    )
