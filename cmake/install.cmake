# A folder that runs wherever it is put: bin/hipgauge-bench, and in lib/hipgauge the libraries that a GPU node
# may lack. The C and C++ runtimes, the driver and ROCm stay the node's own.
set_target_properties(hipgauge-bench PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/hipgauge;${HIPGAUGE_RUNTIME_FOLDERS}")
install(TARGETS hipgauge-bench RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET libraries
  PRE_INCLUDE_REGEXES "^lib(benchmark|fmt|cudart|stdc\\+\\+)\\."
  PRE_EXCLUDE_REGEXES "."
  POST_EXCLUDE_REGEXES "^/(usr/)?lib.*/libstdc\\+\\+"
  LIBRARY DESTINATION lib/hipgauge)
install(FILES LICENSE DESTINATION share/doc/hipgauge)
install(DIRECTORY examples DESTINATION share/hipgauge USE_SOURCE_PERMISSIONS PATTERN runs EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME hipgauge-bench-${PROJECT_VERSION}-${HIPGAUGE_PLATFORM}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
