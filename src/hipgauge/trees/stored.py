"""Call trees as files hold them. Nothing is decoded or checked until it is asked for."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, TypeVar

import msgspec

from hipgauge.errors import InputError
from hipgauge.trees.tree import STORED_COUNTS, CallNode, CallTree, Frame

T = TypeVar("T")

MAX_NODES = 500_000
"""Of one tree. By default an operation is counted for at most a million steps, and a call takes two."""
MAX_FRAMES = 1_000_000
_LONGEST_TEXT = 500


class _TreeDocument(msgspec.Struct):
    frames: msgspec.Raw
    benchmarks: dict[str, msgspec.Raw]
    least_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0


class _TreeFile:
    def __init__(self, place: object, stored: object) -> None:
        self._place, self._stored = place, stored

    @cached_property
    def document(self) -> _TreeDocument:
        stored = self._stored
        text = stored if isinstance(stored, bytes | msgspec.Raw) else msgspec.json.encode(stored)
        return self._decode(text, _TreeDocument, "call trees")

    @cached_property
    def _frames(self) -> list[Frame]:
        text = self.document.frames
        self._require_few(text, MAX_FRAMES * len(Frame._fields), f"{MAX_FRAMES:,} frames", "call trees")
        return [
            Frame(function[:_LONGEST_TEXT], library[:_LONGEST_TEXT], file[-_LONGEST_TEXT:], line)
            for function, library, file, line in self._decode(text, list[Frame], "call trees' frames")
        ]

    def tree(self, name: str) -> CallTree:
        text, what = self.document.benchmarks[name], f"call tree of {name}"
        self._require_few(text, MAX_NODES * (2 + len(STORED_COUNTS)), f"{MAX_NODES:,} nodes", what)
        nodes = self._decode(text, list[CallNode], what)
        for index, node in enumerate(nodes):
            if not -1 <= node.parent < index:
                raise self._refusal(what, f"node {index} has parent {node.parent}, which is no earlier node")
            if not 0 <= node.frame < len(self._frames):
                raise self._refusal(what, f"node {index} has frame {node.frame}, which is not listed")
        return CallTree(self._frames, nodes, self.document.least_share)

    def _require_few(self, text: msgspec.Raw, values: int, limit: str, what: str) -> None:
        if bytes(text).count(b",") >= values:
            raise self._refusal(what, f"more than the limit of {limit}")

    def _decode(self, text: bytes | msgspec.Raw, kind: type[T], what: str) -> T:
        try:
            return msgspec.json.decode(text, type=kind, strict=False)  # other tools write 6 as 6.0
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self._refusal(what, str(error)) from error

    def _refusal(self, what: str, cause: str) -> InputError:
        return InputError(f"{self._place}: cannot read the {what}: {cause}")


class CallTrees(Mapping[str, CallTree]):
    """Each benchmark's tree. Asking for one that is malformed raises `InputError`."""

    def __init__(
        self, files: Iterable[tuple[object, object]] = (), names: Collection[str] | None = None
    ) -> None:
        """`files` pairs each file's name with its `call_trees`: JSON text as bytes, decoded JSON, or None.

        With `names`, other benchmarks are left out.
        """
        self._files = [_TreeFile(place, stored) for place, stored in files if stored]
        self._names = names

    @cached_property
    def _holders(self) -> dict[str, list[_TreeFile]]:
        holders: dict[str, list[_TreeFile]] = {}
        for file in self._files:
            for name in file.document.benchmarks:
                if self._names is None or name in self._names:
                    holders.setdefault(name, []).append(file)
        return holders

    def __getitem__(self, name: str) -> CallTree:
        """Of several processes' trees, the one with the median count of instructions."""
        trees = [file.tree(name) for file in self._holders[name]]
        return sorted(trees, key=lambda tree: sum(tree.own("instructions")))[(len(trees) - 1) // 2]

    def __contains__(self, name: object) -> bool:
        return name in self._holders

    def __iter__(self) -> Iterator[str]:
        return iter(self._holders)

    def __len__(self) -> int:
        return len(self._holders)
