"""Other people's files, where they are at hand."""

import pytest
from support import hipgauge, shared

from hipgauge.model import Status
from hipgauge.read import load_run

# Benchmarks, failed ones among them, and the exit code of `show`.
READ = {
    "cuda_commscope2018_old_aggregates.json": (26, 0, 0),
    "cuda_t4_raw_newline_in_error.json": (220, 220, 3),
    "cuda_v100_errors.json": (20, 9, 3),
    "cxxgraph_all.csv": (269, 0, 0),
    "cxxgraph_bigo_after.json": (19, 0, 0),
    "cxxgraph_bigo_before.json": (19, 0, 0),
    "dtoa_custom_context.json": (234, 0, 0),
    "ecs_windows_path.json": (19, 0, 0),
    "gbench_test1_run1.json": (14, 0, 0),
    "gbench_test1_run2.json": (14, 0, 0),
    "gbench_test2_run.json": (10, 0, 0),
    "gbench_test3_run0.json": (4, 0, 0),
    "gbench_test3_run1.json": (4, 0, 0),
    "gbench_test5_run0.json": (1, 0, 0),
    "gbench_test5_run1.json": (1, 0, 0),
    "hip_frontier_d2h_pinned_nodeA.json": (23, 0, 0),
    "hip_frontier_d2h_pinned_nodeB.json": (23, 0, 0),
    "hip_frontier_header_only.json": (0, 0, 3),
    "hip_frontier_mapped_complete.json": (19, 0, 0),
    "hip_frontier_mapped_truncated.json": (7, 0, 3),
    "mlkem_aggregates_only_a.json": (9, 0, 0),
    "mlkem_aggregates_only_b.json": (9, 0, 0),
    "viewer_mixed_units.json": (154, 0, 0),
}
REFUSED = {
    "fftconv_console.txt": "line 10: this is console output",
    "hip_frontier_console.txt": "line 30: this is console output",
    "gbench_test4_run.json": "no row has a time",
    "gbench_test4_run0.json": "no row has a time",
    "gbench_test4_run1.json": "no row has a time",
}


@pytest.mark.parametrize("name", READ)
def test_read(name):
    path = shared("public-results") / name
    run = load_run(path)
    errors = sum(run.worst(benchmark).status is Status.ERROR for benchmark in run.benchmarks)
    shown = hipgauge("show", path)
    assert (len(run.benchmarks), errors, shown.code) == READ[name]
    assert max(map(len, (shown.out + shown.err).splitlines())) <= 80


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    result = hipgauge("show", shared("public-results") / name)
    assert result.code == 2 and f"{name}: {REFUSED[name]}" in result.err


def test_the_whole_part_of_a_cut_off_file_matches_its_complete_copy():
    folder = shared("public-results")
    part, whole = (
        load_run(folder / f"hip_frontier_mapped_{kind}.json") for kind in ("truncated", "complete")
    )
    assert part.benchmarks == {name: whole.benchmarks[name] for name in list(whole.benchmarks)[:7]}
