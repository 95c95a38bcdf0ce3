cmake_minimum_required(VERSION 3.22)
project(own-benchmark LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(hipgauge 0.1 REQUIRED)
add_executable(own-benchmark step.cpp)
target_link_libraries(own-benchmark PRIVATE hipgauge::main)
