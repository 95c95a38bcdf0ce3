# The settings by which the wheel's executables run on any Linux with glibc 2.28, from `scripts/toolchain.sh portable`.
set(toolchain $ENV{HIPGAUGE_TOOLCHAIN})
set(compilers ${toolchain}/portable)
set(target x86_64-conda-linux-gnu)

set(CMAKE_CXX_COMPILER ${compilers}/bin/${target}-g++ CACHE FILEPATH "")
# Static and hidden, since ROCm may need a newer C++ library than any that the wheel could hold.
set(link_flags "-static-libstdc++ -Wl,--exclude-libs,libstdc++.a -Wl,--allow-shlib-undefined,--strip-debug,--gc-sections")
set(CMAKE_EXE_LINKER_FLAGS "${link_flags}" CACHE STRING "")
set(CMAKE_SHARED_LINKER_FLAGS "${link_flags}" CACHE STRING "")

set(HIPGAUGE_BUNDLE ${toolchain}/bundle CACHE PATH "")
set(CMAKE_PREFIX_PATH ${toolchain}/bundle CACHE STRING "")
set(nlohmann_json_DIR ${compilers}/share/cmake/nlohmann_json CACHE PATH "")

if(HIPGAUGE_PLATFORM STREQUAL "amd")
  set(HIPGAUGE_HIPCC ${compilers}/bin/clang++-20 CACHE FILEPATH "")
  set(HIPGAUGE_HIP_INCLUDE ${toolchain}/hip-sid/include CACHE PATH "")
  set(HIPGAUGE_HIP_LIBRARY ${toolchain}/rocm/lib/libamdhip64.so CACHE FILEPATH "")
  set(CMAKE_HIP_FLAGS "'--rocm-path=${toolchain}/hip-sid' '--rocm-device-lib-path=${toolchain}/rocm/lib/amdgcn/bitcode' \
    --target=${target} '--gcc-toolchain=${compilers}' '--sysroot=${compilers}/${target}/sysroot' -mcode-object-version=6"
    CACHE STRING "")
  # Instinct GPUs get code of their own. A generic target serves a whole generation of Radeons.
  set(GPU_TARGETS gfx908 gfx90a gfx942 gfx950 gfx9-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic
    CACHE STRING "")
elseif(HIPGAUGE_PLATFORM STREQUAL "nvidia")
  set(HIPGAUGE_HIP_INCLUDE ${toolchain}/hip-trixie/include CACHE PATH "")
  set(CUDAToolkit_ROOT ${toolchain}/cuda CACHE PATH "")
endif()
