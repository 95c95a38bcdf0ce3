cmake_minimum_required(VERSION 3.22)

file(STRINGS src/hipgauge/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(hipgauge VERSION ${version} LANGUAGES CXX)

set(HIPGAUGE_PLATFORM "" CACHE STRING "amd, nvidia or sim")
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
add_compile_options(-Wall -Wextra -Wshadow)

# Each platform defines the target hipgauge_platform: HIP's headers, its runtime, and the kernels.
include(cmake/kernels.cmake)
include(cmake/${HIPGAUGE_PLATFORM}.cmake)

file(GLOB harness CONFIGURE_DEPENDS bench/harness/*/*.cpp)
add_library(hipgauge_harness STATIC ${harness})
target_include_directories(hipgauge_harness PUBLIC bench)
target_link_libraries(hipgauge_harness PUBLIC hipgauge_platform benchmark::benchmark fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hipgauge_harness PUBLIC nlohmann_json::nlohmann_json)
include(cmake/symbols.cmake OPTIONAL)
target_precompile_headers(hipgauge_harness PUBLIC <fmt/format.h> <chrono> <filesystem> <functional> <map> <memory> <set> <vector>)
set_source_files_properties(bench/harness/machine/fingerprint.cpp bench/main.cpp PROPERTIES
  COMPILE_DEFINITIONS "HIPGAUGE_VERSION=\"${PROJECT_VERSION}\";HIPGAUGE_BUILD_TYPE=\"$<LOWER_CASE:$<CONFIG>>\"")

# Every executable of benchmarks has this main, and the controls by which its runs are adjusted.
file(GLOB controls CONFIGURE_DEPENDS bench/control/*.cpp)
add_library(hipgauge_main STATIC bench/main.cpp ${controls})
target_link_libraries(hipgauge_main PRIVATE hipgauge_harness)

# A new file in a family's folder needs no change here.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*/*.cpp)
list(FILTER benchmarks EXCLUDE REGEX "/bench/(harness|kernels|control)/[^/]*$")
add_executable(hipgauge-bench $<TARGET_OBJECTS:hipgauge_main> ${benchmarks})
target_link_libraries(hipgauge-bench PRIVATE hipgauge_harness)

include(cmake/package.cmake)
include(cmake/install.cmake)

if(HIPGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
