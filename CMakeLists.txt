cmake_minimum_required(VERSION 3.22)

file(STRINGS src/hipgauge/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(hipgauge VERSION ${version} LANGUAGES NONE)
if(SKBUILD)
  include(cmake/wheel.cmake)
  return()
endif()
enable_language(CXX)

set(HIPGAUGE_PLATFORM "" CACHE STRING "amd, nvidia or sim")
set(HIPGAUGE_BUNDLE "" CACHE PATH "For the wheel: a folder of libraries to install along, and to depend on no other")
option(HIPGAUGE_TESTS "Build the tests" OFF)
if(NOT HIPGAUGE_PLATFORM MATCHES "^(amd|nvidia|sim)$")
  message(FATAL_ERROR "Choose a platform: cmake --preset amd, nvidia or sim (or -DHIPGAUGE_PLATFORM=...).")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# RUNPATH, unlike RPATH, yields to LD_LIBRARY_PATH, which is how a user swaps the runtime.
add_link_options(LINKER:--enable-new-dtags LINKER:--build-id)

include(cmake/dependencies.cmake)
include(cmake/sources.cmake)
add_compile_options(-Wall -Wextra $<IF:$<CXX_COMPILER_ID:GNU>,-Wshadow=local,-Wshadow>)

# Each platform defines the target hipgauge_platform: HIP's headers, its runtime, and the kernels.
include(cmake/kernels.cmake)
include(cmake/${HIPGAUGE_PLATFORM}.cmake)

add_library(hipgauge_harness STATIC)
hipgauge_folders(harness bench/harness)
hipgauge_sources(hipgauge_harness ${harness})
target_include_directories(hipgauge_harness PUBLIC bench)
target_compile_definitions(hipgauge_harness
  PUBLIC HIPGAUGE_VERSION="${PROJECT_VERSION}" HIPGAUGE_BUILD_TYPE="$<LOWER_CASE:$<CONFIG>>")
target_link_libraries(hipgauge_harness
  PUBLIC hipgauge_platform benchmark::benchmark fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
include(cmake/variables.cmake)

# Every executable of benchmarks has this main, and the controls by which its runs are adjusted.
add_library(hipgauge_main STATIC bench/main.cpp)
hipgauge_sources(hipgauge_main bench/control)
target_link_libraries(hipgauge_main PRIVATE hipgauge_harness)

add_executable(hipgauge-bench $<TARGET_OBJECTS:hipgauge_main>)
hipgauge_folders(families bench)
list(FILTER families EXCLUDE REGEX "/bench/(harness|kernels|control)$")
hipgauge_sources(hipgauge-bench ${families})
target_link_libraries(hipgauge-bench PRIVATE hipgauge_harness)

include(cmake/package.cmake)
include(cmake/install.cmake)

if(HIPGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
