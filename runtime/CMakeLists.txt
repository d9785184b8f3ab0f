include(${PROJECT_SOURCE_DIR}/cmake/RuntimeLibrary.cmake)

find_path(KILN_DLPACK_INCLUDE dlpack/dlpack.h CMAKE_FIND_ROOT_PATH_BOTH)
if(NOT KILN_DLPACK_INCLUDE)
  message(FATAL_ERROR "kiln needs dlpack/dlpack.h. On Debian: apt install libdlpack-dev")
endif()
set(dlpack ${KILN_DLPACK_INCLUDE})
# The host's copy serves any target, but the headers beside it do not.
if(CMAKE_CROSSCOMPILING)
  set(dlpack ${CMAKE_CURRENT_BINARY_DIR}/dlpack)
  configure_file(${KILN_DLPACK_INCLUDE}/dlpack/dlpack.h ${dlpack}/dlpack/dlpack.h COPYONLY)
endif()

# The thin loader, which needs only libc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
kiln_add_runtime_library(runtime SOURCES ${sources} HEADERS abi.h custom_call.h loader.h views.h
                         SYSTEM_LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(kiln_runtime SYSTEM PUBLIC $<BUILD_INTERFACE:${dlpack}>)

find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND AND KILN_COMPILER)
  message(FATAL_ERROR "kiln needs zlib. On Debian: apt install zlib1g-dev")
elseif(NOT ZLIB_FOUND)
  message(STATUS "zlib was not found, so kiln_arrays and kiln_stream are left out")
  return()
endif()

set(system_libraries $<BUILD_INTERFACE:ZLIB::ZLIB> $<INSTALL_INTERFACE:z> pthread m)

# What reads and writes whole files: arrays and traces.
file(GLOB sources CONFIGURE_DEPENDS arrays/*.c trace/*.c)
kiln_add_runtime_library(arrays SOURCES ${sources} HEADERS arrays/arrays.h trace/trace.h USES runtime
                         SYSTEM_LIBRARIES ${system_libraries})

file(GLOB sources CONFIGURE_DEPENDS stream/*.c)
kiln_add_runtime_library(stream SOURCES ${sources} HEADERS stream/stream.h USES arrays USES_INTERNALS
                         SYSTEM_LIBRARIES ${system_libraries})
