# The maths library is measured twice: with fused multiply-adds, and without.
set(fused_options -ffp-contract=on)
set(unfused_options -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND fused_options -mavx2 -mfma)
  list(APPEND unfused_options -march=x86-64-v2)
endif()
foreach(kind fused unfused)
  kiln_compile_embedded(object ${CMAKE_CURRENT_BINARY_DIR} ${kind}.o SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/math_arrays.c
                        OPTIONS -fPIC -Wno-psabi ${${kind}_options})
  kiln_add_test(elementary_${kind} SOURCES elementary.c ${object} LIBRARIES m)
endforeach()
target_compile_definitions(test_elementary_fused PRIVATE FUSED)
set_tests_properties(elementary_fused PROPERTIES SKIP_RETURN_CODE 77)

# Never built: it gives clang-tidy a compile command for the two files that only clang compiles.
add_library(math_for_tidy OBJECT EXCLUDE_FROM_ALL math_arrays.c ${PROJECT_SOURCE_DIR}/backends/math/math.c)
target_compile_options(math_for_tidy PRIVATE -Wno-psabi -Wno-missing-prototypes)

add_library(numerics_trial STATIC trial.c)
target_link_libraries(numerics_trial PUBLIC kiln_passes cmocka m)
kiln_add_test(legalize SOURCES legalize.c LIBRARIES numerics_trial)
kiln_add_test(special SOURCES special.c LIBRARIES kiln_compiler numerics_trial)
kiln_add_test(complex SOURCES complex.c LIBRARIES kiln_compiler numerics_trial)
kiln_add_test(random_bits SOURCES random.c LIBRARIES kiln_compiler numerics_trial)
