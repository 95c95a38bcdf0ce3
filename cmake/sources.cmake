# The sources of one folder are compiled as one file, which takes a third of the time. So the names that they keep
# in unnamed namespaces must differ within a folder, apart from `registrar`, which CMake renames in each.
option(CMAKE_UNITY_BUILD "Compile the sources of each folder as one file" ON)

# Adds the C++ files of these folders. A new file needs no change here.
function(hipgauge_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_UNIQUE_ID registrar)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    get_filename_component(group ${folder} NAME)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# The folders directly below `parent`.
function(hipgauge_folders result parent)
  file(GLOB folders CONFIGURE_DEPENDS ${parent}/*/*.cpp)
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  set(${result} ${folders} PARENT_SCOPE)
endfunction()
