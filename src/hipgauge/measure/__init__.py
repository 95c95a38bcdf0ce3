"""Measuring: find the executable, start it in fresh processes, and store what they write as a run."""
