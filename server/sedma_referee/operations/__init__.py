"""What each role may do and see. The cli, rpc and web faces all call these operations."""

from .access import ADMIN, PUBLIC, Access, Caller, Role
from .dispatcher import Dispatcher
from .results import ResultOperations

__all__ = ["ADMIN", "PUBLIC", "Access", "Caller", "Dispatcher", "ResultOperations", "Role"]
