if(NOT HIPGAUGE_PLATFORM STREQUAL "sim")
  message(FATAL_ERROR "The C++ tests run on the sim platform. The tests for GPUs are in tests/gpu.")
endif()

add_executable(hipgauge-tests)
hipgauge_sources(hipgauge-tests ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hipgauge-tests PRIVATE hipgauge_harness GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(hipgauge-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT HIPGAUGE_SIM_CLOCK=virtual)
