#!/usr/bin/env python3
"""Runs hipgauge from a checkout. Any Python may start it, so it keeps to what Python 2.7 understands."""
# ruff: noqa: PTH118, PTH120, RUF005

import os
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
DEPENDENCIES = ("numpy", "scipy", "jinja2", "msgspec", "ijson", "filelock")
OLDEST = (3, 11)
BAD_USAGE = 2


def missing():
    # type: () -> list[str]
    """What this interpreter lacks."""
    if sys.version_info < OLDEST:
        return ["Python 3.11 or later"]
    from importlib.util import find_spec

    return [name for name in DEPENDENCIES if find_spec(name) is None]


def switch_to_venv():
    # type: () -> None
    """Start again in the checkout's environment. Returns if there is none that works, or this is it."""
    python = os.path.join(VENV, "bin", "python")
    # The variable ends the loop when a broken environment's Python does not know its own prefix.
    if os.environ.pop("HIPGAUGE_IN_VENV", None) or os.path.realpath(sys.prefix) == os.path.realpath(VENV):
        return
    try:
        os.execve(python, [python, __file__] + sys.argv[1:], dict(os.environ, HIPGAUGE_IN_VENV="1"))
    except OSError:
        return


def main():
    # type: () -> None
    switch_to_venv()
    lacking = missing()
    if lacking:
        python = "python3" if sys.version_info >= OLDEST else "python3.11"
        sys.stderr.write(
            "hipgauge needs {0}. Create the checkout's .venv:\n"
            '  {1} -m venv "{2}" && "{2}/bin/pip" install -e "{3}"\n'.format(
                ", ".join(lacking), python, VENV, ROOT
            )
        )
        sys.exit(BAD_USAGE)
    sys.path.insert(0, os.path.join(ROOT, "src"))
    from hipgauge.cli import entry_point

    entry_point()


if __name__ == "__main__":
    main()
