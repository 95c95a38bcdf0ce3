# Libraries come from the system or CMAKE_PREFIX_PATH. A pinned download is the last resort.
include(FetchContent)

macro(hipgauge_dependency package least_version repository tag)
  find_package(${package} ${least_version} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(WARNING "${package} ${least_version} or later is not installed. Downloading ${tag} from ${repository}.")
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
set(BENCHMARK_ENABLE_WERROR OFF CACHE BOOL "")
set(FMT_INSTALL OFF CACHE BOOL "")
set(INSTALL_GTEST OFF CACHE BOOL "")

find_package(Threads REQUIRED)
hipgauge_dependency(benchmark 1.7.1 https://github.com/google/benchmark.git v1.9.5)
hipgauge_dependency(fmt 9 https://github.com/fmtlib/fmt.git 11.2.0)
if(HIPGAUGE_TESTS)
  hipgauge_dependency(GTest 1.11 https://github.com/google/googletest.git v1.15.2)
endif()
