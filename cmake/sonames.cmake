# ROCm 6 and 7 have the same binary interface for the calls that hipgauge makes, but HIP's library has another name in
# each, and none with a version in PyTorch's wheel. So there is a copy of the executable for each name, which `hipgauge`
# chooses by the ROCm at hand: hipgauge-bench-hip6, -hip7 and -hip.
find_program(HIPGAUGE_PATCHELF patchelf)
file(REAL_PATH ${HIPGAUGE_HIP_LIBRARY} library)
if(NOT library MATCHES "libamdhip64\\.so\\.([6-9]|[1-9][0-9])")
  return()
endif()
set(built_for ${CMAKE_MATCH_1})
if(NOT HIPGAUGE_PATCHELF)
  message(WARNING "patchelf is not installed, so hipgauge-bench will run only on HIP ${built_for}.")
  return()
endif()

foreach(major ${built_for} 6 7 "")
  string(REGEX REPLACE "\\.$" "" soname "libamdhip64.so.${major}")
  set(copy hipgauge-bench-hip${major})
  set(rename --replace-needed libamdhip64.so.${built_for} ${soname})
  add_custom_command(TARGET hipgauge-bench POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy hipgauge-bench ${copy} COMMAND ${HIPGAUGE_PATCHELF} ${rename} ${copy} VERBATIM)
  # From the installed file, which has another run path.
  install(CODE "set(bin \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin\")
    file(COPY_FILE \"\${bin}/hipgauge-bench\" \"\${bin}/${copy}\")
    execute_process(COMMAND \"${HIPGAUGE_PATCHELF}\" ${rename} \"\${bin}/${copy}\" COMMAND_ERROR_IS_FATAL ANY)")
endforeach()
