"""What holds for any input."""

import contextlib
import gzip
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from results import aggregate, failed, repeated, row, text, times

from hipgauge.errors import InputError
from hipgauge.read import load_run
from hipgauge.read.names import identity
from hipgauge.render import FORMATS, render
from hipgauge.reports.show import overview

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

names = st.text(min_size=1, max_size=20).map(identity).filter(bool)
suites = st.dictionaries(
    names, st.lists(st.floats(1e-3, 1e12), min_size=1, max_size=4), min_size=1, max_size=5
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)

ROWS = [*repeated("a/bytes:8", 1.5, 2.5, p50=1), aggregate("a/bytes:8", "mean", 2), failed('b "]}µ')]
ROWS += [row("a/bytes:64", 3e-3, "ms", bytes_per_second=4.0), row("a/bytes:512", 9)]
SAMPLE = text(
    ROWS,
    {"gpu_arch": "sim", "load_avg": [1, -2e-9, None, False, math.nan]},
    hipgauge={"format": 1, "left_out": ["c"]},
)
CSV = 'name,iterations,real_time,cpu_time,time_unit,label\n"a",9,1.5,2,ns,\n"a_mean",9,3,4,us,"x"\n'
FIELDS = sorted({key for r in ROWS for key in r} | {"revision", "gate_p99", "skipped", "aggregate_unit"})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("properties") / "result.json"

    def load(data):
        path.write_bytes(data)
        return load_run(path)

    return load


def shown_or_refused(read, data):
    with contextlib.suppress(InputError):
        report = overview(read(data))
        may_be_empty = {"hostlist"} if report.records else {"hostlist", "csv"}
        assert all(render(report, name).encode() for name in set(FORMATS) - may_be_empty)


@seeded
@given(suites, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from([bytes, gzip.compress]))
def test_what_was_written_is_read(read, suite, encoding, pack):
    rows = [r for name, values in suite.items() for r in repeated(f"{name}/manual_time", *values)]
    document = json.dumps({"benchmarks": rows}, ensure_ascii=False)
    assert times(read(pack(document.encode(encoding)))) == suite


def test_a_file_cut_anywhere_is_never_whole_and_never_wrong(read):
    whole = times(read(SAMPLE.encode()))
    for length in range(1, len(SAMPLE.rstrip())):
        run = read(SAMPLE[:length].encode())
        assert run.shortfalls, length
        assert all(values == whole[name] for name, values in times(run).items()), length


@seeded
@given(st.sampled_from([SAMPLE, CSV]), st.floats(0, 1), st.integers(0, 12), st.binary(max_size=6))
def test_damaged_bytes_are_shown_or_refused(read, sample, where, length, patch):
    data, start = sample.encode(), int(where * len(sample))
    shown_or_refused(read, data[:start] + patch + data[start + length :])


@seeded
@given(
    st.integers(0, len(ROWS) - 1), st.dictionaries(st.sampled_from(FIELDS), anything, min_size=1, max_size=3)
)
def test_rows_with_any_values_are_shown_or_refused(read, index, fields):
    shown_or_refused(read, text([r | fields if i == index else r for i, r in enumerate(ROWS)]).encode())


@seeded
@given(st.sampled_from(["context", "benchmarks", "hipgauge"]), anything)
def test_sections_of_any_shape_are_shown_or_refused(read, section, value):
    shown_or_refused(read, json.dumps(json.loads(SAMPLE) | {section: value}).encode())
