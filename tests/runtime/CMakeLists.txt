kiln_add_test(tensor_views SOURCES test_tensor_views.c LIBRARIES kiln_runtime)
kiln_add_test(cores SOURCES test_cores.c LIBRARIES kiln_routines)
kiln_add_test(pool SOURCES test_pool.c LIBRARIES kiln_routines)

# ThreadSanitizer cannot be combined with the other sanitisers.
if(NOT KILN_SANITIZE)
  set(support ${PROJECT_SOURCE_DIR}/backends/support)
  kiln_add_test(pool_races SOURCES test_pool.c ${support}/pool.c ${support}/trace.c ${support}/workspaces.c LIBRARIES m)
  # The pool's one fence orders only atomics, so the sanitiser need not understand it.
  target_compile_options(test_pool_races PRIVATE -O1 -g -fsanitize=thread $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  target_compile_definitions(test_pool_races PRIVATE KILN_THREAD_SANITIZER)
  target_link_options(test_pool_races PRIVATE -fsanitize=thread)
endif()
