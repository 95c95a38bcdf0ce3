# What pip builds: each platform in a build folder of its own, installed into the package as native/PLATFORM.
# A platform that this machine's toolchains cannot build leaves the reason there, for `hipgauge` to tell.
set(HIPGAUGE_PLATFORMS sim amd nvidia CACHE STRING "The platforms to build")
option(HIPGAUGE_PORTABLE "Build with the toolchain of scripts/wheel.sh, and leave no platform out" OFF)

if(HIPGAUGE_PORTABLE)
  set(settings -C ${PROJECT_SOURCE_DIR}/cmake/portable.cmake)
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(staged ${PROJECT_BINARY_DIR}/native)
file(REMOVE_RECURSE ${staged})

# Runs CMake, unless an earlier step has failed.
macro(step)
  if(NOT failed)
    execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  endif()
endmacro()

foreach(platform ${HIPGAUGE_PLATFORMS})
  message(STATUS "Building hipgauge-bench for ${platform}")
  set(folder ${PROJECT_BINARY_DIR}-${platform})
  set(failed FALSE)
  step(-S ${PROJECT_SOURCE_DIR} -B ${folder} -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
    -DHIPGAUGE_PLATFORM=${platform} ${settings} --log-level=WARNING)
  step(--build ${folder} --parallel ${cores})
  step(--install ${folder} --prefix ${staged}/${platform})
  if(failed AND (HIPGAUGE_PORTABLE OR platform STREQUAL "sim"))
    message(NOTICE "${log}")
    message(FATAL_ERROR "hipgauge-bench for ${platform} could not be built. hipgauge's wheel needs no compiler.")
  elseif(failed)
    message(WARNING "Left out hipgauge-bench for ${platform}:\n${log}")
    # From the first error on, without CMake's own frame around it.
    string(REGEX MATCH "(CMake Error|FAILED:|[^\n]*error:).*" why "${log}")
    string(REGEX REPLACE "CMake Error at [^\n]*\n|Call Stack.*|-- Configuring incomplete.*" "" why "${why}")
    string(REGEX REPLACE "[ \n]+" " " why "${why}")
    string(SUBSTRING "${why}" 0 2000 why)
    file(REMOVE_RECURSE ${folder} ${staged}/${platform})
    file(WRITE ${staged}/${platform}/left-out.txt "${why}")
  endif()
endforeach()

install(DIRECTORY ${staged} DESTINATION hipgauge USE_SOURCE_PERMISSIONS)
install(DIRECTORY baselines/ DESTINATION hipgauge/committed_baselines)
