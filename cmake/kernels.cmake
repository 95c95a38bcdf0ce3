# Builds bench/kernels with a GPU compiler, as the target hipgauge_platform.
#
# The compiler is called directly. CMake's HIP language fails on Debian 12's layout and needs CMake 3.28 for
# NVIDIA, while two plain commands serve every layout alike.
function(hipgauge_gpu_platform)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "COMPILE;OBJECT_FLAGS;MODULE_FLAGS")
  set(source ${PROJECT_SOURCE_DIR}/bench/kernels)
  set(object ${PROJECT_BINARY_DIR}/kernels.o)
  set(compile ${arg_COMPILE} -std=c++17 -O3 -I${PROJECT_SOURCE_DIR}/bench)
  add_custom_command(OUTPUT ${object} COMMAND ${compile} ${arg_OBJECT_FLAGS} -c ${source}/kernels.hip -o ${object}
    DEPENDS ${source}/kernels.hip ${source}/kernels.hpp VERBATIM)
  set(images "")
  foreach(name module many_kernels scratch heap)
    set(image ${PROJECT_BINARY_DIR}/${name}.bin)
    add_custom_command(OUTPUT ${image} COMMAND ${compile} ${arg_MODULE_FLAGS} ${source}/${name}.hip -o ${image}
      DEPENDS ${source}/${name}.hip VERBATIM)
    list(APPEND images ${image})
  endforeach()
  add_library(hipgauge_platform STATIC ${object} ${source}/module_image.cpp)
  set_source_files_properties(${source}/module_image.cpp PROPERTIES
    OBJECT_DEPENDS "${images}" COMPILE_DEFINITIONS "HIPGAUGE_IMAGE_FOLDER=\"${PROJECT_BINARY_DIR}\"")
  set_target_properties(hipgauge_platform PROPERTIES UNITY_BUILD OFF)
  target_include_directories(hipgauge_platform PRIVATE ${PROJECT_SOURCE_DIR}/bench)
endfunction()
