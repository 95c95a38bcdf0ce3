"""Call trees: where a counted operation spends its work, and where that changed."""

from hipgauge.trees.cause import WorkCause, cause_of
from hipgauge.trees.compact import compact
from hipgauge.trees.stored import CallTrees
from hipgauge.trees.tree import TREE_COUNTS, CallTree

__all__ = ["TREE_COUNTS", "CallTree", "CallTrees", "WorkCause", "cause_of", "compact"]
