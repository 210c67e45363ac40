"""A ladder's sums, uploads and rating history, and the stem of each tournament's id."""

import re

import sqlalchemy as sa
from alembic import op

from sedma_referee.text import slug

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("tournaments", sa.Column("stem", sa.Text, nullable=False, server_default=""))
    op.create_index("tournaments_by_stem", "tournaments", ["stem"])
    query = op.get_bind().exec_driver_sql
    named = "SELECT seq, id, name FROM tournaments WHERE kind NOT IN ('match', 'practice')"
    for seq, id_, name in query(named).all():
        if re.fullmatch(rf"{(stem := slug(str(name), 'event'))}(-\d+)?", str(id_)):
            query("UPDATE tournaments SET stem = ? WHERE seq = ?", (stem, seq))

    op.add_column("pairings", sa.Column("digests", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("pairings", sa.Column("meeting", sa.Integer))
    op.create_index("pairings_by_meeting", "pairings", ["tournament", "meeting"])
    op.create_table(
        "meetings",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("opponents", sa.Text, nullable=False),
        sa.Column("tally", sa.Text, nullable=False),
        sa.Column("think", sa.Text, nullable=False),
        sa.Column("pairings", sa.Integer, nullable=False),
        sa.Column("last_round", sa.Integer, nullable=False),
    )
    op.create_index("meetings_by_revision", "meetings", ["tournament", "revision"])
    op.create_index("meetings_by_opponents", "meetings", ["tournament", "opponents"], unique=True)
    op.create_table(
        "ladder_uploads",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("entrant", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
    )
    op.create_index("ladder_uploads_by_revision", "ladder_uploads", ["tournament", "revision"])
    op.create_table(
        "rating_points",
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), primary_key=True),
        sa.Column("round", sa.Integer, primary_key=True),
        sa.Column("matches", sa.Integer, nullable=False),
        sa.Column("ratings", sa.Text, nullable=False),
    )
