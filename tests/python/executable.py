"""Starting hipgauge-bench itself, on the simulated runtime's virtual clock."""

import json
import os
import platform
import subprocess

import pytest
from support import sim_bench


def start(*flags, **sim):
    """Keyword arguments become HIPGAUGE_SIM_* variables."""
    settings = {
        f"HIPGAUGE_SIM_{key.upper()}": str(value) for key, value in {"clock": "virtual", **sim}.items()
    }
    return subprocess.run(
        [sim_bench(), *flags],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def measure(*flags, **sim):
    """The finished process, and its rows by name, from one repetition and no sustained one."""
    process = start("--benchmark_format=json", "--benchmark_repetitions=1", "--no-sustain", *flags, **sim)
    return process, {row["name"]: row for row in json.loads(process.stdout)["benchmarks"]}


needs_counting = pytest.mark.skipif(platform.machine() != "x86_64", reason="counting needs x86-64")


def catalogue(*flags):
    return json.loads(start("--catalogue", *flags).stdout)


def failures(rows):
    return {name: row["error_message"] for name, row in rows.items() if row.get("error_occurred")}
