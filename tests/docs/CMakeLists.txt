# Programs built by another compiler could not link the sanitised libraries.
if(NOT KILN_INSTALL OR KILN_SANITIZE)
  return()
endif()
kiln_add_python_tests(docs)
