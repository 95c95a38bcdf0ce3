"""Two small PyTorch programs that the host's launches bound: one eager, one with a graph.

workload_pytorch.py sends `time PROGRAM` or `profile PROGRAM FILE`, and gets one line for each.
"""

import ctypes
import gc
import sys
import time
from collections.abc import Callable

import torch

STEPS = 200

Step = Callable[[], object]


def eager() -> Step:
    """A recurrent cell on a state so small that each kernel ends before the next is launched."""
    state, gate, weight, bias = (torch.rand(256, device="cuda") for _ in range(4))

    def step() -> None:
        torch.mul(state, weight, out=gate)
        gate.add_(bias).sigmoid_()
        state.mul_(gate).add_(bias).tanh_()

    return step


def graphs() -> Step:
    """As a server decodes: fill a graph's fixed input, replay it, and use its output."""
    state, fixed, total = (torch.rand(256, device="cuda") for _ in range(3))
    fixed.mul(0.5).tanh()  # loads the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = fixed.mul(0.5).tanh()

    def step() -> None:
        fixed.copy_(state)
        graph.replay()
        torch.add(total, output, out=state)

    return step


def run(step: Step) -> int:
    """Nanoseconds for the whole program."""
    began = time.perf_counter_ns()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()
    return time.perf_counter_ns() - began


def driver_version() -> int:
    if torch.version.hip:
        return 0
    version = ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return version.value


def main() -> None:
    programs = {"eager": eager(), "graphs": graphs()}
    gc.disable()
    print(
        f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}, driver {driver_version()}",
        flush=True,
    )
    for line in sys.stdin:
        action, name, *file = line.rstrip("\n").split(maxsplit=2)
        run(programs[name])  # takes the GPU and the caches back from the other processes
        if action == "time":
            print(min(run(programs[name]) for _ in range(3)), flush=True)
            continue
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            took = run(programs[name])
        profile.export_chrome_trace(file[0])
        print(took, flush=True)


if __name__ == "__main__":
    main()
