# An installed ROCm, as it is: at ROCM_PATH, from pip, in /opt/rocm, or from the distribution's packages.
execute_process(COMMAND rocm-sdk path --root OUTPUT_VARIABLE from_pip OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(roots ${ROCM_PATH} $ENV{ROCM_PATH} $ENV{HIP_PATH} ${from_pip} /opt/rocm)
# hipcc is deprecated, but only it knows the layouts of old releases and of distributions.
find_program(HIPGAUGE_HIPCC NAMES hipcc amdclang++ NAMES_PER_DIR HINTS ${roots} PATH_SUFFIXES bin)
if(HIPGAUGE_HIPCC)
  get_filename_component(beside_compiler ${HIPGAUGE_HIPCC}/../.. ABSOLUTE)
  find_path(HIPGAUGE_HIP_INCLUDE hip/hip_runtime_api.h HINTS ${beside_compiler} ${roots} PATH_SUFFIXES include)
  find_library(HIPGAUGE_HIP_LIBRARY amdhip64 HINTS ${beside_compiler} ${roots} PATH_SUFFIXES lib lib64)
endif()
if(NOT HIPGAUGE_HIPCC OR NOT HIPGAUGE_HIP_INCLUDE OR NOT HIPGAUGE_HIP_LIBRARY)
  message(FATAL_ERROR "No ROCm with hipcc or amdclang++, HIP's headers and libamdhip64 was found. Set ROCM_PATH, "
    "or install it (on Debian: apt-get install hipcc).")
endif()

get_filename_component(compiler_name ${HIPGAUGE_HIPCC} NAME)
if(compiler_name MATCHES "clang")
  set(compile ${HIPGAUGE_HIPCC} -x hip)
  set(module_flags --cuda-device-only -c)
else()
  # Without HIP_PLATFORM, hipcc turns to nvcc where it finds one.
  set(compile ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${HIPGAUGE_HIPCC})
  set(module_flags --genco)
endif()

separate_arguments(flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
list(APPEND compile ${flags})

function(keep_those_that_compile result)
  set(known "")
  foreach(candidate ${ARGN})
    execute_process(COMMAND ${compile} --offload-arch=${candidate} -x hip -E /dev/null
      RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(NOT refused)
      list(APPEND known ${candidate})
    endif()
  endforeach()
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# As asked, else the GPUs present, else the usual ones. An integrated GPU may be too new for the compiler.
set(architectures ${CMAKE_HIP_ARCHITECTURES} ${GPU_TARGETS} ${AMDGPU_TARGETS})
find_program(HIPGAUGE_AGENT_ENUMERATOR rocm_agent_enumerator HINTS ${beside_compiler} PATH_SUFFIXES bin)
if(NOT architectures AND HIPGAUGE_AGENT_ENUMERATOR AND EXISTS /dev/kfd)
  execute_process(COMMAND ${HIPGAUGE_AGENT_ENUMERATOR} OUTPUT_VARIABLE agents ERROR_QUIET)
  string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" present "${agents}")
  keep_those_that_compile(architectures ${present})
endif()
if(NOT architectures)
  keep_those_that_compile(architectures gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1102
    gfx1150 gfx1151 gfx1200 gfx1201)
endif()
if(NOT architectures)
  message(FATAL_ERROR "${HIPGAUGE_HIPCC} compiles for none of the usual GPUs. Set CMAKE_HIP_ARCHITECTURES.")
endif()
list(REMOVE_DUPLICATES architectures)
message(STATUS "HIP: ${HIPGAUGE_HIPCC}, for ${architectures}")
list(TRANSFORM architectures PREPEND --offload-arch=)

hipgauge_gpu_platform(COMPILE ${compile} ${architectures} OBJECT_FLAGS -fPIC MODULE_FLAGS ${module_flags})
target_include_directories(hipgauge_platform SYSTEM PUBLIC ${HIPGAUGE_HIP_INCLUDE})
target_compile_definitions(hipgauge_platform PUBLIC __HIP_PLATFORM_AMD__)
target_link_libraries(hipgauge_platform PUBLIC ${HIPGAUGE_HIP_LIBRARY})

# The node's own ROCm is what is measured, so an installed copy looks for it and does not bundle it.
# /opt/rocm comes first, since an upgrade moves that link and may leave the old release in place.
set(HIPGAUGE_RUNTIME_FOLDERS /opt/rocm/lib)
if(NOT HIPGAUGE_BUNDLE)
  get_filename_component(built_against ${HIPGAUGE_HIP_LIBRARY} DIRECTORY)
  list(APPEND HIPGAUGE_RUNTIME_FOLDERS ${built_against})
endif()
