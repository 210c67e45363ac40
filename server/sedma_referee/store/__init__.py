"""The database. Each module has functions that take a connection from `Database`."""

from sqlalchemy import Connection

from .database import Database

__all__ = ["Connection", "Database"]
