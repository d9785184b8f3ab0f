# Code that kiln carries inside itself and links into the libraries that it compiles. It is built by clang alone,
# whatever builds kiln, and never with sanitisers.

# kiln_compile_embedded(OUTPUTS FOLDER EXTENSION SOURCES file... OPTIONS flag...) sets OUTPUTS to the results.
function(kiln_compile_embedded outputs folder extension)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;OPTIONS")
  set(files)
  foreach(source ${arg_SOURCES})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER ${name} name)
    set(file ${folder}/${name}.${extension})
    add_custom_command(
      OUTPUT ${file}
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${KILN_CLANG} -std=c17 -O2 -Wall -Wextra $<$<BOOL:${KILN_WERROR}>:-Werror>
              -I${PROJECT_SOURCE_DIR} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= ${arg_OPTIONS} -MD -MF ${file}.d
              -c ${source} -o ${file}
      DEPENDS ${source}
      DEPFILE ${file}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND files ${file})
  endforeach()
  set(${outputs} ${files} PARENT_SCOPE)
endfunction()

# kiln_embed(TARGET NAME FILE) gives the target `const KilnEmbedded NAME` with the file's bytes.
function(kiln_embed target name file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embed.c.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
