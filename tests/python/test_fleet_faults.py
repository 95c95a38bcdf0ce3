"""Fleets that must not pass, beside some that must."""

import pytest
from made_up import GPU, counted, expect, fleet, keep, nodes, policy, run, skip, slow, split, zero
from made_up import in_empty_folder as in_empty_folder
from support import hipgauge


def test_sound_nodes_pass():
    expect({0}, "fleet", nodes("f"))


def test_a_node_that_lost_a_gpu_is_named():
    """`fleet` names the node that lists three GPUs where all the others list four."""
    for node in range(6):
        for gpu in range(count := 3 if node == 2 else 4):
            place = {"gpu_uuid": f"GPU-{node}-{gpu}", "host_name": f"n{node}", "gpu_count": str(count)}
            run(f"fleet/n{node}/gpu-{gpu}", 0, context=GPU | place, processes=3)
    expect({1, 3}, "fleet", "fleet", naming="n2")


def test_two_of_five_nodes_that_lost_a_gpu_are_named():
    for n in range(5):
        for g in range(count := 3 if n < 2 else 4):
            run(
                f"f/n{n}/gpu-{g}",
                0,
                context=GPU | {"gpu_uuid": f"G{n}{g}", "host_name": f"n{n}", "gpu_count": str(count)},
                processes=3,
            )
    expect({1, 3}, "fleet", "f", naming="n1")


def test_a_lost_gpu_shows_with_one_run_for_each_node():
    for n in range(6):
        run(
            f"f/n{n}",
            0,
            context=GPU | {"gpu_uuid": f"G{n}", "host_name": f"n{n}", "gpu_count": "3" if n == 2 else "4"},
        )
    expect({1, 3}, "fleet", "f", naming="n2")


def test_a_fleet_that_is_nearly_all_slow_does_not_pass():
    """29 GPUs that take 2.5 times as long as the other three do not pass."""
    expect({1, 3}, "fleet", fleet("fleet", [slow(2.5)] * 29 + [keep] * 3))


def test_one_sound_gpu_shows_that_all_others_are_slow():
    expect({1, 3}, "fleet", fleet("f", [slow(2.5)] * 11 + [keep]))


def test_a_fleet_that_is_mostly_half_again_as_slow_does_not_pass():
    expect({1, 3}, "fleet", fleet("f", [slow(1.5)] * 17 + [keep] * 3))


def test_a_fleet_that_is_mostly_throttled_does_not_pass():
    for n in range(8):
        run(
            f"f/n{n}",
            0,
            context=GPU
            | {
                "gpu_uuid": f"G{n}",
                "host_name": f"n{n}",
                "health.throttle_reasons": "hw_thermal_slowdown" if n < 6 else "none",
            },
        )
    expect({1, 3}, "fleet", "f")


def test_a_benchmark_that_most_gpus_skip_is_missed():
    expect({1, 3}, "fleet", fleet("f", [skip] * 5 + [keep] * 3))


def test_a_lost_count_is_named():
    """A GPU on which a benchmark has passed the cap on steps, where its peers count 1000, does not pass."""

    def lost(row):
        bare = {key: row[key] for key in ("name", "real_time", "time_unit")}
        return bare | {"label": "not counted: over 300000 steps"} if row["name"] == "op/1" else row

    for node in range(8):
        place = {"gpu_uuid": f"GPU-{node}", "host_name": f"n{node}"}
        counted(f"fleet/n{node}", 0, lost if node == 3 else lambda row: row, GPU | place)
    expect({1, 3}, "fleet", "fleet", naming="n3")


def test_counts_of_zero_are_named():
    for n in range(8):
        counted(
            f"f/n{n}",
            0,
            zero if n == 3 else lambda row: row,
            GPU | {"gpu_uuid": f"GPU-{n}", "host_name": f"n{n}"},
        )
    expect({1, 3}, "fleet", "f", naming="n3")


def test_libcs_instructions_may_differ_between_processors():
    for n in range(8):
        split(
            f"f/n{n}",
            0,
            3000,
            500 + 715 * (n > 5),
            GPU | {"cpu_name": "AMD" if n > 5 else "Intel", "gpu_uuid": f"G{n}", "host_name": f"n{n}"},
        )
    expect({0}, "fleet", "f")


def test_hosts_that_differ_only_in_their_domain_stay_apart():
    for n, host in enumerate(["n1.east", "n1.west", "n2.east", "n2.west", "n3.east", "n3.west"]):
        run(f"f/{host}", 0, slow(2) if n == 1 else keep, GPU | {"gpu_uuid": f"G{n}", "host_name": host})
    listed = hipgauge("fleet", "f", "--format", "hostlist").out.strip()
    assert listed == "n1.west", listed


def test_an_upgrade_after_which_gpus_throttle_gets_no_go():
    for side, day in (("old", 0), ("new", 5)):
        fleet(
            side,
            [keep] * 6,
            day,
            GPU
            | {"driver_version": side, "health.throttle_reasons": "hw_thermal_slowdown" if day else "none"},
        )
    expect({1, 3}, "fleet", "--before", "old", "--after", "new")


def test_swapped_folders_get_no_go():
    """An upgrade that doubled a time gets no go when its two folders are swapped, as their dates show."""
    fleet("old", [keep] * 8, 0, GPU | {"driver_version": "1"})
    fleet("new", [slow(2, "op/1")] * 8, 5, GPU | {"driver_version": "2"})
    expect({1, 2, 3}, "fleet", "--before", "new", "--after", "old")


def test_nodes_of_two_sizes_pass():
    for node, gpus in enumerate([4, 4, 4, 8, 8, 8, 8]):
        run(
            f"f/n{node}",
            0,
            context=GPU | {"gpu_uuid": f"G{node}", "host_name": f"n{node}", "gpu_count": str(gpus)},
        )
    expect({0}, "fleet", "f")


@pytest.mark.parametrize("words", [["new"], ["--before", "old", "--after", "new"]])
@pytest.mark.parametrize(
    ("pattern", "limit", "code"),
    [("op/2", "10 ns", 1), ("op/*", "1 ms", 0), ("po/2", "1 ms", 3), ("op/1", "1 ms", 3)],
    ids=["broken", "kept by all that ran", "mistyped", "skipped"],
)
def test_each_gpu_is_held_to_budgets(words, pattern, limit, code):
    for side, day in (("old", 0), ("new", 5)):
        fleet(side, [skip] * 4, day, GPU | {"driver_version": side})
    expect({code}, "fleet", *words, *policy(f'[[budget]]\nmatch = "{pattern}"\nat_most = "{limit}"\n'))
