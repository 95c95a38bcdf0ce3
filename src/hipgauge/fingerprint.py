"""What a process's context says about the device and the software, and how two contexts differ."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from hipgauge.variables import is_unrelated

Context = Mapping[str, str]

UNSET = "unset"
"""Stands for an environment variable that one side does not have."""

_PLACEMENT = frozenset({"host_name", "gpu_uuid", "numa_node", "cpu_affinity"})
"""Where a process ran. These differ between machines that are set up alike."""
_INCIDENTAL = frozenset(
    {"date", "executable", "load_avg", "mhz_per_cpu", "caches", "json_schema_version", "library_build_type"}
    | {"gpu_index", "gpu_count", "gpu_pci_address", "hipgauge_suite", "hipgauge_filter"}
)
_INCIDENTAL_PATTERN = re.compile(r"health\..*|env\.(?:\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ROCJITSU_\w+)")
_KERNEL = frozenset({"kernel_version", "kernel_driver_version"})
_GPU_SOFTWARE = frozenset(
    {"driver_version", "driver_release", "driver_build_id", "kernel_driver_version", "firmware_version"}
    | {"runtime_version", "runtime_build_id", "hip_version"}
)
_GENERIC_NAME = re.compile(
    r"|(AMD )?(Radeon(\(TM\))? Graphics|Device( 0x)? ?\w{4}|GPU)|gfx\w+", re.IGNORECASE
)
"""What a build of ROCm without its table of names calls any GPU."""
_NO_VALUE = ("", "unknown", "none", "n/a")
_DEFAULT_MODES = ("", "SPX", "NPS1", "xnack-")
_XNACK = dict.fromkeys(("xnack+", "+", "on", "1", "true", "enabled"), "xnack+") | dict.fromkeys(
    ("xnack-", "-", "off", "0", "false", "disabled"), "xnack-"
)


@dataclass(frozen=True, slots=True, order=True)
class Device:
    """A kind of GPU, in the modes that change its figures. What was not recorded is empty."""

    arch: str = ""
    product: str = ""
    compute_partition: str = ""
    memory_partition: str = ""
    xnack: str = ""
    pci_id: str = field(default="", compare=False)
    memory: str = field(default="", compare=False)
    uuid: str = field(default="", compare=False)
    emulator: str = ""

    @property
    def unnamed(self) -> bool:
        return _GENERIC_NAME.fullmatch(self.product) is not None

    @property
    def known(self) -> bool:
        """False for results of other suites, which name no GPU."""
        return bool(self.arch or self.product)

    @property
    def stand_in(self) -> str:
        """`simulated` or `emulated`, or empty for hardware. Figures of one of these never meet another's."""
        return "emulated" if self.emulator else "simulated" * (self.arch == "sim")

    @property
    def modes(self) -> tuple[str, str, str]:
        return self.compute_partition, self.memory_partition, self.xnack

    @property
    def special_modes(self) -> list[str]:
        """The modes that are not the default. An unrecorded one is taken to be the default."""
        return [mode for mode in dict.fromkeys((*self.modes, self.emulator)) if mode not in _DEFAULT_MODES]

    @property
    def slug(self) -> str:
        """A safe relative path, such as `sm_90/nvidia-h200`. Special modes lengthen it."""
        words = [self.product, self.pci_id * self.unnamed, *self.special_modes]
        return f"{_slug(self.arch)}/{_slug(' '.join(words))}"

    def fits(self, other: "Device") -> bool:
        """Whether figures of the two can meet. The hardware decides: ROCm's name for it varies by build."""
        if (self.arch, self.special_modes) != (other.arch, other.special_modes):
            return False
        if self.product == other.product and not self.unnamed:
            return True
        if self.pci_id and other.pci_id:
            return self.pci_id == other.pci_id
        if self.product == other.product:
            return True
        same_memory = (self.unnamed or other.unnamed) and self.memory == other.memory != ""
        return self.arch.startswith("gfx") and (self.uuid == other.uuid != "" or same_memory)

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.arch, *dict.fromkeys(self.modes), self.emulator)))
        return (self.product or "an unnamed device") + (f" ({details})" if details else "")


def device_of(context: Context) -> Device:
    def value(key: str) -> str:
        text = context.get(key, "").strip()
        return "" if text.lower() in _NO_VALUE else text

    arch, *features = value("gpu_arch").split(":")  # as in gfx90a:sramecc+:xnack-
    xnack = value("xnack").lower() or next((f for f in features if f.startswith("xnack")), "")
    partitions = value("compute_partition").upper(), value("memory_partition").upper()
    hardware = value("gpu_pci_id"), value("gpu_memory_bytes"), value("gpu_uuid")
    # The first release recorded only the variable, and the emulator takes a real product's name.
    emulator = value("emulator") or "rocjitsu" * ("librocjitsu.so" in value("env.LD_PRELOAD"))
    return Device(arch, value("gpu_name"), *partitions, _XNACK.get(xnack, ""), *hardware, emulator)


def kinds(contexts: Iterable[Context]) -> list[str]:
    """For each context, the slug of its kind of device. Those that fit share one, a named one if any is."""
    devices = list(map(device_of, contexts))
    alike: dict[tuple[str, str, str], dict[str, Device]] = {}
    for device in devices:
        alike.setdefault((device.slug, device.pci_id, device.memory), {})[device.uuid] = device
    slugs: dict[tuple[str, str, str], str] = {}
    for key, gpus in sorted(alike.items(), key=lambda item: next(iter(item[1].values())).unnamed):
        twins = (slugs[other] for other in slugs if _any_fit(gpus, alike[other]))
        slugs[key] = next(twins, key[0])
    return [slugs[device.slug, device.pci_id, device.memory] for device in devices]


