#!/usr/bin/env bash
# Unpacks a toolchain below build/toolchain (or $HIPGAUGE_TOOLCHAIN). Needs no root, and changes nothing on the system.
#
#   toolchain.sh nvidia          HIP 5.7's headers from Debian 13, and the CUDA 12.9 that matches them
#   toolchain.sh libraries       current Google Benchmark, fmt, nlohmann-json and GoogleTest from conda-forge
#   toolchain.sh headers SUITE   HIP's headers from a Debian suite, for example sid
#   toolchain.sh portable        compilers for glibc 2.28 and for AMD's GPUs, and ROCm 6.3's runtime, from conda-forge
#   toolchain.sh bundle          the libraries that the wheel holds, after `portable`
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# from_debian deb|deb-src SUITE FOLDER APT_COMMAND...: downloads into a new folder, with package lists of its own.
from_debian() {
    local kind=$1 suite=$2 folder=$3 keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror
    [ -r "$keys" ] || die "parts of this toolchain are taken from Debian, and this is not Debian. See docs/building.md."
    # shellcheck disable=SC2016 # apt expands the field
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | sed -n 1p)
    rm -rf "$folder"
    mkdir -p "$folder/lists/partial"
    echo "$kind [signed-by=$keys] $mirror $suite main" >"$folder/sources.list"
    local private=(-qq "-oDir::Etc::SourceList=$folder/sources.list" -oDir::Etc::SourceParts=- -oAcquire::Languages=none
        "-oDir::State::Lists=$folder/lists" -oDir::State::status=/dev/null "-oDir::Cache=$folder" "-oAPT::Sandbox::User=$(id -un)")
    (cd "$folder" && apt-get "${private[@]}" update && apt-get "${private[@]}" "${@:4}" >/dev/null)
}

debian_hip_headers() {
    local suite=$1 target=$toolchain/hip-$1
    [ -d "$target" ] && return
    say "Unpacking HIP's headers from Debian $suite into $target"
    from_debian deb "$suite" "$target.partial" download libamdhip64-dev
    dpkg -x "$target.partial"/libamdhip64-dev_*.deb "$target.partial/unpacked"
    mv "$target.partial/unpacked/usr" "$target"
    rm -rf "$target.partial"
}

# static_library ARCHIVE NAME CMAKE_OPTION...: builds it into the bundle, since packaged builds need a newer C++ library.
static_library() {
    local source=$bundle.sources/$2
    mkdir "$source"
    tar -xf "$1" -C "$source" --strip-components=1
    cmake -S "$source" -B "$source/out" -Wno-dev --log-level=ERROR -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' \
        -DCMAKE_CXX_COMPILER="$toolchain/portable/bin/x86_64-conda-linux-gnu-g++" -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
        -DCMAKE_INSTALL_PREFIX="$bundle" -DCMAKE_INSTALL_LIBDIR=lib "${@:3}" >/dev/null
    cmake --build "$source/out" --target install --parallel "$(nproc)" >/dev/null
    install -D -t "$bundle/share/doc/$2" "$source"/LICENSE*
}

# conda_licences PREFIX PACKAGE...: copies them into the bundle.
conda_licences() {
    local package unpacked
    for package in "${@:2}"; do
        unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$toolchain/$1/conda-meta/$package"-[0-9]*.json)
        cp -r "$unpacked/info/licenses" "$bundle/share/doc/$package"
    done
}

# What each platform's folder in the wheel holds of other projects, laid out as it is there.
bundled_libraries() {
    local bundle=$toolchain/bundle library
    [ -e "$bundle.complete" ] && return
    say "Building the wheel's libraries in $bundle"
    rm -rf "$bundle"
    from_debian deb-src trixie "$bundle.sources" source --download-only benchmark fmtlib
    static_library "$bundle.sources"/benchmark_*.orig.tar.?z benchmark -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
        -DBENCHMARK_ENABLE_TESTING=OFF -DBENCHMARK_ENABLE_WERROR=OFF -DBENCHMARK_INSTALL_DOCS=OFF
    static_library "$bundle.sources"/fmtlib_*.orig.tar.?z fmt -DFMT_TEST=OFF -DFMT_DOC=OFF
    rm -rf "$bundle.sources" "$bundle/lib/pkgconfig"
    for library in libdw.so.1 libelf.so.1 libz.so.1 libzstd.so.1 liblzma.so.5 libbz2.so.1.0; do
        install -D "$toolchain/elfutils/lib/$library" "$bundle/lib/hipgauge/symbols/$library"
    done
    conda_licences elfutils elfutils libzlib zstd liblzma bzip2
    conda_licences portable nlohmann_json
    touch "$bundle.complete"
}

mkdir -p "$toolchain"
case ${1:-} in
nvidia)
    debian_hip_headers trixie
    conda_prefix cuda cuda-version=12.9 cuda-nvcc-impl=12.9.86 cuda-cudart-dev=12.9.79 \
        cuda-cudart-static=12.9.79 cuda-profiler-api
    ;;
libraries) conda_prefix libraries benchmark=1.9.5 fmt nlohmann_json gtest gmock ;;
headers) debian_hip_headers "${2:?name a Debian suite}" ;;
portable)
    # The shipped baselines have this compiler, and the harness's own instructions are compared only under the same.
    conda_prefix portable gxx_impl_linux-64=12.4 sysroot_linux-64=2.28 nlohmann_json clang-20 clang-tools=20 lld=20
    conda_prefix rocm hip-runtime-amd=6.3.3 rocm-device-libs=6.4.3
    conda_prefix elfutils --no-deps elfutils=0.194 libzlib zstd liblzma bzip2
    ;;
bundle) bundled_libraries ;;
*) die "usage: $0 nvidia | libraries | headers SUITE | portable | bundle" ;;
esac
