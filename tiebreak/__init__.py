"""A client for a Tiebreak server. It imports no Django."""

from tiebreak.client import Client, Report
from tiebreak.connection import TiebreakError

__all__ = ["Client", "Report", "TiebreakError"]
