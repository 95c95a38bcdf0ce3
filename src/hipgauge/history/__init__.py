"""Runs kept in one SQLite file, with what the gate and people have said about them."""

from hipgauge.history.entry import Acceptance, Entry
from hipgauge.history.store import History, open_history, recent_runs

__all__ = ["Acceptance", "Entry", "History", "open_history", "recent_runs"]
