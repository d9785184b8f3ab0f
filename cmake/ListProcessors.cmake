# kiln_list_processors(FILE) writes a row `KILN_PROCESSOR(architecture, name, features)` for each processor that LLVM
# knows. Its C API can neither list them nor refuse an unknown one, so this asks clang.
function(kiln_list_processors file)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/processor_probe.c)
  file(WRITE ${probe} "")
  execute_process(COMMAND ${KILN_CLANG} --target=x86_64-linux-gnu -march=none -fsyntax-only ${probe} ERROR_VARIABLE text)
  if(NOT text MATCHES "valid target CPU values are: ([^\n]*)")
    message(FATAL_ERROR "clang did not list its processors: ${text}")
  endif()
  string(REPLACE ", " ";" names "${CMAKE_MATCH_1}")
  kiln_describe_processors(x86 x86_64 arch ${names})

  execute_process(COMMAND ${KILN_CLANG} --target=aarch64-linux-gnu --print-supported-cpus ERROR_VARIABLE text
                  OUTPUT_QUIET)
  string(REGEX MATCHALL "\t[^\n]+" names "${text}")
  list(TRANSFORM names STRIP)
  kiln_describe_processors(arm aarch64 cpu ${names})
  file(CONFIGURE OUTPUT ${file} CONTENT "${x86}${arm}")
endfunction()

# Compiles an empty function for each processor, and reads the features that clang gives it.
function(kiln_describe_processors result architecture keyword)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/processor_probe.c)
  file(WRITE ${probe} "")
  foreach(name ${ARGN})
    string(MAKE_C_IDENTIFIER ${name} function)
    file(APPEND ${probe} "__attribute__((target(\"${keyword}=${name}\"))) void ${function}(void) {}\n")
  endforeach()
  execute_process(COMMAND ${KILN_CLANG} --target=${architecture}-linux-gnu -S -emit-llvm ${probe} -o -
                  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "\"target-cpu\"=\"[^\"]*\" \"target-features\"=\"[^\"]*\"" rows "${text}")
  list(TRANSFORM rows REPLACE "\"target-cpu\"=(.*) \"target-features\"=(.*)"
                              "KILN_PROCESSOR(\"${architecture}\", \\1, \\2)\n")
  list(JOIN rows "" rows)
  set(${result} "${rows}" PARENT_SCOPE)
endfunction()
