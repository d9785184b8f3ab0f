# A subcommand with parts of its own has a folder in kiln/, and calling/ holds what run, bench and stream share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS kiln/*.c)
add_executable(kiln ${sources})
add_executable(Kiln::kiln ALIAS kiln)
target_link_libraries(kiln PRIVATE kiln_compiler kiln_stream)
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
# The dynamic linker does not know LLVM's folder.
set_target_properties(kiln PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB tools CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool ${tools})
  cmake_path(GET tool PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
