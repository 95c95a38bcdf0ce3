"""The executable and the Python side hide the same values, and record the same variables."""

import json
import subprocess

import pytest
from support import sim_bench

from hipgauge.fingerprint import differences
from hipgauge.variables import HIDDEN, without_credentials

CREDENTIALS = [
    "https://ci:made-up@repo.example/rocm",
    "https://made-up@repo.example/rocm",
    "https://hooks.example/services/made-up",
    "https%3A%2F%2Fci%3Amade-up%40repo.example",
    "/opt/lib:ftp://ci:made-up@repo.example",
    '{main={url="postgres://ci:made-up@db.example/main"}}',
    "ci:made/up@repo.example",
    "repo.example/rocm?sig=made-up",
    "Server=db.example;Password=made-up",
    '{"api_key": "made-up"}',
    "Bearer made-up",
    "--token made-up",
    "ghp_" + "madeup" * 6,
    "0123456789abcdef" * 2,
]
HARMLESS = [
    "1",
    "0x" + "f0" * 20,
    "0:0-15,32-47;1:0-7",
    "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6,GPU-0123456789abcdef",
    "/var/jenkins/job@2/lib:/var/jenkins/job@3/lib:",
    "/nix/store/0123456789abcdfghijklmnpqrsvwxyz-clr/lib:/home/monkey:/opt/task-0123456789abcdef/lib",
    "glibc.malloc.tcache_count=0:glibc.cpu.hwcaps=-AVX2",
    "hipMemcpy2DToArrayAsync:500,hipExtStreamCreateWithCUMask:20000",
    "/a/long/path:" * 5000,
]


def recorded(variables):
    answer = subprocess.run([sim_bench(), "--info"], env=variables, capture_output=True, check=True)
    return {key: value for key, value in json.loads(answer.stdout)["context"].items() if key[:4] == "env."}


@pytest.mark.parametrize("values", [CREDENTIALS, HARMLESS])
def test_a_value_is_hidden_if_it_holds_a_credential(values):
    variables = {f"HIP_SETTING_{number}": value for number, value in enumerate(values)}
    stored = {f"env.{name}": value for name, value in variables.items()}
    expected = dict.fromkeys(stored, HIDDEN) if values is CREDENTIALS else stored
    assert recorded(variables) == expected
    assert without_credentials(stored) == expected


def test_only_variables_that_affect_the_runtime_are_recorded_or_compared():
    read = [
        "HSA_XNACK",
        "ROC_ACTIVE_WAIT_TIMEOUT",
        "ROCP_TOOL_LIBRARIES",
        "GLIBC_TUNABLES",
        "CUDA_CACHE_PATH",
    ]
    unrelated = ["ROCKET_DATABASES", "ROCM_REPO", "CUDA_HOME", "CUDA_VERSION", "NVIDIA_PRODUCT_NAME"]
    others = ["HOME", "LD_PRELOAD_NOT", "HIP_ACCESS_TOKEN", "GPU_DB_PASSWORD"]
    new = recorded(dict.fromkeys(read + unrelated + others, "1"))
    assert new == {f"env.{name}": "1" for name in read}
    old = {f"env.{name}": "1" for name in read[1:] + unrelated}
    assert differences(old, new) == {"env.HSA_XNACK": ("unset", "1")}
