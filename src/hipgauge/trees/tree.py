"""One benchmark's call tree, as a counting process wrote it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple

import msgspec

STORED_COUNTS = ("instructions", "atomics", "allocations", "syscalls")
TREE_COUNTS = (*STORED_COUNTS, "runtime_instructions")
"""The metrics that a tree can explain."""

EXECUTABLE, KERNEL = "hipgauge-bench", "kernel"
"""What a frame has for its library in the benchmarks' executable, and in a system call."""

_SYSTEM = re.compile(
    r"(libc|libm|libdl|librt|libpthread|libstdc\+\+|libc\+\+(abi)?|libgcc_s|ld|linux-vdso|kernel)(-|$)"
)
_RUNTIME = (
    "libamdhip64",
    "libhsa-runtime64",
    "libhsakmt",
    "libamd_comgr",
    "libhiprtc",
    "libcuda",
    "libnvidia-",
    "libhipgauge-sim",
)
"""As in the harness's `is_vendor_library`."""

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


@cache
def is_system(library: str) -> bool:
    """Whether this is the C or C++ library, the loader or the kernel, whose work is its caller's doing."""
    return bool(_SYSTEM.match(library))


def is_runtime(library: str) -> bool:
    return library.startswith(_RUNTIME)


class Function(NamedTuple):
    name: str
    """Empty where the library has no symbol for it."""
    library: str


class SourceLine(NamedTuple):
    file: str = ""
    number: int = 0
    """0 if it is not known."""


class Frame(NamedTuple):
    """A function at the line that executed, or that made the call."""

    function: str
    library: str
    file: str = ""
    line: _Count = 0


class CallNode(NamedTuple):
    """Its counts are its own, without its children's."""

    parent: int
    frame: int
    instructions: _Count = 0
    atomics: _Count = 0
    allocations: _Count = 0
    syscalls: _Count = 0
    runtime_instructions: _Count | None = None
    """Only in a compact tree, where calls into another library are folded into this node."""


@dataclass(frozen=True, slots=True)
class CallTree:
    frames: Sequence[Frame]
    nodes: Sequence[CallNode]
    """A node comes after its parent."""
    least_share: float = 0
    """In a compact tree, a call with less than this share of each count is folded into its caller."""

    def own(self, count: str) -> list[int]:
        """Each node's own part of one of `TREE_COUNTS`."""
        if count == "runtime_instructions":
            return [
                node.instructions * is_runtime(self.frames[node.frame].library)
                if node.runtime_instructions is None
                else node.runtime_instructions
                for node in self.nodes
            ]
        return [getattr(node, count) for node in self.nodes]

    def totals(self, count: str) -> list[int]:
        """Each node's part, with all that it calls."""
        totals = self.own(count)
        for index in reversed(range(len(totals))):
            if (parent := self.nodes[index].parent) >= 0:
                totals[parent] += totals[index]
        return totals
