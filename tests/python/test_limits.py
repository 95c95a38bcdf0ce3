"""Small files that would take gigabytes are refused, with their name and the limit."""

import gzip
import json

import pytest
from results import aggregate, repeated, row, times
from support import FIXTURES

from hipgauge.baseline import load_baseline
from hipgauge.errors import InputError
from hipgauge.policy import load_policy
from hipgauge.read import load_run


def results(rows, **more):
    return json.dumps({"benchmarks": rows, **more})


def baseline(**changes):
    sample = json.loads((FIXTURES / "formats" / "baseline-v1.json").read_text())
    return json.dumps(sample | {"runs": sample["runs"][:1] * 1000} | changes)


def keys(count, value=1):
    return dict.fromkeys(map(str, range(count)), value)


@pytest.mark.parametrize(
    ("load", "make", "limit"),
    [
        (load_run, lambda: " " * (129 << 20), "128 MiB"),
        (load_run, lambda: '{"benchmarks": [' + "{}," * 600_000 + "{}]}", "500,000 objects"),
        (load_run, lambda: '{"benchmarks": [' + "[]," * 600_000, "500,000 objects"),
        (load_run, lambda: '{"a": [' + "1," * 4_100_000 + "1]}", "4,000,000 values"),
        (load_run, lambda: "\n" * 9_000_000, "8,000,000 lines"),
        (load_run, lambda: "name,real_time\r" + "a,1\r" * 600_000, "500,000 lines"),
        (load_run, lambda: "name;real_time\n" + ";" * 4_100_000, "4,000,000 values"),
        (load_run, lambda: results([{"name": n, "real_time": 1} for n in keys(50_001)]), "50,000 benchmarks"),
        (load_run, lambda: results([row("a", 1) | keys(1000)]), "1,000 different fields"),
        (load_run, lambda: results([row("a", 1) | keys(900), *[row("a", 1)] * 5000]), "4,000,000 values"),
        (load_run, lambda: results([row("a" * 5000, 1)]), "4,096 characters"),
        (load_run, lambda: results([row("a", 1, skipped=True, skip_message="x" * 10**6)]), "100,000 char"),
        (load_run, lambda: results([row("a", 1)], context=keys(1001)), "1,000 fields"),
        (load_baseline, lambda: baseline(context=keys(1001, "")), "1,000 fields"),
        (load_baseline, lambda: baseline(benchmarks=keys(50_001)), "50,000 benchmarks"),
        (
            load_baseline,
            lambda: baseline(benchmarks={"a": {"revision": 1, "metrics": keys(1501)}}),
            "1,500,000",
        ),
        (load_policy, lambda: "a" + ".a" * 30_000 + " = 1", "16 parts"),
        (load_policy, lambda: "[a" + """ . "b.\\"" . 'c'""" * 5000 + "]", "16 parts"),
        (load_policy, lambda: "#\n" * 600_000, "1 MiB"),
    ],
)
def test_a_refusal_names_the_file_and_the_limit(tmp_path, load, make, limit):
    (path := tmp_path / "small").write_bytes(gzip.compress(make().encode(), compresslevel=1))
    with pytest.raises(InputError, match=f"small: .*the limit of {limit}"):
        load(path)


def test_a_suite_of_3000_benchmarks_is_within_them(tmp_path):
    rows = [
        one
        for name in keys(3000)
        for one in (*repeated(name, *range(1, 11), p50=1, p99=2), aggregate(name, "mean", 5))
    ]
    (path := tmp_path / "large.json").write_text(json.dumps({"benchmarks": rows}, indent=2))
    assert times(load_run(path)) == keys(3000, list(range(1, 11)))
