import pytest
from results import GPU

from hipgauge import fingerprint
from hipgauge.fingerprint import device_of, differences

MI300 = {"gpu_arch": "gfx942", "gpu_name": "AMD Instinct MI300X", "compute_partition": "SPX", "xnack": "off"}


@pytest.mark.parametrize(
    ("context", "slug"),
    [
        (GPU | {"xnack": "unknown", "memory_partition": "unknown"}, "sm_90/nvidia-h200"),
        (MI300, "gfx942/amd-instinct-mi300x"),
        (MI300 | {"compute_partition": "cpx", "xnack": "on"}, "gfx942/amd-instinct-mi300x-cpx-xnack"),
        ({"gpu_arch": "gfx90a:sramecc+:xnack+", "gpu_name": "MI250X/MI250"}, "gfx90a/mi250x-mi250-xnack"),
        ({"gpu_arch": "..", "gpu_name": "../../etc"}, "unknown/etc"),
    ],
)
def test_slug(context, slug):
    assert device_of(context).slug == slug


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({"gpu_index": "3"}, True),
        ({"memory_partition": "NPS1", "xnack": "unknown"}, True),
        ({"memory_partition": "NPS4"}, False),
        ({"gpu_name": "AMD Instinct MI300A"}, False),
        ({"compute_partition": "CPX"}, False),
        ({"xnack": "xnack+"}, False),
    ],
)
def test_a_device_fits_unless_its_product_or_mode_differs(change, fits):
    assert device_of(MI300).fits(device_of(MI300 | change)) is fits


def test_the_same_gpu_at_another_index_is_no_difference():
    old = GPU | {"gpu_index": "0", "gpu_count": "8", "date": "Monday", "health.temperature_c": "40"}
    new = GPU | {"gpu_index": "3", "gpu_count": "1", "date": "Friday", "health.temperature_c": "50"}
    assert differences(old, new | {"env.HIP_VISIBLE_DEVICES": "3"}, placement=True) == {}


def test_a_field_on_one_side_counts_only_if_it_is_a_variable():
    new = GPU | {"iommu": "pt", "env.CUDA_LAUNCH_BLOCKING": "1", "driver_version": "13020"}
    assert differences(GPU, new) == {
        "driver_version": ("13000", "13020"),
        "env.CUDA_LAUNCH_BLOCKING": ("unset", "1"),
    }


def test_placement_counts_only_when_asked():
    old, new = {"host_name": "a"}, {"host_name": "b"}
    assert (differences(old, new), differences(old, new, placement=True)) == ({}, {"host_name": ("a", "b")})


@pytest.mark.parametrize(
    ("key", "kernel", "gpu_software"),
    [
        ("kernel_version", True, False),
        ("kernel_driver_version", True, True),
        ("runtime_build_id", False, True),
        ("firmware_version", False, True),
        ("cpu_model", False, False),
    ],
)
def test_which_changes_can_move_the_controls(key, kernel, gpu_software):
    old, new = {key: "1"}, {key: "2"}
    assert fingerprint.kernel_differs(old, new) is kernel
    assert fingerprint.gpu_software_differs(old, new) is gpu_software


def test_only_sim_carries_a_notice():
    assert "not from a GPU" in fingerprint.notices({"gpu_arch": "sim"})[0]
    assert fingerprint.notices(GPU) == []


@pytest.mark.parametrize(
    ("old", "name", "warned"),
    [
        ({}, "a/threads:8", True),
        ({"library_version": "v1.8.5"}, "a/threads:16", True),
        ({"library_version": "v1.10.0"}, "a/threads:8", False),
        ({}, "a/threads:1", False),
        ({"hipgauge_version": "0.1.0"}, "a/threads:8", False),
    ],
)
def test_threaded_rows_across_library_1_9(old, name, warned):
    new = {"library_version": "v1.9.0", "hipgauge_version": "0.1.0"}
    assert bool(fingerprint.library_warnings(old, new, [name])) is warned
