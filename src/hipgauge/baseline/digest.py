"""How a baseline knows a run again. Stored baselines hold these digests, so the text must never change."""

import hashlib

from hipgauge.model import Measurement, Process, Run


def digest_of(run: Run) -> str:
    processes = run.parts[0].processes if run.parts else ()  # the counting ones, if nothing was timed
    text = f"[{', '.join(map(_process, processes))}]"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _process(process: Process) -> str:
    rows = (f"({name!r}, {_measurement(one)})" for name, one in sorted(process.measurements.items()))
    return f"({process.context.get('date')!r}, [{', '.join(rows)}])"


def _measurement(one: Measurement) -> str:
    return (
        f"Measurement(status=<Status.{one.status.upper()}: '{one.status}'>, metrics={dict(one.metrics)!r}, "
        f"message={one.message!r}, revision={one.revision}, gate_p99={one.gate_p99})"
    )
