# Programs built by another compiler could not link the sanitised libraries.
if(KILN_INSTALL AND NOT KILN_SANITIZE)
  kiln_add_python_tests(package)
endif()
