"""What a change in the benchmarks would cost a program, going by its profile."""

from hipgauge.workload.cost import Cost, Shift, cost_of, needed
from hipgauge.workload.load import load_profile
from hipgauge.workload.profile import Profile

__all__ = ["Cost", "Profile", "Shift", "cost_of", "load_profile", "needed"]
