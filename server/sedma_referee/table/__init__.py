"""One match as the referee keeps it: turns, clocks, faults and the record. Time is an argument."""

from .faults import Fault, FaultKind
from .table import RECORD_FORMAT, Table

__all__ = ["RECORD_FORMAT", "Fault", "FaultKind", "Table"]
