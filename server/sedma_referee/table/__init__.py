"""One match as the referee keeps it: turns, clocks, faults and the record. Time is an argument."""

from .faults import Fault, FaultKind
from .table import Table

__all__ = ["Fault", "FaultKind", "Table"]
