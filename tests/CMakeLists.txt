# kiln_add_test(NAME SOURCES file... LIBRARIES target...) adds a cmocka program as the test NAME.
function(kiln_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${test_SOURCES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(test_${name} PRIVATE cmocka ${test_LIBRARIES})
  target_compile_definitions(test_${name} PRIVATE KILN_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

function(kiln_has_numpy result python)
  execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(Python3_EXECUTABLE python3 HINTS /usr/bin VALIDATOR kiln_has_numpy)

# kiln_add_python_tests(PREFIX) adds each test_NAME.py of the folder as the test PREFIX_NAME.
# They import from their own folder and from common/.
function(kiln_add_python_tests prefix)
  file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
  foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REPLACE test_ ${prefix}_ test ${name})
    add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -B -m unittest ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_property(TEST ${test} PROPERTY ENVIRONMENT KILN=$<TARGET_FILE:kiln> CLANG=${KILN_CLANG}
                 PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/common)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
