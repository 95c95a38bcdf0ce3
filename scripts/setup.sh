# shellcheck shell=bash
# What the scripts share: finding the GPU, and setting up whatever is missing. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
toolchain=${HIPGAUGE_TOOLCHAIN:-$root/build/toolchain}

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 2
}

have() { command -v "$1" >/dev/null; }

# The platform of the GPU that is present, whatever compilers are installed.
gpu_platform() {
    if [ -e /dev/kfd ] && grep -qs '^simd_count [1-9]' /sys/class/kfd/kfd/topology/nodes/*/properties; then
        echo amd
    elif compgen -G '/dev/nvidia[0-9]*' >/dev/null || nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
        echo nvidia
    else
        echo sim
    fi
}

can_install() { have apt-get && { [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; }; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# Installs the Debian packages that are missing, or ends with the command that does.
apt_install() {
    local package missing=()
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    have apt-get || die "install your distribution's packages for these, then try again: ${missing[*]}"
    can_install || die "packages are missing. Run this, then try again:
    sudo apt-get update && sudo apt-get install -y ${missing[*]}"
    say "Installing with apt: ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# conda_prefix NAME PACKAGE...: a private conda-forge environment below the toolchain folder.
conda_prefix() {
    local prefix=$toolchain/$1 client
    shift
    [ -e "$prefix/.complete" ] && return
    client=$(conda_client) || die "$* come from conda-forge. Install micromamba, mamba or conda, then try again."
    say "Installing from conda-forge into $prefix: $*"
    rm -rf "$prefix"
    "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/.complete"
}

# ensure_venv [EXTRA]...: .venv, with hipgauge installed from this checkout.
ensure_venv() {
    local part python extras is_current=true
    for part in base "$@"; do
        [ "$root/.venv/.installed-${part:-base}" -nt "$root/pyproject.toml" ] || is_current=false
    done
    ! $is_current || return 0
    if [ ! -x "$root/.venv/bin/pip" ]; then
        have python3 || apt_install python3
        for python in python3 python3.{14,13,12,11} ""; do
            [ -n "$python" ] || die "hipgauge needs Python 3.11 or later on the PATH."
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        "$python" -c 'import ensurepip' 2>/dev/null || apt_install "$python-venv"
        "$python" -m venv "$root/.venv"
    fi
    say "Installing hipgauge and its Python dependencies into $root/.venv"
    extras=$(tr ' ' , <<<"$*")
    "$root/.venv/bin/pip" install -q --disable-pip-version-check -e "$root${extras:+[$extras]}"
    for part in base "$@"; do
        touch "$root/.venv/.installed-${part:-base}"
    done
}

# ensure_library HEADER PACKAGE: from the system if it is there or can be installed, else from conda-forge.
# Failing both, CMake downloads it.
ensure_library() {
    [ -n "${CMAKE_PREFIX_PATH:-}" ] && compgen -G "${CMAKE_PREFIX_PATH%%:*}/include/$1" >/dev/null && return
    echo "#if !__has_include(<$1>)
#error
#endif" | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1 && return
    if can_install; then
        apt_install "$2"
    elif conda_client >/dev/null; then
        "$root/scripts/toolchain.sh" libraries
        export CMAKE_PREFIX_PATH=$toolchain/libraries${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    else
        say "$1 is missing, so CMake will download it. To use a package instead: sudo apt-get install -y $2"
    fi
}

ensure_build_tools() {
    have "${CXX:-c++}" || apt_install g++
    have cmake || apt_install cmake
    have make || apt_install make
    ensure_library benchmark/benchmark.h libbenchmark-dev
    ensure_library fmt/format.h libfmt-dev
    ensure_library nlohmann/json.hpp nlohmann-json3-dev
    # Counting loads it to name functions, and works without it.
    if can_install; then apt_install libdw1; fi
}

# Wherever cmake/amd.cmake looks.
has_rocm() {
    local compiler
    for compiler in {,"${ROCM_PATH:-${HIP_PATH:-/opt/rocm}}/bin/"}{hipcc,amdclang++} rocm-sdk; do
        have "$compiler" && return
    done
}

# An installed ROCm is used as it is. For NVIDIA, HIP_PATH names headers that the user has chosen.
ensure_platform() {
    case $1 in
    amd) has_rocm || apt_install hipcc ;;
    nvidia)
        [ -n "${HIP_PATH:-}" ] || [ -d "${ROCM_PATH:-/opt/rocm}/include/hip/nvidia_detail" ] ||
            "$root/scripts/toolchain.sh" nvidia
        ;;
    esac
}

# build PRESET [CMAKE OPTION]...
build() {
    local preset=$1
    shift
    ensure_platform "$preset"
    say "Building build/$preset (a few minutes the first time)"
    (cd "$root" && cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null &&
        cmake --build --preset "$preset" --parallel "$(nproc)" >/dev/null)
}
