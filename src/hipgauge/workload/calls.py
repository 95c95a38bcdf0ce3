"""The one table from runtime calls to the benchmarks that stand for them."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from hipgauge.workload.profile import Call, Captured, Tally

_MIB = 1 << 20
_STARTING_NS = 1e7
"""A call that takes this long has started the runtime."""


@dataclass(frozen=True, slots=True)
class CallRule:
    kind: str
    """What the report calls such calls."""
    benchmarks: tuple[str, ...]
    """The first that was measured serves. One that ends in a colon takes the size nearest to the call's."""
    waits: bool = False
    """Most of its time may be the GPU's. The benchmark has nothing to wait for, and so is its own cost."""
    usual_size: int = 1
    once: bool = False


def _rules(kind: str, table: dict[str, str], *, waits: bool = False, size: int = 1) -> dict[str, CallRule]:
    return {
        f"hip{call}": CallRule(kind, tuple(benchmarks.split()), waits, size)
        for calls, benchmarks in table.items()
        for call in calls.split()
    }


_LAUNCH, _MODULE_LAUNCH = "launch/enqueue/args:0", "launch/enqueue/call:module"
_POINTER_QUERY = "memory/pointer_attributes/memory:device"

# A call without a benchmark of its own is listed only beside one that takes the same path in the runtime.
RULES = {
    **_rules(
        "launches",
        {
            "LaunchKernel LaunchKernelExC LaunchKernelGGL LaunchByPtr": _LAUNCH,
            "ModuleLaunchKernel DrvLaunchKernelEx": f"{_MODULE_LAUNCH} {_LAUNCH}",
            "ExtLaunchKernel": f"launch/enqueue/call:ext {_LAUNCH}",
            "ExtModuleLaunchKernel HccModuleLaunchKernel": (
                f"launch/enqueue/call:ext_module {_MODULE_LAUNCH} {_LAUNCH}"
            ),
            "LaunchCooperativeKernel ModuleLaunchCooperativeKernel": "launch/enqueue/call:cooperative",
        },
    ),
    **_rules(
        "waits",
        {
            "StreamSynchronize": "stream/sync_idle/after:kernel stream/sync_idle",
            "DeviceSynchronize": "device/sync_idle",
            "EventSynchronize": "event/sync_completed",
        },
        waits=True,
    ),
    **_rules(
        "graphs",
        {
            "GraphLaunch": "graph/enqueue/nodes:",
            "GraphInstantiate GraphInstantiateWithFlags": "graph/instantiate/nodes:",
            "GraphInstantiateWithParams": "graph/instantiate/nodes:",
            "GraphUpload": "graph/upload/nodes:",
            "GraphExecUpdate": "graph/update/nodes:",
            "GraphExecKernelNodeSetParams": "graph/set_node_params",
        },
        size=16,
    ),
    **_rules(
        "events",
        {
            "EventCreate": "event/create",
            "EventCreateWithFlags": "event/create/timing:off event/create",
            "EventDestroy": "event/destroy",
            "EventRecord EventRecordWithFlags": "event/record",
            "EventQuery": "event/query",
            "EventElapsedTime": "event/elapsed_time",
            "StreamWaitEvent": "stream/wait_event/enqueue",
        },
    ),
    **_rules(
        "streams",
        {
            "StreamCreate": "stream/create/plain",
            "StreamCreateWithFlags": "stream/create/flags:nonblocking stream/create/plain",
            "StreamCreateWithPriority": "stream/create/flags:nonblocking/priority:normal stream/create/plain",
            "ExtStreamCreateWithCUMask": "stream/create_cu_mask",
            "StreamDestroy": "stream/destroy",
        },
    ),
    **_rules(
        "fills",
        {
            "MemsetAsync MemsetD8Async MemsetD16Async MemsetD32Async": "memory/memset/async/enqueue/bytes:",
            "Memset MemsetD8 MemsetD16 MemsetD32": "memory/memset/sync/complete/bytes:",
        },
    ),
    **_rules(
        "allocations",
        {
            "Malloc MallocPitch ExtMallocWithFlags": "memory/malloc/bytes:",
            "HostMalloc HostAlloc MallocHost": "memory/host_malloc/bytes:",
            "HostRegister": "memory/host_register/bytes:",
            "HostUnregister": "memory/host_unregister/bytes:",
            "MallocAsync": "memory/malloc_async/bytes:",
            "MallocFromPoolAsync": "memory/malloc_from_pool/bytes:",
            "FreeAsync": "memory/free_async/bytes:",
            "MemAddressReserve": "memory/virtual/reserve",
            "MemCreate": "memory/virtual/create",
            "MemMap": "memory/virtual/map",
            "MemSetAccess": "memory/virtual/set_access",
            "MemUnmap": "memory/virtual/unmap",
            "MemRelease": "memory/virtual/release",
            "MemAddressFree": "memory/virtual/free_address",
            "IpcOpenMemHandle": "memory/ipc/open",
            "IpcCloseMemHandle": "memory/ipc/close",
        },
        size=4 * _MIB,
    ),
    **_rules(
        "allocations",
        {"Free": "memory/free/bytes:", "HostFree FreeHost": "memory/host_free/bytes:"},
        waits=True,
        size=4 * _MIB,
    ),
    **_rules(
        "modules",
        {"ModuleLoad ModuleLoadData ModuleLoadDataEx": "module/load", "ModuleUnload": "module/unload"},
    ),
    **_rules(
        "queries",
        {
            "StreamQuery": "stream/query_idle",
            "StreamIsCapturing StreamGetCaptureInfo": "stream/capture_query",
            "PointerGetAttributes": _POINTER_QUERY,
            "PointerGetAttribute": f"memory/pointer_attribute/memory:device {_POINTER_QUERY}",
            "FuncGetAttributes FuncGetAttribute": "module/function/get_attributes",
            "FuncSetAttribute": "module/function/set_attribute",
            "DeviceGetAttribute": "device/get_attribute",
            "GetDeviceProperties": "device/get_properties",
            "SetDevice": "device/set_device",
        },
    ),
}