def _any_fit(some: Mapping[str, Device], others: Mapping[str, Device]) -> bool:
    """Devices by UUID. Within either mapping, they differ in nothing else."""
    uuid = max(some.keys() & others.keys(), default="")
    return replace(next(iter(some.values())), uuid=uuid).fits(replace(next(iter(others.values())), uuid=uuid))


def gpu_identity(context: Context) -> str:
    """What tells this GPU from others of its kind, or nothing. Partitions of one card can share a UUID."""
    device, address = device_of(context), context.get("gpu_pci_address", "")
    is_partition = device.compute_partition not in _DEFAULT_MODES or re.search(r"\.[1-9a-f]$", address)
    return f"{device.uuid} at {address}" if device.uuid and address and is_partition else device.uuid


def stable_fields(context: Context, *, placement: bool = False) -> dict[str, str]:
    """The fields that stay the same from run to run, and between machines that are set up alike.

    `placement` adds those that tell such machines apart: host, GPU UUID, NUMA node and CPU affinity.
    """
    ignored = _INCIDENTAL if placement else _INCIDENTAL | _PLACEMENT
    return {
        key: value
        for key, value in sorted(context.items())
        if key not in ignored and not _INCIDENTAL_PATTERN.fullmatch(key) and not is_unrelated(key)
    }


def differences(old: Context, new: Context, *, placement: bool = False) -> dict[str, tuple[str, str]]:
    """The stable fields that differ. One that only one side recorded does not, unless it is a variable."""
    if all(key in _INCIDENTAL or key.startswith("health.") for key, _ in old.items() ^ new.items()):
        return {}  # as between the processes of any run
    before, after = stable_fields(old, placement=placement), stable_fields(new, placement=placement)
    variables = {key for key in before.keys() | after.keys() if key.startswith("env.")}
    moved = {f"{part}_library" for part in ("runtime", "driver") if same_build(old, new, part)}
    return {
        key: (before.get(key, UNSET), after.get(key, UNSET))
        for key in sorted(before.keys() & after.keys() - moved | variables)
        if before.get(key) != after.get(key)
    }


def same_build(old: Context, new: Context, part: str) -> bool:
    """Whether the `runtime` or the `driver` is known to be the same library, at whatever path."""
    return old.get(key := f"{part}_build_id") == new.get(key, "") not in _NO_VALUE


def kernel_differs(old: Context, new: Context) -> bool:
    """Whether the kernel or the kernel driver changed, which can move the host controls too."""
    return not _KERNEL.isdisjoint(differences(old, new))


def gpu_software_differs(old: Context, new: Context) -> bool:
    """Whether driver, runtime or firmware changed, which can move the GPU controls too."""
    return not _GPU_SOFTWARE.isdisjoint(differences(old, new))


def executable_version(context: Context) -> tuple[int, ...]:
    """The hipgauge version that the executable was built from. Empty for other suites' results."""
    found = re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", context.get("hipgauge_version", ""))
    return tuple(map(int, found.groups())) if found else ()


def runtime_started(context: Context) -> bool:
    """Only a runtime that has started gives its range of priorities."""
    return "priority_range" in context


def dispatch_differs(old: Context, new: Context) -> bool:
    """Whether one runtime dispatches on the calling thread, and the other on a helper that is not counted."""
    return len({old.get("dispatch", ""), new.get("dispatch", "")}.difference(_NO_VALUE)) > 1


def unix_time(date: str) -> float | None:
    """Old files have no time zone. They count as UTC, so that every machine orders them alike."""
    for parse in (datetime.fromisoformat, lambda text: datetime.strptime(text, "%Y/%m/%d-%H:%M:%S")):
        with suppress(ValueError):
            moment = parse(date.strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def notices(context: Context) -> list[str]:
    """What every report on this context must say."""
    device, found = device_of(context), []
    if device.arch == "sim":
        found.append("These figures come from the simulated runtime (sim), not from a GPU.")
    if device.emulator:
        found.append(
            f"The GPU is emulated ({device.emulator}), so only the runtime's own work is judged, and no time."
        )
    if context.get("stream_priorities") == "ignored":
        found.append(
            "This runtime ignores stream priorities, so every priority's benchmark measures a normal stream. "
            "DEBUG_HIP_IGNORE_STREAM_PRIORITY=0 makes it honour them."
        )
    return found


def library_warnings(old: Context, new: Context, names: Iterable[str]) -> list[str]:
    """Warn of rows that Google Benchmark itself timed differently on the two sides."""
    own_timer = "hipgauge_version" in old and "hipgauge_version" in new
    threaded = [name for name in names if re.search(r"/threads:(?!1$)\d+$", name)]
    if own_timer or not threaded or _divides_by_threads(old) == _divides_by_threads(new):
        return []
    return [
        "Only one side used Google Benchmark 1.9.0 or later. Earlier versions divide real_time by the "
        f"number of threads, so /threads:N benchmarks such as {threaded[0]} are not comparable."
    ]


def _divides_by_threads(context: Context) -> bool:
    # Versions before 1.8.4 do not record theirs.
    version = re.search(r"(\d{1,9})\.(\d{1,9})", context.get("library_version", ""))
    return version is None or (int(version[1]), int(version[2])) < (1, 9)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "unknown"
