#!/usr/bin/env bash
# Installs the wheel, the git URL and the archive outside the checkout, and does the main job there on sim.
# Then builds the example of a user's own benchmark against the archive, and gates it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"

elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
build sim
cd "$elsewhere"

cpack --config "$root/build/sim/CPackConfig.cmake" -B archive >/dev/null
mkdir 'moved here'
tar -xzf archive/hipgauge-bench-*.tar.gz -C 'moved here' --strip-components=1
"$root/.venv/bin/pip" wheel -q --disable-pip-version-check --no-deps -w wheel "$root"
"$root/.venv/bin/python" -m venv venv
export HIPGAUGE_SIM_CLOCK=virtual PIP_DISABLE_PIP_VERSION_CHECK=1

# expect CODE COMMAND...: leaves what the command printed in `output`.
expect() {
    local wanted=$1 code=0
    shift
    "$@" >output 2>&1 || code=$?
    [ "$code" = "$wanted" ] || die "'$*' exited $code, not $wanted: $(cat output)"
}

for source in wheel/hipgauge-*.whl "git+file://$root"; do
    say "Installing $source"
    venv/bin/pip uninstall -q -y hipgauge 2>/dev/null
    venv/bin/pip install -q "$source"
    rm -rf runs baselines
    (
        PATH="$elsewhere/moved here/bin:$elsewhere/venv/bin:$PATH"
        expect 0 hipgauge run -o runs/first --suite quick
        expect 0 hipgauge baseline runs/first
        expect 0 hipgauge run -o runs/second --suite quick --check --output report.html
        HIPGAUGE_SIM_DELAY=hipEventRecord:5000 expect 1 hipgauge run -o runs/slow --suite quick --check
        grep -q event/record output
        grep -q "$elsewhere/moved here/lib/hipgauge" runs/first/process-1.json
        # The committed baselines came along: a run that claims to be an H200's meets that baseline.
        sed 's/"gpu_arch": "sim"/"gpu_arch": "sm_90"/; s/Simulated device/NVIDIA H200/' runs/first/process-1.json >relabelled.json
        hipgauge check relabelled.json --format json >output 2>/dev/null || true
        grep -q "$elsewhere/venv/.*/sm_90/nvidia-h200.json" output
    )
done

kibibytes=$(du -sk 'moved here' | cut -f1)
[ "$kibibytes" -lt 8192 ] || die "the installed folder has grown to $kibibytes KiB"

say "Building examples/own-benchmark against the installed package"
cp -r 'moved here/share/hipgauge/examples/own-benchmark' project
expect 0 cmake -S project -B own -DCMAKE_PREFIX_PATH="$elsewhere/moved here"
expect 0 cmake --build own
own=(--bench own/own-benchmark)
expect 0 venv/bin/hipgauge run -o runs/own "${own[@]}"
grep -q control/cpu_chain runs/own/process-1.json
grep -q "$elsewhere/moved here/lib/hipgauge" runs/own/process-1.json
expect 0 venv/bin/hipgauge baseline runs/own -o own.json
gate=("${own[@]}" --check --baseline own.json)
expect 0 venv/bin/hipgauge run -o runs/own-again "${gate[@]}"
HIPGAUGE_SIM_DELAY=hipMemcpyAsync:5000 expect 1 venv/bin/hipgauge run -o runs/own-slow "${gate[@]}"
grep -q app/step output
if [ "$(uname -m)" = x86_64 ]; then # where work can be counted
    HIPGAUGE_SIM_WORK=hipMemcpyAsync:500 expect 1 venv/bin/hipgauge run -o runs/own-more-work "${gate[@]}"
fi
expect 1 venv/bin/hipgauge ab -o runs/own-ab "${own[@]}" --time 20s --format json \
    --setup old --setup new HIPGAUGE_SIM_DELAY=hipMemcpyAsync:5000
grep -q '"lockstep": true' output
say "The wheel, the git URL, the archive and the CMake package work outside the checkout"
