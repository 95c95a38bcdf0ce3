"""Histories that must not pass, beside some that must."""

import random

import pytest
from made_up import (
    GPU,
    TREND,
    counted,
    expect,
    failed,
    history,
    keep,
    nights,
    node_history,
    policy,
    run,
    scaled,
    slow,
    split,
    with_counters,
    zero,
)
from made_up import in_empty_folder as in_empty_folder
from support import hipgauge


def test_a_dead_gpu_of_a_node_withholds_a_pass():
    """`trend --check` gives no verdict on a node whose first GPU has failed everything for three nights."""
    node_history(8, lambda day, gpu: failed if gpu == 0 and day >= 5 else keep)
    expect({3}, *TREND)


def test_noise_that_a_nights_gpus_share_is_no_step():
    """Noise of 4% that a night's GPUs share is no step: with one GPU, the same nights pass."""
    noise = random.Random(0)
    factors = [{f"op/{i}": noise.gauss(1, 0.04) for i in range(10)} for _ in range(14)]
    node_history(14, lambda day, gpu: lambda row, p: scaled(row, factors[day].get(row["name"], 1)))
    expect({0}, *TREND)


def test_a_gpu_that_slows_is_named():
    node_history(10, lambda day, gpu: slow(1.5, "op/1") if gpu == 2 and day >= 6 else keep)
    expect({1}, *TREND, naming="gpu-2")


def test_a_gpu_that_was_always_slow_is_named():
    """A GPU that takes twice as long as its siblings on every night is named."""
    node_history(8, lambda day, gpu: slow(2) if gpu == 2 else keep)
    expect({1, 3}, *TREND, naming="gpu-2")


def test_a_gpu_that_vanishes_is_named_at_once():
    node_history(8, lambda day, gpu: keep)
    for gpu in range(3):
        place = {
            "host_name": "n1",
            "gpu_count": "3",
            "gpu_uuid": f"GPU-{gpu}",
            "date": f"2026-01-09T00:0{gpu}:00+00:00",
        }
        run(f"last/gpu-{gpu}", 8, keep, GPU | place, processes=3)
    history("last")
    expect({1, 3}, *TREND, naming="gpu-3")


def test_gpus_are_told_apart_whatever_their_folders_are_called():
    """Runs of `--device N` in folders such as night-3-dev0, or exported and added again, are GPUs too."""
    for day in range(8):
        for gpu in range(4):
            place = {
                "host_name": "n1",
                "gpu_count": "4",
                "gpu_index": str(gpu),
                "gpu_uuid": f"GPU-{gpu}",
                "date": f"2026-01-{1 + day:02}T00:0{gpu}:00+00:00",
            }
            history(
                run(
                    f"night-{day}-dev{gpu}",
                    day,
                    failed if gpu == 0 and day >= 5 else keep,
                    GPU | place,
                    processes=3,
                )
            )
    expect({3}, *TREND)


def test_a_job_may_begin_to_measure_all_devices():
    """Three single runs, then eight nights of --all-devices."""
    history(
        *(run(f"single-{d}", d, context=GPU | {"date": f"2025-12-0{d + 1}T00:00:00+00:00"}) for d in range(3))
    )
    node_history(8, lambda day, gpu: keep)
    expect({0}, *TREND)


def test_a_step_shows_across_the_change_to_all_devices():
    """Eight single nights, then six of --all-devices at twice the time."""
    place = {"host_name": "n1", "gpu_count": "2", "gpu_uuid": "GPU-0"}
    history(
        *(
            run(f"single-{d}", d, context=GPU | place | {"date": f"2025-12-0{d + 1}T00:00:00+00:00"})
            for d in range(8)
        )
    )
    node_history(6, lambda day, gpu: slow(2, "op/1"), gpus=2)
    expect({1, 3}, *TREND)


def test_a_run_from_a_wrong_clock_hides_no_later_night():
    """One run from a wrong clock does not stand for all the later nights, which failed."""
    history(*nights(range(10)))
    hipgauge(
        "history", "add", run("odd", 10, context=GPU | {"date": "2099-01-01T00:00:00+00:00"}), "--db", "h.db"
    )
    history(*nights(range(11, 15), edit=failed))
    expect({3}, *TREND)


def test_too_few_runs_do_not_pass():
    """Of five runs, the last three are five times slower."""
    history(*nights(range(2)), *nights(range(2, 5), edit=slow(5)))
    expect({1, 3}, *TREND)


