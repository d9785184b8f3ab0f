# The Python package. pip installs it through pyproject.toml. A plain build leaves it ready to import from python/.
option(KILN_PYTHON "Build the Python package where Python's headers are installed" ${PROJECT_IS_TOP_LEVEL})
if(NOT KILN_PYTHON)
  return()
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "kiln needs the headers of Python 3.11 or later. On Debian: apt install python3-dev")
elseif(NOT Python_FOUND)
  message(STATUS "The headers of Python 3.11 or later were not found, so the Python package is left out")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/kiln)
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(kiln_python MODULE ${sources})
set_target_properties(kiln_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so C_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
target_include_directories(kiln_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(kiln_python PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_python PRIVATE kiln_runtime)
target_link_options(kiln_python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(kiln_python kiln)

# Links, so that a change to a module needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kiln kiln/*)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kiln/${module} ${package}/${module} SYMBOLIC)
endforeach()
add_custom_command(TARGET kiln_python POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:kiln> ${package}/kiln)

if(SKBUILD)
  install(TARGETS kiln kiln_python DESTINATION kiln COMPONENT python)
  # The package cannot tell where pip puts scripts, and a script that started Python first would slow every build.
  install(TARGETS kiln DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
