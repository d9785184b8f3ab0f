# Programs built by another compiler could not link the sanitised libraries.
if(NOT KILN_INSTALL OR KILN_SANITIZE)
  return()
endif()
kiln_add_python_tests(docs)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page README.md ${pages})
  string(REGEX REPLACE "^docs/|(/README)?\\.md$" "" name ${page})
  string(MAKE_C_IDENTIFIER docs_${name} test)
  add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -B tests/docs/check.py ${page}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
endforeach()
