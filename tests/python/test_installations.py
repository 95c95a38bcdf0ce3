"""Choosing an executable and a runtime, among made-up installations."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support import hipgauge, sim_bench

from hipgauge.errors import CannotVouchError, InputError
from hipgauge.measure import installations, locate
from hipgauge.measure.libraries import require_loaded
from hipgauge.measure.request import Request
from hipgauge.measure.setups import Side, for_builds, parse_setups

SITE = "lib/python3.12/site-packages"
ROCR = "libhsa-runtime64.so.1"


def files(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch(0o755)
    return folder


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The executables of an installed wheel, on a machine with an AMD GPU and nothing else."""
    native = tmp_path / "site-packages/hipgauge/native"
    files(native / "amd/bin", *(locate.NAME + suffix for suffix in ("", "-hip", "-hip6", "-hip7")))
    for platform in ("nvidia", "sim"):
        files(native / platform / "bin", locate.NAME)
    monkeypatch.setattr(locate, "_PACKAGE", native.parent)
    monkeypatch.setattr(locate, "_INSTALLED", native)
    monkeypatch.setattr(locate, "_BUILDS", tmp_path / "build")
    monkeypatch.setattr(locate, "_DEVICE_FILES", {"amd": [tmp_path], "nvidia": []})
    monkeypatch.setattr(installations, "_SYSTEM", tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site-packages"), *sys.path])
    monkeypatch.setenv("PATH", os.devnull)
    for name in ("LD_LIBRARY_PATH", "ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    return native


def test_with_no_gpu_the_simulated_runtime_is_named_but_not_chosen(wheel, monkeypatch):
    monkeypatch.setattr(locate, "_DEVICE_FILES", {"amd": [], "nvidia": []})
    result = hipgauge("doctor")
    assert (result.code, "--platform sim" in result.err) == (3, True)
    assert locate.find_program(None, "sim").path == wheel / "sim/bin" / locate.NAME


def test_the_path_comes_first_and_only_a_checkout_uses_its_build_folder(wheel, tmp_path, monkeypatch):
    monkeypatch.setattr(locate, "_DEVICE_FILES", {"amd": [tmp_path], "nvidia": [tmp_path]})
    built = files(tmp_path / "build/nvidia", locate.NAME)
    assert locate.find_program(None).path.parent == wheel / "nvidia/bin"  # since no ROCm is installed
    shutil.rmtree(wheel)
    assert locate.find_program(None).path.parent == built
    monkeypatch.setenv("PATH", str(files(tmp_path / "bin", locate.NAME)))
    assert locate.find_program(None).path.parent == tmp_path / "bin"
    assert locate.find_program(None, "nvidia").path.parent == built


def test_a_platform_that_was_left_out_says_why(wheel):
    shutil.rmtree(wheel / "nvidia/bin")
    (wheel / "nvidia/left-out.txt").write_text("There is no nvcc.\n")
    with pytest.raises(InputError, match="There is no nvcc"):
        locate.find_program(None, "nvidia")


def test_the_users_rocm_is_found_whatever_its_soname(wheel, tmp_path, monkeypatch):
    files(tmp_path / "opt/rocm/lib", "libamdhip64.so", "libamdhip64.so.5")
    with pytest.raises(CannotVouchError, match="no ROCm 6 or later found"):
        locate.find_program(None)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "chosen"))
    for place, library, suffix in [  # each outranks those before it
        ("usr/lib/x86_64-linux-gnu", "libamdhip64.so.6", "hip6"),
        ("opt/rocm-7.2.4/lib", "libamdhip64.so.7", "hip7"),
        ("opt/rocm-10.0.0/lib", "libamdhip64.so", "hip"),
        ("conda/lib", "libamdhip64.so.6", "hip6"),
        ("site-packages/torch/lib", "libamdhip64.so", "hip"),
        ("site-packages/_rocm_sdk_core/lib", "libamdhip64.so.7", "hip7"),
        ("chosen/lib", "libamdhip64.so.6", "hip6"),
    ]:
        folder = files(tmp_path / place, library)
        program = locate.find_program(None)
        assert (program.rocm, program.path.name) == (folder, f"{locate.NAME}-{suffix}")
        assert program.variables == {"LD_LIBRARY_PATH": str(folder)}


@pytest.mark.parametrize("names", [["libamdhip64.so.8"], ["libamdhip64.so", "libamdhip64.so.5"]])
def test_a_hip_in_the_search_path_that_cannot_be_loaded_is_not_passed_over(wheel, tmp_path, names):
    files(tmp_path / "opt/rocm/lib", "libamdhip64.so.6")
    with pytest.raises(CannotVouchError, match="cannot load"):
        locate.find_program(None, None, {"LD_LIBRARY_PATH": str(files(tmp_path / "other", *names))})


def test_each_installation_gets_its_libraries_and_the_executable_for_its_soname(wheel, tmp_path):
    folders = [
        files(tmp_path / "rocm/lib", "libamdhip64.so.6", ROCR),
        files(tmp_path / f"venv/{SITE}/_rocm_sdk_core/lib", "libamdhip64.so.7", ROCR),
        files(tmp_path / "unpacked/usr/lib/x86_64-linux-gnu", "libamdhip64.so.7", ROCR),
    ]
    given = for_builds([tmp_path / name for name in ("rocm", "venv", "unpacked")])
    setups = parse_setups(given, None, None, Request())
    assert [bench.environment["LD_LIBRARY_PATH"] for bench in setups.values()] == list(map(str, folders))
    assert [bench.path.name[-1] for bench in setups.values()] == ["6", "7", "7"]


def test_the_installed_rocm_does_not_pass_for_a_builds_own(wheel, tmp_path):
    installed = files(tmp_path / "opt/rocm/lib", "libamdhip64.so.6", ROCR)
    setups = parse_setups(for_builds([installed, files(tmp_path / "empty")]), None, None, Request())
    context = {"runtime_library": str(installed / "libamdhip64.so.6")}
    Side("lib", setups["lib"], context).require_own_libraries()
    with pytest.raises(CannotVouchError, match="expected the runtime at"):
        Side("empty", setups["empty"], context).require_own_libraries()


def test_one_installations_hip_is_never_measured_over_anothers_rocr(tmp_path):
    old, new = (files(tmp_path / str(major), f"libamdhip64.so.{major}", ROCR) for major in (6, 7))
    for hip, rocr in [(old / "libamdhip64.so.6", new / ROCR), (new / "libamdhip64.so.7", old / ROCR)]:
        with pytest.raises(CannotVouchError, match="a mix of two installations"):
            require_loaded([new], {"runtime_library": str(hip), "driver_library": str(rocr)})
    (new / ROCR).unlink()  # a build of HIP alone runs over the installed ROCr
    require_loaded([new], {"runtime_library": str(hip), "driver_library": str(rocr)})


def test_a_library_path_that_does_not_exist_is_refused_unless_it_is_inherited(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/not/there")

    def parse(folder):
        given = [["old"], ["new", f"LD_LIBRARY_PATH={folder}:/not/there"]]
        return parse_setups(given, str(sim_bench()), None, Request())

    assert Side("new", parse(tmp_path)["new"], {}).own_folders == [tmp_path]
    with pytest.raises(InputError, match="nwe/lib in its LD_LIBRARY_PATH is not a folder"):
        parse(Path("nwe/lib"))
