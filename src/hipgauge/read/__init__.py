"""Turns result files into the model, or refuses them with the file, the place and the cause."""

from hipgauge.read.process import load_process
from hipgauge.read.run import MANIFEST, load_run, process_files

__all__ = ["MANIFEST", "load_process", "load_run", "process_files"]
