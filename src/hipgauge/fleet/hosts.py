"""Which host a run is from. Operators drain nodes, not GPUs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hipgauge.fleet.nodes import Node
from hipgauge.read.node import gpu_index


class Hosts:
    """An unreadable run has its siblings' host, or its folder's name if most are named for hosts."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        named = [node for node in nodes if node.host]
        self._by_path = {_node_folder(node.path): node.host for node in named}
        self._by_path |= {node.path: node.host for node in named}
        alike = sum(short_name(_node_folder(node.path).name) == short_name(node.host) for node in named)
        self._folders_tell = 2 * alike > len(named)
        qualified = {node.host for node in named if short_name(node.host) != node.host}
        self._namesakes = Counter(map(short_name, qualified))
        self._in_full = {self.listed(host): host for host in qualified}

    def listed(self, host: str) -> str:
        """Its short name, unless a host in another domain has that too."""
        return host if self._namesakes[short_name(host)] > 1 else short_name(host)

    def of(self, path: Path) -> str:
        """Empty if nothing says."""
        folder = _node_folder(path)
        guess = self._in_full.get(folder.name, folder.name) * self._folders_tell
        return self._by_path.get(path) or self._by_path.get(folder) or guess


def short_name(host: str) -> str:
    """As `hostname -s` gives it, which is what Slurm calls a node unless it is told otherwise."""
    return host if host.replace(".", "").isdecimal() else host.partition(".")[0]


def _node_folder(path: Path) -> Path:
    return path if gpu_index(path) is None else path.parent
