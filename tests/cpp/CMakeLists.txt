if(NOT HIPGAUGE_PLATFORM STREQUAL "sim")
  message(FATAL_ERROR "The C++ tests run on the sim platform. The tests for GPUs are in tests/gpu.")
endif()

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(hipgauge-tests ${tests})
set_target_properties(hipgauge-tests PROPERTIES UNITY_BUILD OFF)
target_link_libraries(hipgauge-tests PRIVATE hipgauge_harness GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(hipgauge-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT HIPGAUGE_SIM_CLOCK=virtual)
