# `cpack` builds one Debian package of all that `cmake --install` gives.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Finish.cmake)
set(CPACK_PACKAGE_CONTACT "kiln maintainers <maintainers@kiln.invalid>" CACHE STRING "The Debian package's maintainer")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "kiln compiles a tensor program from JAX, TensorFlow or PyTorch into a native
library with a C header. This package has the command, the runtime libraries
and their headers, and support for CMake and pkg-config.")

# dpkg-shlibdeps adds libc, zlib and MLIR, with their versions. It finds LLVM only in some runs, because the link to it
# belongs to another package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
string(REGEX MATCH "[0-9]+$" llvm_version ${KILN_LLVM_CONFIG})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm${llvm_version}, lld-${llvm_version}, libdlpack-dev")
# Only running a graph with a large factorisation needs OpenBLAS, and only the static kiln_arrays needs zlib's archive.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, pkgconf, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
