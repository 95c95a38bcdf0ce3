"""The nodes to look at, as Slurm writes them: `login,n[03-04,07]`."""

import re
from collections import defaultdict

from hipgauge.errors import InputError
from hipgauge.render.report import Report

_HOST = re.compile(r"(?=\w)([\w.-]*?)(\d{0,18})", re.ASCII)


def render(report: Report) -> str:
    numbers = defaultdict(list)
    for host in set(report.hosts):
        # The list goes to a shell or to scontrol, where `n[1-99]` or `ALL` would drain other nodes.
        if not (parts := _HOST.fullmatch(host)) or host.upper() == "ALL":
            raise InputError(f"{host!r} cannot be a node's name in a host list: choose another format")
        numbers[parts[1], bool(parts[2])].append(parts[2])
    names = [stem + _ranges(digits) for (stem, _), digits in sorted(numbers.items())]
    return ",".join(names) + "\n" if names else ""


def _ranges(numbers: list[str]) -> str:
    spans: list[list[str]] = []
    for number in sorted(numbers, key=lambda digits: (len(digits), digits)):
        if spans and number == str(int(spans[-1][-1]) + 1).zfill(len(spans[-1][0])):
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    return numbers[0] if len(numbers) == 1 else f"[{','.join(map('-'.join, spans))}]"
