"""Call trees written as stacks, such as `{"hipEventRecord@api.cpp:10 > libc/getenv": 300}`."""

import re

from hipgauge.trees import CallTrees

_FRAME = re.compile(r"(?:(?P<library>[\w+-]+)/)?(?P<function>.*?)(?:@(?P<file>.+):(?P<line>\d+))?")


def document(**benchmarks):
    """A stack's value is its own instructions, or all four of its own counts."""
    frames, trees = {}, {}
    for name, stacks in benchmarks.items():
        nodes = trees[name] = []
        indexes = {}
        for stack, counts in stacks.items():
            parent = -1
            for text in stack.split(" > "):
                part = _FRAME.fullmatch(text)
                library = part["library"] or "libamdhip64"
                frame = part["function"], library, part["file"] or "", int(part["line"] or 0)
                key = parent, frames.setdefault(frame, len(frames))
                if (parent := indexes.setdefault(key, len(nodes))) == len(nodes):
                    nodes.append([*key, 0, 0, 0, 0])
            nodes[parent][2:] = (counts, 0, 0, 0) if isinstance(counts, int) else counts
    return {"frames": list(map(list, frames)), "benchmarks": trees}


def tree(stacks):
    return CallTrees([("process-1.json", document(only=stacks))])["only"]


def moved(stacks, lines):
    """As after an edit at the top of every file."""
    return {
        re.sub(r"(?<=:)\d+", lambda n: str(int(n[0]) + lines), stack): own for stack, own in stacks.items()
    }


LOOP = "hipgauge-bench/hipgauge::event_record@event.cpp:20"
API = f"{LOOP} > hipEventRecord@src/api.cpp:12"
RECORD = {
    LOOP: 8,
    f"{LOOP} > hipEventRecord@src/api.cpp:10": 30,
    f"{LOOP} > hipEventRecord@src/api.cpp:11 > get_stream@src/stream.cpp:50": 150,
    f"{LOOP} > hipEventRecord@src/api.cpp:11 > get_stream@src/stream.cpp:51 > find@src/set.cpp:7": 250,
    API: 12,
    f"{API} > record@src/marker.cpp:30": 900,
    f"{API} > record@src/marker.cpp:31 > libc/malloc": (150, 0, 1, 0),
    f"{API} > record@src/marker.cpp:33": 500,
    f"{API} > record@src/marker.cpp:35 > submit@src/queue.cpp:80": (2000, 2, 0, 0),
}
FLAGS = f"{API} > record@src/marker.cpp:32 > read_debug_flags@src/marker.cpp:6"
WITH_GETENV = RECORD | {FLAGS: 10, f"{FLAGS} > libc/getenv": 1230}
