"""What is kept of a ladder's frozen versions."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "ladder_archives",
        sa.Column("tournament", sa.Integer, sa.ForeignKey("tournaments.seq"), primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("sums", sa.Text, nullable=False),
        sa.Column("prior", sa.LargeBinary, nullable=False),
    )
