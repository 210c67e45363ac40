"""Walks a bot through the protocol."""

from .report import Outcome, Report, Step, ThinkTimes
from .steps import check_bot, log_file

__all__ = ["Outcome", "Report", "Step", "ThinkTimes", "check_bot", "log_file"]
