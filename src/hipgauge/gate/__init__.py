"""The gate: a run set against a baseline."""
