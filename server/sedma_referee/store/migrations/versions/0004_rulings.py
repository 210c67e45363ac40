"""Each tournament's log of rulings, and whether its pairings share their decks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name, kind, default in (("ruling_log", sa.JSON, "[]"), ("same_decks", sa.Boolean, "0")):
        op.add_column("tournaments", sa.Column(name, kind, nullable=False, server_default=default))
