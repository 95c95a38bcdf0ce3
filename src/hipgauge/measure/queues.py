"""How many measuring processes an AMD GPU has queues for.

With more compute queues than the hardware has, the driver gives them time slices, idle and stopped processes'
included. With no DMA queue left, the runtime copies with a kernel. Either would change what is measured.
"""

import math
from collections.abc import Mapping

from hipgauge.fingerprint import device_of

_NEEDED = {"gpu_compute_queues": 7, "gpu_dma_queues": 2}
"""By one process and its child. A child holds the pool of four compute queues and ROCr's own, while its
parent holds one of the pool and ROCr's. Uploads and downloads have a DMA queue each."""


def processes_with_queues(context: Mapping[str, str]) -> float:
    """At least one. Infinite if the driver names no limit, or if each process has an emulated GPU."""
    if device_of(context).emulator:
        return math.inf
    limits = [
        int(context[key]) // needed for key, needed in _NEEDED.items() if context.get(key, "").isdecimal()
    ]
    return max(1, min(limits, default=math.inf))
