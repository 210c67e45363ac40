"""Walks a bot through the protocol, or asks it about positions."""

from .report import Report, Step, StepStatus, ThinkTimes
from .steps import check_bot, log_file

__all__ = ["Report", "Step", "StepStatus", "ThinkTimes", "check_bot", "log_file"]
