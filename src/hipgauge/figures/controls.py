"""When the controls may not be believed."""

from collections.abc import Collection, Sequence

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.model import is_host_control

NEW_KERNEL = "are slower unless adjusted by controls that the new kernel or kernel driver may have moved"


def doubted_controls(controls: Collection[str], old: Sequence[Context], new: Context) -> list[str]:
    """A new kernel can slow the host controls along with everything else, and so adjust its harm away."""
    new_kernel = all(fingerprint.kernel_differs(context, new) for context in old)
    return [name for name in controls if new_kernel and is_host_control(name)]
