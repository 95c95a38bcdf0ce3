"""A run becomes one figure for each benchmark and metric, and is whole or not."""
