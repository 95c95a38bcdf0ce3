"""Comparing runs with each other: `diff` for stored ones, `ab` for set-ups measured in turns."""
