"""What a change in the benchmarks would cost a program, going by its profile."""

from hipgauge.workload.cost import Cost, RowShift, cost_of, needed
from hipgauge.workload.load import load_profile
from hipgauge.workload.profile import Profile

__all__ = ["Cost", "Profile", "RowShift", "cost_of", "load_profile", "needed"]
