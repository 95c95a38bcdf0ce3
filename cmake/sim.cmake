# A shared library, as real runtimes are, so that swapping it by LD_LIBRARY_PATH can be tested.
add_library(hipgauge_platform SHARED)
hipgauge_sources(hipgauge_platform sim)
set_target_properties(hipgauge_platform PROPERTIES OUTPUT_NAME hipgauge-sim)
target_include_directories(hipgauge_platform PUBLIC sim/include PRIVATE bench)
target_compile_definitions(hipgauge_platform PUBLIC HIPGAUGE_SIM)
target_link_libraries(hipgauge_platform PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
