"""The kinds of host in a history. CI may land on any of several, and each has a level of its own."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.stats.arrays import Floats

_PROCESSOR = ("cpu_name", "cpu_family", "cpu_model", "num_cpus", "caches")
_MOST_KINDS = 12


def host_kinds(contexts: Sequence[Context]) -> Floats:
    """Runs by kinds, with 1 where a run had that kind. The commonest kind has no column.

    Hosts that replace all others just as the GPU software changes are no new kind: it would hide that change.
    """
    kinds = _processors(contexts)
    for run in range(1, len(kinds)):
        is_upgrade = kinds[run] != kinds[run - 1] and fingerprint.gpu_software_differs(
            *contexts[run - 1 : run + 1]
        )
        if is_upgrade and set(kinds[:run]).isdisjoint(kinds[run:]):
            kinds = [kinds[run - 1] if kind == kinds[run] else kind for kind in kinds]
    # A kind with one run is no more than an outlier.
    others = [kind for kind, runs in Counter(kinds).most_common(_MOST_KINDS)[1:] if runs > 1]
    return np.array([[kind == other for other in others] for kind in kinds], dtype=float)


def _processors(contexts: Sequence[Context]) -> list[tuple[str, ...]]:
    """A field that a run did not record is taken to be as in the run before, or else as first recorded."""
    known = {key: next((one[key] for one in contexts if key in one), "") for key in _PROCESSOR}
    found = []
    for context in contexts:
        known |= {key: context[key] for key in _PROCESSOR if key in context}
        # Of the caches, only their sizes: how many share one follows the job's CPU set.
        found.append(
            (*(known[key] for key in _PROCESSOR[:-1]), *re.findall(r'"size": *(\d+)', known["caches"]))
        )
    return found
