"""Seeded fleets with known truth: how often `fleet` names a healthy GPU, and misses a slow one."""

import numpy as np

from hipgauge.policy.rules import DEFAULT_FALSE_ALARM_RATE
from hipgauge.stats.outliers import deviations

FLEETS, ROWS, SLOW_ROWS = 300, 300, 10
SLOWDOWNS = (1.2, 1.5)

rng = np.random.default_rng(0)


def named(gpus: int, tail_dof: float, slowdown: float, slow_gpus: int = 1) -> list[bool]:
    """Benchmarks spread by 1% to 10% between GPUs, half of that variance within a run. The first are slow."""
    spread = np.geomspace(0.01, 0.1, ROWS)
    table = spread * rng.standard_t(tail_dof, (gpus, ROWS)) * np.sqrt(1 - 2 / tail_dof)
    table[:slow_gpus, rng.choice(ROWS, SLOW_ROWS, replace=False)] += np.log(slowdown)
    errors = spread * np.sqrt(rng.chisquare(5, table.shape) / 5 / 2)
    ranks = deviations(table, errors, DEFAULT_FALSE_ALARM_RATE)
    return [
        ranks.beyond_doubt(row[row > 3].tolist())
        for row in ranks.scores * (table - ranks.usual > np.log(1.05))
    ]


def main() -> None:
    caught = " | ".join(f"{slowdown - 1:+.0%} caught" for slowdown in SLOWDOWNS)
    print(
        f"| GPUs | False alarms, normal | t(5) | {caught} | Half at +50% |\n|{'---|' * (4 + len(SLOWDOWNS))}"
    )
    for gpus in (2, 3, 4, 8, 32, 256):
        shares = [np.mean([any(named(gpus, dof, 1.0)) for _ in range(FLEETS)]) for dof in (1e6, 5)]
        shares += [np.mean([named(gpus, 1e6, slowdown)[0] for _ in range(FLEETS)]) for slowdown in SLOWDOWNS]
        shares += [np.mean([all(named(gpus, 1e6, 1.5, gpus // 2)[: gpus // 2]) for _ in range(FLEETS)])]
        print(f"| {gpus} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main()
