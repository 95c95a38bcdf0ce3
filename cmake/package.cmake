# The harness as a CMake package, for benchmarks in other projects.
include(CMakePackageConfigHelpers)

install(TARGETS hipgauge_harness hipgauge_main hipgauge_platform
  ARCHIVE DESTINATION lib/hipgauge LIBRARY DESTINATION lib/hipgauge)
install(DIRECTORY bench/harness bench/kernels DESTINATION include/hipgauge FILES_MATCHING PATTERN *.hpp)
install(FILES bench/hipgauge.hpp DESTINATION include/hipgauge)

get_target_property(platform_definitions hipgauge_platform INTERFACE_COMPILE_DEFINITIONS)
if(HIPGAUGE_PLATFORM STREQUAL "sim")
  install(DIRECTORY sim/include/ DESTINATION include/hipgauge/sim)
  set(platform_kind SHARED)
  set(platform_file libhipgauge-sim.so)
  set(platform_includes [[${_hipgauge_headers}/sim]])
else()
  set(platform_kind STATIC)
  set(platform_file libhipgauge_platform.a)
  if(HIPGAUGE_BUNDLE)
    # The wheel holds HIP's headers, and the rest is found on the user's machine.
    install(DIRECTORY ${HIPGAUGE_HIP_INCLUDE}/hip DESTINATION include/hipgauge/platform)
    install(FILES cmake/find-${HIPGAUGE_PLATFORM}.cmake DESTINATION lib/cmake/hipgauge RENAME find-platform.cmake)
    set(platform_includes [[${_hipgauge_headers}/platform;${hipgauge_CUDA_INCLUDE}]])
    set(platform_libraries [[${hipgauge_RUNTIME}]])
  else()
    # HIP's headers and runtime stay where this build found them.
    get_target_property(platform_includes hipgauge_platform INTERFACE_INCLUDE_DIRECTORIES)
    get_target_property(platform_libraries hipgauge_platform INTERFACE_LINK_LIBRARIES)
  endif()
endif()
get_directory_property(link_options LINK_OPTIONS)

set(config ${PROJECT_BINARY_DIR}/package/hipgauge-config)
configure_package_config_file(cmake/hipgauge-config.cmake.in ${config}.cmake INSTALL_DESTINATION lib/cmake/hipgauge
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# A project written against an earlier release must still find this one.
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION lib/cmake/hipgauge)
