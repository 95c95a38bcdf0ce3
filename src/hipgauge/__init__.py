"""Measures what the HIP runtime costs on a GPU, and says whether that changed.

`check`, `diff`, `trend`, `fleet` and `load_run` are the Python API. Each is imported when first asked for, so
that the command starts quickly, and can say so if a dependency is missing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["check", "diff", "fleet", "load_run", "trend"]

if TYPE_CHECKING:
    from hipgauge.api.check import check
    from hipgauge.api.diff import diff
    from hipgauge.api.fleet import fleet
    from hipgauge.api.trend import trend
    from hipgauge.read import load_run
else:
    # Two functions share their names with packages, whose first import would bind those names here.
    from hipgauge import fleet, trend

    del fleet, trend

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'hipgauge' has no attribute {name!r}")
        return getattr(import_module("hipgauge.read" if name == "load_run" else f"hipgauge.api.{name}"), name)
