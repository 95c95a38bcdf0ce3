# A folder that runs wherever it is put: bin/hipgauge-bench, and in lib/hipgauge the libraries that a GPU node
# may lack. The C and C++ runtimes, the driver and ROCm stay the node's own.
set(run_path $ORIGIN/../lib/hipgauge $ORIGIN/../lib/hipgauge/symbols ${HIPGAUGE_RUNTIME_FOLDERS})
set_target_properties(hipgauge-bench PROPERTIES INSTALL_RPATH "${run_path}")
if(HIPGAUGE_BUNDLE)
  install(TARGETS hipgauge-bench RUNTIME DESTINATION bin)
  install(DIRECTORY ${HIPGAUGE_BUNDLE}/ DESTINATION . USE_SOURCE_PERMISSIONS)
  # conda-forge's compiler adds its own folder to every run path.
  find_program(HIPGAUGE_PATCHELF patchelf REQUIRED)
  list(JOIN run_path : joined)
  install(CODE "set(patchelf [[${HIPGAUGE_PATCHELF}]])\nset(run_path [[${joined}]])")
  install(CODE [[
    execute_process(COMMAND ${patchelf} --set-rpath ${run_path} ${CMAKE_INSTALL_PREFIX}/bin/hipgauge-bench
      COMMAND_ERROR_IS_FATAL ANY)
    file(GLOB libraries ${CMAKE_INSTALL_PREFIX}/lib/hipgauge/*.so)
    foreach(library ${libraries})
      execute_process(COMMAND ${patchelf} --remove-rpath ${library} COMMAND_ERROR_IS_FATAL ANY)
    endforeach()]])
else()
  install(TARGETS hipgauge-bench RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
  install(RUNTIME_DEPENDENCY_SET libraries
    PRE_INCLUDE_REGEXES "^lib(benchmark|fmt|cudart|stdc\\+\\+)\\."
    PRE_EXCLUDE_REGEXES "."
    POST_EXCLUDE_REGEXES "^/(usr/)?lib.*/libstdc\\+\\+"
    LIBRARY DESTINATION lib/hipgauge)
endif()
if(HIPGAUGE_PLATFORM STREQUAL "amd")
  include(cmake/sonames.cmake)
endif()
install(FILES LICENSE DESTINATION share/doc/hipgauge)
install(DIRECTORY examples DESTINATION share/hipgauge USE_SOURCE_PERMISSIONS PATTERN runs EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME hipgauge-bench-${PROJECT_VERSION}-${HIPGAUGE_PLATFORM}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
