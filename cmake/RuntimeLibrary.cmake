# Builds a library of the runtime in the forms that users link.

# Copies a public header to include/kiln/ in the build folder, where it finds the others beside it, and appends the
# functions that it declares to LIST.
function(kiln_publish_header header list)
  cmake_path(ABSOLUTE_PATH header)
  cmake_path(GET header FILENAME name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"[a-z/]*/" "#include \"" text "${text}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/kiln/${name} CONTENT @text@ @ONLY)

  string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_ *]*[ *]kiln_[a-z0-9_]+\\(" declared "${text}")
  list(FILTER declared EXCLUDE REGEX "^\n(static|typedef) ")
  list(TRANSFORM declared REPLACE ".*[ *](kiln_[a-z0-9_]+)\\(" "\\1")
  set(${list} ${${list}} ${declared} PARENT_SCOPE)
endfunction()

add_library(kiln_headers INTERFACE)
add_library(Kiln::headers ALIAS kiln_headers)
set_target_properties(kiln_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(kiln_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

# kiln_add_runtime_library(NAME SOURCES file... HEADERS file... [USES name] SYSTEM_LIBRARIES library...) adds the static
# kiln_NAME, or Kiln::NAME_static, and the shared Kiln::NAME, which exports the functions of HEADERS and nothing else.
# With USES_INTERNALS, the shared one has its own copy of what it needs from USES and that does not export.
function(kiln_add_runtime_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_INTERNALS" "USES" "SOURCES;HEADERS;SYSTEM_LIBRARIES")
  set(functions)
  foreach(header ${arg_HEADERS})
    kiln_publish_header(${header} functions)
  endforeach()
  list(JOIN functions "; " functions)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${functions}; local: *; };\n")

  set(static kiln_${name})
  add_library(${static} STATIC ${arg_SOURCES})
  add_library(Kiln::${name}_static ALIAS ${static})
  set_target_properties(${static} PROPERTIES EXPORT_NAME ${name}_static POSITION_INDEPENDENT_CODE ON)

  # It is built in a folder of its own, so that -Lbuild/lib gives a program that runs without a search path.
  set(shared kiln_${name}_shared)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${static}>)
  add_library(Kiln::${name} ALIAS ${shared})
  set_target_properties(
    ${shared} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${static} VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C LINK_DEPENDS ${exports}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/shared)
  target_link_options(${shared} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)

  foreach(target ${static} ${shared})
    target_link_libraries(${target} PUBLIC kiln_headers PRIVATE ${arg_SYSTEM_LIBRARIES})
  endforeach()
  if(arg_USES)
    target_link_libraries(${static} PUBLIC kiln_${arg_USES})
    target_link_libraries(${shared} PUBLIC kiln_${arg_USES}_shared)
    set_target_properties(${shared} PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  if(arg_USES_INTERNALS)
    target_link_libraries(${shared} PRIVATE $<TARGET_FILE:kiln_${arg_USES}> ${arg_SYSTEM_LIBRARIES})
    add_dependencies(${shared} kiln_${arg_USES})
  endif()
endfunction()
