"""What each role may do and see. The API and the web view are two faces on this."""

from .access import ADMIN, PUBLIC, Access, Caller, Role
from .dispatcher import Dispatcher
from .results import ResultOperations

__all__ = ["ADMIN", "PUBLIC", "Access", "Caller", "Dispatcher", "ResultOperations", "Role"]
