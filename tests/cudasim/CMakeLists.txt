# The stand-in driver is never installed, so it is built for this machine's processor. It is built without sanitizers,
# so that any process can load it, and optimised in every build type, since all GPU tests run on it.
file(GLOB sources CONFIGURE_DEPENDS support.c machine/*.c ptx/*.c instructions/*.c loader/*.c driver/*.c)
add_library(cudasim SHARED ${sources})
target_include_directories(cudasim BEFORE PUBLIC .)
target_compile_options(cudasim PRIVATE -O3 -fno-sanitize=all -fopenmp-simd -fno-math-errno -fno-trapping-math
                                       -Wno-missing-field-initializers $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
include(CheckCCompilerFlag)
foreach(flag march=native mprefer-vector-width=512)
  string(MAKE_C_IDENTIFIER KILN_HAS_${flag} has_flag)
  check_c_compiler_flag(-${flag} ${has_flag})
  if(${has_flag})
    target_compile_options(cudasim PRIVATE -${flag})
  endif()
endforeach()
target_link_options(cudasim PRIVATE -fno-sanitize=all LINKER:-z,nodelete LINKER:-z,defs)
target_link_libraries(cudasim PRIVATE m pthread)
set(folder ${PROJECT_BINARY_DIR}/lib/cudasim)
set_target_properties(cudasim PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}
                                         C_VISIBILITY_PRESET hidden)
add_custom_command(TARGET cudasim POST_BUILD BYPRODUCTS ${folder}/libcublas.so.13
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${folder}/libcublas.so.13)

kiln_add_python_tests(cudasim)
