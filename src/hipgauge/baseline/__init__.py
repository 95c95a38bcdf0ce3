"""Baselines: what is expected of each benchmark on one kind of device, learned from runs."""

from hipgauge.baseline.find import NoBaselineError, conventional_path, find_baseline
from hipgauge.baseline.load import is_baseline_file, load_baseline
from hipgauge.baseline.model import Baseline

__all__ = [
    "Baseline",
    "NoBaselineError",
    "conventional_path",
    "find_baseline",
    "is_baseline_file",
    "load_baseline",
]
