# The rules by which variables are recorded have one source, which the Python package reads too.
set(rules_file ${PROJECT_SOURCE_DIR}/src/hipgauge/variables.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules_file})
file(READ ${rules_file} rules)

set(constants "")
foreach(rule runtime unrelated secret_name secret_value)
  string(JSON count LENGTH "${rules}" ${rule})
  math(EXPR last "${count} - 1")
  string(JSON joined GET "${rules}" ${rule} 0)
  foreach(index RANGE 1 ${last})
    string(JSON pattern GET "${rules}" ${rule} ${index})
    string(APPEND joined "|${pattern}")
  endforeach()
  string(APPEND constants "inline constexpr const char* ${rule} = R\"rule(${joined})rule\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/variable_rules.hpp
  CONTENT "#pragma once\nnamespace hipgauge::variable_rules {\n@constants@}\n" @ONLY)
target_include_directories(hipgauge_harness PRIVATE ${PROJECT_BINARY_DIR}/generated)