def test_two_far_slower_nights_do_not_pass():
    """Two nights in a benchmark at ten times the level do not pass, though a step needs three."""
    history(*nights(range(12)), *nights((12, 13), edit=slow(10, "op/1")))
    expect({1, 3}, *TREND, naming="op/1")


def test_nor_do_two_that_differ_from_each_other():
    history(*nights(range(12)), run("a", 12, slow(4, "op/1")), run("b", 13, slow(20, "op/1")))
    expect({1, 3}, *TREND, naming="op/1")


def test_one_night_at_ten_times_the_level_does_not_pass():
    history(*nights(range(12)), run("last", 12, slow(10, "op/1")))
    expect({1, 3}, *TREND, naming="op/1")


def test_two_nights_with_a_leak_do_not_pass():
    edit = with_counters(retained_bytes=0)
    history(*(run(f"n{d}", d, edit(retained_bytes=4096 * (d > 9))) for d in range(12)))
    expect({1, 3}, *TREND, naming="op/1")


def test_an_accepted_step_does_not_cover_a_later_jump():
    history(*nights(range(6)), *nights(range(6, 9), edit=slow(1.5, "op/1")))
    expect({0}, "history", "accept", 9, "--db", "h.db", "--reason", "meant")
    history(*nights((9, 10), edit=slow(15, "op/1")))
    expect({1, 3}, *TREND, naming="op/1")


def test_a_huge_jump_shows_in_a_benchmark_with_few_runs():
    """One that came four nights ago, and is ten times slower in the last two."""

    def edit(day):
        return (
            lambda row, p: row
            if row["name"] != "op/1"
            else None
            if day < 8
            else scaled(row, 10 if day > 9 else 1)
        )

    history(*(run(f"n{d}", d, edit(d)) for d in range(12)))
    expect({1, 3}, *TREND, naming="op/1")


def test_a_latest_run_with_nothing_to_compare_does_not_pass():
    history(*nights(range(9)), run("x", 9, lambda row, p: row | {"name": row["name"].replace("op/", "new/")}))
    expect({3}, *TREND)


def test_counts_of_zero_do_not_pass():
    history(*(counted(f"n{d}", d, zero if d > 6 else lambda row: row) for d in range(8)))
    expect({1, 3}, *TREND)


def test_libcs_instructions_may_change_with_the_processor():
    intel, amd = (GPU | {"cpu_name": name, "libc_version": "2.39"} for name in ("Intel", "AMD"))
    history(*(split(f"n{d}", d, 3000, 500 + 715 * (d > 5), amd if d > 5 else intel) for d in range(10)))
    expect({0}, *TREND)


def test_a_night_on_another_processor_closes_no_step():
    """An open step in libc's instructions is not closed by one night on another processor."""
    intel, amd = (GPU | {"cpu_name": name, "libc_version": "2.39"} for name in ("Intel", "AMD"))
    history(*(split(f"n{d}", d, 3000, 500 + 2000 * (d > 5), amd if d == 10 else intel) for d in range(11)))
    expect({1, 3}, *TREND)


def test_a_slow_last_night_passes_if_it_is_modest_or_the_history_has_had_its_like():
    history(*nights(range(5)), run("spike", 5, slow(10, "op/1")), *nights(range(6, 12)))
    history(run("last", 12, lambda row, p: slow(2, "op/2")(slow(10, "op/1")(row, p), p)))
    expect({0}, *TREND)


def test_jobs_that_get_whichever_gpu_is_free_are_one_timeline():
    pick = random.Random(0)
    for job in range(16):
        place = {"host_name": "n1", "gpu_uuid": f"GPU-{pick.randrange(8)}"}
        history(run(f"job-{job}", job // 2, context=GPU | place, processes=3))
    expect({0}, *TREND, naming="in 16 runs")


@pytest.mark.parametrize(
    ("pattern", "limit", "code"), [("op/1", "10 ns", 1), ("op/1", "1 ms", 0), ("po/1", "1 ms", 3)]
)
def test_the_latest_run_is_held_to_budgets(pattern, limit, code):
    history(*nights(range(6)))
    result = expect({code}, *TREND, *policy(f'[[budget]]\nmatch = "{pattern}"\nat_most = "{limit}"\n'))
    assert result.out.startswith(("PASS", "REGRESSION: op/1", "", "INCOMPLETE")[code])
