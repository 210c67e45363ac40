"""What each role may do and see. The API and the web view are two faces on this."""

from .access import ADMIN, PUBLIC, Access, Caller, Role
from .dispatcher import Desk
from .results import Reader

__all__ = ["ADMIN", "PUBLIC", "Access", "Caller", "Desk", "Reader", "Role"]
