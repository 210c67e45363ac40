"""Entrants' groups and approval, invitations, co-organisers and the audit log."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("accounts", sa.Column("group", sa.Text, nullable=False, server_default=""))
    op.add_column("accounts", sa.Column("waiting", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("accounts", sa.Column("invitation", sa.Integer))
    query = op.get_bind().exec_driver_sql
    readable = "SELECT seq, details FROM accounts WHERE json_valid(details) AND details LIKE '{%'"
    for seq, details in query(readable).all():
        for column, value in json.loads(details).items():
            if column.casefold() == "group":
                group = " ".join(str(value).split())
                query('UPDATE accounts SET "group" = ? WHERE seq = ?', (group, seq))

    op.create_table(
        "invitations",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("code", sa.Text, nullable=False, unique=True),
        sa.Column("group", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Text, nullable=False),
        sa.Column("cap", sa.Integer, nullable=False),
        sa.Column("needs_approval", sa.Boolean, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
    )
    op.create_table(
        "organisers",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("token_hash", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("created_at", sa.Text, nullable=False),
    )
    op.create_table(
        "audit_log",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("by_organiser", sa.Text, nullable=False),
        sa.Column("by_entrant", sa.Integer, sa.ForeignKey("accounts.seq", ondelete="SET NULL")),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("tournament", sa.Text, nullable=False),
        sa.Column("entrant", sa.Integer, sa.ForeignKey("accounts.seq", ondelete="SET NULL")),
        sa.Column("details", sa.Text, nullable=False),
    )