_START_UP = CallRule("start-up calls", ("device/cold/start_up",), once=True)
_CAPTURE = CallRule("captures", ("graph/capture/nodes:",))
_COPY = re.compile(r"hipMemcpy(?:([HD])to([HD])|(To|From)Symbol)?(Async|WithStream)?")

_DRIVER_NAMES = {
    "LaunchKernel": "ModuleLaunchKernel",
    "LaunchKernelEx": "DrvLaunchKernelEx",
    "LaunchCooperativeKernel": "ModuleLaunchCooperativeKernel",
    "CtxSynchronize": "DeviceSynchronize",
    "MemAlloc": "Malloc",
    "MemAllocAsync": "MallocAsync",
    "MemAllocHost": "HostMalloc",
    "MemHostAlloc": "HostMalloc",
    "MemHostRegister": "HostRegister",
    "MemHostUnregister": "HostUnregister",
    "MemFree": "Free",
    "MemFreeAsync": "FreeAsync",
    "MemFreeHost": "HostFree",
}
_SPELLING = re.compile(r"(hip|cuda|cu)(\w+?)(?:_v\d+|_ptsz|_ptds|_spt|R0\d{3})*")


def hip_name(name: str) -> str:
    """HIP's name for a call of CUDA's runtime or driver, without the suffixes of versions and streams."""
    if not (parts := _SPELLING.fullmatch(name)):
        return name
    return "hip" + (_DRIVER_NAMES.get(parts[2], parts[2]) if parts[1] == "cu" else parts[2])


def rule_for(call: Call, tally: Tally) -> CallRule | None:
    name = hip_name(call.name)
    if call.captured:
        return None if call.captured is Captured.EDGE else _CAPTURE
    if copy := _COPY.fullmatch(name):
        named = f"{copy[1]}2{copy[2]}".lower() if copy[1] else "d2h" if copy[3] == "From" else "h2d"
        return _copy_rule(call, call.direction or named, copy[4])
    if name in ("hipInit", "hipGetDeviceCount") and tally.time_ns >= _STARTING_NS * tally.count:
        return _START_UP
    return RULES.get(name)


def _copy_rule(call: Call, direction: str, form: str | None) -> CallRule:
    """Where the profile is silent, a copy is a small upload: pinned if asynchronous, else pageable."""
    host = call.host_memory or ("pinned" if form == "Async" else "pageable")
    memory, direct = ("device", "device") if direction == "d2d" else (host, "pinned")
    blocking = CallRule("copies", (f"memcpy/{direction}/{memory}/sync/complete/bytes:",), waits=True)
    small = (call.size or 0) < _MIB // 4
    if form == "WithStream" and small:
        own = f"memcpy/{direction}/{direct}/with_stream/complete/bytes:"
        return replace(blocking, benchmarks=(own, *blocking.benchmarks))
    if form == "Async" and (memory != "pageable" or small):
        return CallRule(
            "copies", (f"memcpy/{direction}/{memory}/async/enqueue/bytes:",), memory == "pageable"
        )
    return blocking  # a large pageable copy is staged by the calling thread, whatever the call


def choose(rule: CallRule, call: Call, offered: Collection[str]) -> tuple[str, float] | None:
    """The benchmark, and how many of its operations one call amounts to."""
    wanted = max(rule.usual_size if call.size is None else call.size, 1)
    for benchmark in rule.benchmarks:
        if not benchmark.endswith(":"):
            if benchmark in offered:
                return benchmark, 1
        elif sizes := _sizes(benchmark, offered):
            size = min(sizes, key=lambda size: abs(math.log(size / wanted)))
            if call.captured:  # the benchmark is a complete capture, and its nodes share the cost
                return f"{benchmark}{size}", 1 / size if call.captured is Captured.NODE else 0
            moves_bytes = "/complete/" in benchmark and min(size, wanted) >= _MIB // 2
            return f"{benchmark}{size}", wanted / size if moves_bytes else 1
    return None


def _sizes(stem: str, offered: Collection[str]) -> list[int]:
    ends = (name[len(stem) :] for name in offered if name.startswith(stem))
    return sorted(int(end) for end in ends if re.fullmatch("[1-9][0-9]{0,17}", end))
