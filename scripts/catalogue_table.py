#!/usr/bin/env python3
"""Rewrites the table in docs/catalogue.md from the executable's own descriptions.

scripts/catalogue_table.py build/sim/hipgauge-bench
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "catalogue.md"
MARK = "<!-- Below this line, scripts/catalogue_table.py writes. -->\n"


def pattern(names: list[str]) -> str:
    """One name that stands for all, with the alternatives of each part in braces."""
    columns = [list(dict.fromkeys(column)) for column in zip(*(n.split("/") for n in names), strict=True)]
    return "/".join(_alternatives(column) for column in columns)


def _alternatives(parts: list[str]) -> str:
    axes = {part.rpartition(":")[0] for part in parts}
    if len(parts) == 1:
        return parts[0]
    if len(axes) > 1 or axes == {""}:
        return "{" + ",".join(parts) + "}"
    axis, values = axes.pop(), [part.rpartition(":")[2] for part in parts]
    if len(values) > 5 and all(value.isdigit() for value in values):
        return f"{axis}:{{{min(map(int, values))}..{max(map(int, values))}}}"
    return f"{axis}:{{{','.join(values)}}}"


def _row(about: str, entries: list[dict[str, str]]) -> str:
    by_length: dict[int, list[str]] = defaultdict(list)
    for entry in entries:
        by_length[entry["name"].count("/")].append(entry["name"])
    names = "<br>".join(f"`{pattern(group)}`" for group in by_length.values())
    suites = [entry["suite"] for entry in entries]
    counts = f"{suites.count('quick')}, {len(suites) - suites.count('full')}, {len(suites)}"
    return f"| {names} | {about} | {counts} |"


def tables(bench: str | Path) -> str:
    families: dict[str, dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for entry in json.loads(subprocess.check_output([bench, "--catalogue", "--suite=full", "--managed"])):
        families[entry["name"].partition("/")[0]][entry["about"]].append(entry)
    lines = []
    for family, kinds in sorted(families.items()):
        lines += ["", f"### {family}", "", "| Names | What is timed | Rows |", "|---|---|---|"]
        lines += [_row(about, entries) for about, entries in kinds.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    PAGE.write_text(PAGE.read_text().partition(MARK)[0] + MARK + tables(sys.argv[1]))
