# kiln_add_library(TARGET GRAPH file [STATIC|SHARED] ...) compiles a graph into a library with a header.
# kiln's manual describes the options, under "Build systems".
#
# kiln writes an object file, which CMake archives or links. So the target is an ordinary library, to be linked,
# versioned, installed and exported like any other.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

# The functions below whose names start with an underscore read the `target` and `arg_` variables of their caller.
function(_kiln_refuse)
  message(FATAL_ERROR "kiln_add_library(${target}): " ${ARGV})
endfunction()

function(_kiln_check_arguments)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    _kiln_refuse("expected a keyword, such as GRAPH, found '${word}'")
  elseif(NOT arg_GRAPH)
    _kiln_refuse("expected GRAPH and a file, as in kiln_add_library(crf GRAPH crf.mlir)")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    list(GET arg_KEYWORDS_MISSING_VALUES 0 word)
    _kiln_refuse("expected a value after ${word}")
  elseif(arg_STATIC AND arg_SHARED)
    _kiln_refuse("expected STATIC or SHARED, found both")
  elseif(DEFINED arg_NAME AND NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    _kiln_refuse("expected a C identifier after NAME, found '${arg_NAME}'")
  elseif(DEFINED arg_TARGET AND NOT arg_TARGET MATCHES "^(cpu|cuda)$")
    _kiln_refuse("expected cpu or cuda after TARGET, found '${arg_TARGET}'")
  elseif(NOT CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
    _kiln_refuse("the project must enable C or CXX")
  endif()
endfunction()

function(_kiln_find_command result digest)
  if(NOT KILN_EXECUTABLE AND TARGET Kiln::kiln)
    set(${result} "$<TARGET_FILE:Kiln::kiln>" PARENT_SCOPE)
    set(${digest} "$<TARGET_PROPERTY:Kiln::kiln,KILN_DIGEST>" PARENT_SCOPE)
    return()
  endif()
  find_program(KILN_EXECUTABLE kiln NO_CMAKE_FIND_ROOT_PATH DOC "The kiln command that compiles graphs")
  if(NOT EXISTS "${KILN_EXECUTABLE}")
    _kiln_refuse("found no kiln command that runs on this machine. Install one, or set KILN_EXECUTABLE to its path")
  endif()
  set(${result} "${KILN_EXECUTABLE}" PARENT_SCOPE)
  set(${digest} "" PARENT_SCOPE)
endfunction()

# A relative path is that of a source file, or else of one that a rule writes in the binary folder.
function(_kiln_find_graph result)
  set(built "${CMAKE_CURRENT_BINARY_DIR}/${arg_GRAPH}")
  if(IS_ABSOLUTE "${arg_GRAPH}" OR arg_GRAPH MATCHES "^\\$<")
    set(${result} "${arg_GRAPH}" PARENT_SCOPE)
  elseif(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${arg_GRAPH}")
    set(${result} "${CMAKE_CURRENT_SOURCE_DIR}/${arg_GRAPH}" PARENT_SCOPE)
  else()
    get_source_file_property(generated "${built}" GENERATED)
    if(NOT generated AND NOT EXISTS "${built}")
      _kiln_refuse("there is no graph ${arg_GRAPH} in ${CMAKE_CURRENT_SOURCE_DIR}, and no rule so far writes it")
    endif()
    set(${result} "${built}" PARENT_SCOPE)
  endif()
endfunction()

# Each keyword stands for the option of the same name.
function(_kiln_spell_options result)
  if(NOT DEFINED arg_CPU AND NOT arg_TARGET STREQUAL "cuda")
    set(arg_CPU ${KILN_CPU})
  endif()
  string(REPLACE ";" "," arg_CPU "${arg_CPU}")
  if(NOT DEFINED arg_TRIPLE)
    set(arg_TRIPLE ${KILN_TRIPLE})
  endif()
  if(NOT arg_TRIPLE AND CMAKE_CROSSCOMPILING)
    set(triples ${CMAKE_C_COMPILER_TARGET} ${CMAKE_CXX_COMPILER_TARGET})
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}-${CMAKE_SYSTEM_NAME}-gnu" system)
    list(APPEND triples ${system})
    list(GET triples 0 arg_TRIPLE)
  endif()

  set(options)
  foreach(keyword IN LISTS ARGN)
    string(TOLOWER "--${keyword}" option)
    string(REPLACE _ - option ${option})
    foreach(value IN LISTS arg_${keyword})
      list(APPEND options ${option} "${value}")
    endforeach()
  endforeach()
  set(${result} ${options} ${arg_FLAGS} PARENT_SCOPE)
endfunction()

# Sources and objects become part of the library. Targets and other libraries are linked with it.
function(_kiln_link_items)
  foreach(item IN LISTS arg_LINK)
    if(item MATCHES "\\.(a|so(\\.[0-9.]+)?)$" AND NOT TARGET "${item}")
      cmake_path(ABSOLUTE_PATH item)
      target_link_libraries(${target} PRIVATE "${item}")
    elseif(item MATCHES "\\.(o|c|cc|cpp|cxx|cu|s|S)$" AND NOT TARGET "${item}")
      target_sources(${target} PRIVATE "${item}")
      target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:Kiln::headers>>")
    else()
      target_link_libraries(${target} PRIVATE "${item}")
    endif()
  endforeach()
endfunction()

function(kiln_add_library target)
  set(single NAME TARGET TRIPLE GPU_ARCH DUMP_IR)
  set(repeated ENTRY CPU SHAPE STRIDED CUSTOM_CALL DISABLE_PASS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED;EXCLUDE_FROM_ALL" "GRAPH;${single}"
                        "${repeated};LINK;FLAGS;DEPENDS")
  _kiln_check_arguments()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER "${target}" arg_NAME)
  endif()
  _kiln_find_command(kiln digest)
  _kiln_find_graph(graph)
  _kiln_spell_options(options ${single} ${repeated})
  find_library(KILN_OPENBLAS NAMES libopenblas.so.0 openblas DOC "OpenBLAS, for graphs with large factorisations")

  # Only the compiled object tells whether it needs OpenBLAS, so that is named in a linker script made from it.
  # The graph is all that kiln reads here. A DEPFILE would add nothing, and breaks Makefiles in folders with spaces.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kiln")
  set(stem "${folder}/${arg_NAME}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${stem}.o" "${stem}.h" "${stem}.ld"
    COMMAND "${kiln}" compile "${graph}" -o "${stem}.o" ${options}
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DSTEM=${stem}" "-DOPENBLAS=${KILN_OPENBLAS}"
            "-DKILN_DIGEST=${digest}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/KilnWriteLinkerScript.cmake"
    DEPENDS "${graph}" "${kiln}" ${arg_DEPENDS}
    COMMENT "Compiling graph ${arg_GRAPH} for ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)

  set(kind STATIC)
  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    set(kind SHARED)
  endif()
  set(language C)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(language CXX)
  endif()
  set(installed_headers include)
  if(CMAKE_INSTALL_INCLUDEDIR)
    set(installed_headers "${CMAKE_INSTALL_INCLUDEDIR}")
  endif()
  add_library(${target} ${kind} "${stem}.o" "${stem}.h")
  set_target_properties(${target} PROPERTIES PUBLIC_HEADER "${stem}.h")
  if(arg_EXCLUDE_FROM_ALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  # This gives the library a language to link with, which C++ among the user's own sources still outranks.
  set_source_files_properties("${stem}.o" PROPERTIES EXTERNAL_OBJECT ON LANGUAGE ${language})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>" "$<INSTALL_INTERFACE:${installed_headers}>")
  _kiln_link_items()
  target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${stem}.ld>" m pthread ${CMAKE_DL_LIBS})
  if(kind STREQUAL "SHARED")
    # The name by which the runtime and `kiln run` open any library.
    target_link_options(${target} PRIVATE "LINKER:--defsym=kiln_describe=${arg_NAME}_describe")
  endif()
endfunction()

cmake_policy(POP)
