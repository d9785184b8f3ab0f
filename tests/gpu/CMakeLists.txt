add_library(kiln_gpu_harness STATIC harness.c)
target_link_libraries(kiln_gpu_harness PUBLIC kiln_library_harness cudasim)

kiln_add_python_tests(gpu)
foreach(name sequences products sessions libraries)
  kiln_add_test(gpu_${name} SOURCES test_${name}.c LIBRARIES kiln_gpu_harness)
endforeach()

get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:cudasim> CUDASIM_DEVICES=2)
