"""The fake benchmark executable, set up for one test."""

import json
import shlex
import subprocess
import sys

from support import FIXTURES


class FakeBench:
    def __init__(self, folder, monkeypatch):
        self.state = folder / "fake"
        self.state.mkdir()
        self.path = self.state / "bench"
        command = shlex.join([sys.executable, "-S", str(FIXTURES / "bench" / "fake_bench.py")])
        self.path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        self.path.chmod(0o755)
        monkeypatch.setenv("FAKE_STATE", str(self.state))

    def starts(self):
        """The arguments of each start that measured."""
        count = len(list(self.state.glob("start-*")))
        return [json.loads((self.state / f"start-{n}").read_text()) for n in range(count)]


def hipgauge_process(*argv):
    """Run the command line in a process of its own, so that it can be sent a signal."""
    command = [sys.executable, "-m", "hipgauge", *map(str, argv)]
    return subprocess.run(command, capture_output=True, text=True, timeout=50, check=False)
