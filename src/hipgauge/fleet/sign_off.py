"""Whether an upgrade can go ahead. A sick node or two are named, and do not decide."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from hipgauge.fleet.nodes import Problem
from hipgauge.fleet.pairing import RunPair
from hipgauge.fleet.upgrade import Upgrade, judge_upgrade
from hipgauge.judge.options import Options
from hipgauge.reasons import Reason
from hipgauge.verdict import Verdict

_FEWEST_TO_OUTVOTE = 3
_SICK_SHARE = 0.1
"""If more of the nodes than this, and more than one, fared badly, the upgrade gets the blame."""


class Decision(StrEnum):
    GO = "go"
    NO_GO = "no-go"
    CANNOT_TELL = "cannot tell"


def judge_without_sick_nodes(device: str, pairs: Sequence[RunPair], options: Options) -> Upgrade:
    """The fleet's results rest on the other nodes, so that a sick one neither makes nor hides a change."""
    everything, by_host = (
        judge_upgrade(device, pairs, options),
        len({p.after.host for p in pairs}) >= _FEWEST_TO_OUTVOTE,
    )
    unit = {pair.after.path: (by_host and pair.after.host) or pair.after.path for pair in pairs}
    sick, units = (
        {unit[change.node.path] for change in everything.nodes if change.slow},
        len({*unit.values()}),
    )
    if units < _FEWEST_TO_OUTVOTE or not 0 < len(sick) <= max(1, _SICK_SHARE * units):
        return everything
    sound = judge_upgrade(device, [pair for pair in pairs if unit[pair.after.path] not in sick], options)
    return replace(everything, results=sound.results, set_aside={path for path in unit if unit[path] in sick})


def sign_off(upgrades: Sequence[Upgrade], problems: Sequence[Problem], doubts: Sequence[Reason]) -> Decision:
    set_aside = {path for upgrade in upgrades for path in upgrade.set_aside}
    harmed = [
        upgrade
        for upgrade in upgrades
        if any(change.slow and change.node.path not in set_aside for change in upgrade.nodes)
    ]
    if any(one.verdict is Verdict.REGRESSED for upgrade in upgrades for one in upgrade.results) or any(
        len(upgrade.pairs) >= _FEWEST_TO_OUTVOTE for upgrade in harmed
    ):
        return Decision.NO_GO
    unsure = harmed or doubts or any(problem.path not in set_aside for problem in problems)
    return Decision.CANNOT_TELL if unsure else Decision.GO
