"""A ReFrame check: every GPU of a node must be as good as its kind. It reports each GPU's times.

reframe -c hipgauge_health.py -r -S baseline=/path/to/baselines

It is tested with ReFrame 4.10, on the simulated runtime.
"""

import json
import shlex
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, sanity_function, variable


@rfm.simple_test
class HipgaugeHealth(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    executable = "hipgauge"
    exclusive_access = True

    #: Without one, hipgauge uses the baseline that it comes with.
    baseline = variable(str, value="")
    #: More options of `hipgauge run`, such as `--bench EXE`.
    options = variable(str, value="")

    @run_before("run")
    def choose_options(self):
        self.executable_opts = ["run", "--suite=health", "--all-devices", "--check", "--output=health.json"]
        self.executable_opts += [shlex.quote(f"--baseline={self.baseline}")] if self.baseline else []
        self.executable_opts += [self.options]

    @sanity_function
    def is_healthy(self):
        said = Path(self.stagedir, self.job.stdout).read_text() or "hipgauge gave no verdict"
        return sn.assert_true(said.startswith("HEALTHY"), said.strip().replace("{", "{{").replace("}", "}}"))

    @run_before("performance")
    def report_times(self):
        if not self.is_dry_run():
            rows = json.loads(Path(self.stagedir, "health.json").read_text())["benchmarks"]
            self.perf_variables = {
                # To ReFrame, a colon in a name marks a scope.
                f"{row['gpu']}/{row['name']}".replace(":", "_"): sn.make_performance_function(
                    sn.defer(row["value"]), "ns"
                )
                for row in rows
                if row["value"] is not None
            }
