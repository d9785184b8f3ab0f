# These need only NumPy. Those under tracing/ need JAX, and run in .ci/run.
if(NOT TARGET kiln_python)
  return()
endif()
kiln_add_python_tests(python)

set(environment PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
if(KILN_SANITIZE)
  # Python itself is not instrumented, and keeps memory until it exits.
  set(runtime libasan.so)
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime} OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=set:${runtime} ASAN_OPTIONS=set:detect_leaks=0:allocator_may_return_null=1
       PYTHONMALLOC=set:malloc)
endif()
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}")
