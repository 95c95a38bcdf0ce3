"""What the Python tests share."""

import io
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from hipgauge.cli import main
from hipgauge.commands import Streams

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"


class Result(NamedTuple):
    code: int
    out: str
    err: str


def hipgauge(*argv):
    """Run the command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    code = main([str(word) for word in argv], Streams(out, err))
    return Result(code, out.getvalue(), err.getvalue())


def shared(name):
    """A folder of the optional data beside the checkout. Skips the test without it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"no ../shared/{name}")
    return path


def sim_bench():
    """The executable built on the simulated runtime."""
    path = Path(os.environ.get("HIPGAUGE_TEST_BENCH", ROOT / "build" / "sim" / "hipgauge-bench"))
    assert path.exists(), f"{path} is not built: run scripts/test.sh"
    return path


def compiled(source, path, *flags):
    """A shared library from C++ source, for a test to preload."""
    command = ["c++", "-shared", "-fPIC", *flags, "-x", "c++", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return path
