#!/usr/bin/env bash
# Installs the wheel, the git URL and the archive outside the checkout, and does the main job there on sim.
# Then builds the example of a user's own benchmark against the CMake package, and gates it.
#
#   packaging.sh WHEEL
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"

wheel=$(realpath "${1:?name the wheel that scripts/wheel.sh has built}")
elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
build sim
cd "$elsewhere"
export HIPGAUGE_SIM_CLOCK=virtual PIP_DISABLE_PIP_VERSION_CHECK=1 CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1
export PATH=$elsewhere/venv/bin:$PATH
"$root/.venv/bin/python" -m venv venv

# expect CODE TEXT COMMAND...: the command must exit so, and print the text.
expect() {
    local wanted=$1 text=$2 code=0
    shift 2
    "$@" >output 2>&1 || code=$?
    [ "$code" = "$wanted" ] || die "'$*' exited $code, not $wanted: $(cat output)"
    [ -z "$text" ] || grep -qF -- "$text" output || die "'$*' did not print '$text': $(cat output)"
}

# gate FOLDER FLAG...: measures, learns and catches a planted regression, with the runtime in that folder.
gate() {
    local run=(hipgauge run "${@:2}" --suite quick) part=(--filter '^(event|launch)/')
    rm -rf runs baselines
    expect 0 "" "${run[@]}" -o runs/first
    expect 0 "$1" cat runs/first/process-1.json
    expect 0 "" hipgauge baseline runs/first
    expect 0 "" "${run[@]}" "${part[@]}" -o runs/second --check --output report.html
    HIPGAUGE_SIM_DELAY=hipEventRecord:5000 expect 1 event/record "${run[@]}" "${part[@]}" -o runs/slow --check
    # The committed baselines came along: a run that claims to be an H200's meets that baseline.
    sed -E 's/"gpu_arch": ?"sim"/"gpu_arch": "sm_90"/; s/Simulated device/NVIDIA H200/' runs/first/process-1.json >relabelled.json
    hipgauge check relabelled.json --format json >output 2>/dev/null || true
    grep -q "$elsewhere/venv/.*/sm_90/nvidia-h200.json" output || die "the H200's baseline was not found: $(cat output)"
}

# build_own PREFIX: the example of a user's own benchmark, as own/own-benchmark.
build_own() {
    rm -rf own
    expect 0 "" cmake -S "$1/share/hipgauge/examples/own-benchmark" -B own -DCMAKE_PREFIX_PATH="$1" "${@:2}"
    expect 0 "" cmake --build own
}

say "Installing the wheel"
megabytes=$(($(stat -c %s "$wheel") / 1000000))
[ "$megabytes" -lt 30 ] || die "the wheel has grown to $megabytes MB"
[[ $wheel = *-py3-none-manylinux_2_28_x86_64.whl ]] || die "the wheel has the wrong tags: $wheel"
pip install -q --no-compile "$wheel"
native=$(dirname "$(hipgauge doctor --platform sim --prefix)")
if { readelf -d "$native"/*/bin/* "$native"/sim/lib/hipgauge/*.so && cat "$native"/*/lib/cmake/*/*; } | grep -F "$toolchain"; then
    die "the wheel refers to the machine that built it"
fi
gate "$elsewhere/venv" --platform sim
[ "$(gpu_platform)" != sim ] || expect 3 "--platform sim" hipgauge run -o runs/none --check

say "Starting the wheel's executables for GPUs, which must load their runtimes and find no GPU"
expect 3 "no GPU" hipgauge doctor --platform nvidia
build_own "$(hipgauge doctor --platform nvidia --prefix)" -DCUDAToolkit_ROOT="$toolchain/cuda"
expect 3 "no GPU" own/own-benchmark
if [ -d "$toolchain/hip-sid" ]; then # without which the wheel is built with no executable for AMD
    ROCM_PATH=$toolchain/rocm expect 3 "no GPU" hipgauge doctor --platform amd
    amd=$(hipgauge doctor --platform amd --prefix)
    expect 0 "[libamdhip64.so.7]" readelf -d "$amd/bin/hipgauge-bench-hip7"
    build_own "$amd" -DROCM_PATH="$toolchain/rocm" -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined
    expect 3 "no GPU" own/own-benchmark
fi

say "Gating examples/own-benchmark, built against the wheel's CMake package"
build_own "$(hipgauge doctor --platform sim --prefix)"
own=(--bench own/own-benchmark)
expect 0 "" hipgauge run -o runs/own "${own[@]}"
expect 0 control/cpu_chain cat runs/own/process-1.json
expect 0 "$elsewhere/venv" cat runs/own/process-1.json
expect 0 "" hipgauge baseline runs/own -o own.json
check=("${own[@]}" --check --baseline own.json)
expect 0 "" hipgauge run -o runs/own-again "${check[@]}"
HIPGAUGE_SIM_DELAY=hipMemcpyAsync:5000 expect 1 app/step hipgauge run -o runs/own-slow "${check[@]}"
HIPGAUGE_SIM_WORK=hipMemcpyAsync:500 expect 1 app/step hipgauge run -o runs/own-more-work "${check[@]}"
expect 1 '"lockstep": true' hipgauge ab -o runs/own-ab "${own[@]}" --time 20s --format json \
    --setup old --setup new HIPGAUGE_SIM_DELAY=hipMemcpyAsync:5000

say "Unpacking the archive"
cpack --config "$root/build/sim/CPackConfig.cmake" -B archive >/dev/null
mkdir 'moved here'
tar -xzf archive/hipgauge-bench-*.tar.gz -C 'moved here' --strip-components=1
kibibytes=$(du -sk 'moved here' | cut -f1)
[ "$kibibytes" -lt 8192 ] || die "the installed folder has grown to $kibibytes KiB"
PATH="$elsewhere/moved here/bin:$PATH" gate "$elsewhere/moved here/lib/hipgauge"
build_own "$elsewhere/moved here"
expect 0 "$elsewhere/moved here/lib/hipgauge" own/own-benchmark --info

say "Installing the git URL, for sim and for NVIDIA, whose toolchain it cannot find"
pip uninstall -q -y hipgauge
mkdir clone
# With the compiler's name and the relative paths of build/sim, ccache can reuse its objects.
env -u HIPGAUGE_TOOLCHAIN CXX="${CXX:-c++}" TMPDIR="$elsewhere/clone" CCACHE_BASEDIR="$elsewhere/clone" \
    pip install -q --no-compile "git+file://$root" \
    --config-settings 'cmake.define.HIPGAUGE_PLATFORMS=sim;nvidia'
gate "$elsewhere/venv" --platform sim
expect 2 "scripts/toolchain.sh nvidia" hipgauge doctor --platform nvidia
say "The wheel, the git URL, the archive and the CMake package work outside the checkout"
