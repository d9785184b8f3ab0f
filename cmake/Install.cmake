# What `cmake --install` gives. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(generated ${PROJECT_BINARY_DIR}/package)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)

function(kiln_install_pkg_config package library description)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "REQUIRES;PRIVATE" "")
  set(requires ${arg_REQUIRES})
  set(private ${arg_PRIVATE})
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  string(REGEX REPLACE "[^/]+" ".." up_to_prefix ${libdir}/pkgconfig)
  configure_file(${templates}/library.pc.in ${generated}/${package}.pc @ONLY)
  install(FILES ${generated}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()

set(libraries kiln_headers kiln_runtime kiln_runtime_shared)
kiln_install_pkg_config(kiln kiln_runtime "Loads and calls the libraries that kiln compiles" PRIVATE -ldl)
if(TARGET kiln_arrays)
  list(APPEND libraries kiln_arrays kiln_arrays_shared kiln_stream kiln_stream_shared)
  kiln_install_pkg_config(kiln-arrays kiln_arrays "NumPy files and traces for kiln's libraries"
                          REQUIRES "kiln = ${PROJECT_VERSION}" PRIVATE "-lz -lpthread -lm")
  kiln_install_pkg_config(kiln-stream kiln_stream "Feeds kiln's libraries from NumPy and TFRecord files"
                          REQUIRES "kiln-arrays = ${PROJECT_VERSION}")
endif()
install(TARGETS ${libraries} EXPORT KilnRuntime
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/kiln TYPE INCLUDE COMPONENT development)
install(EXPORT KilnRuntime NAMESPACE Kiln:: DESTINATION ${cmake_folder} COMPONENT development)

configure_file(${templates}/KilnConfig.cmake.in ${generated}/KilnConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/KilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
set(cmake_files ${generated}/KilnConfig.cmake ${generated}/KilnConfigVersion.cmake ${templates}/KilnAddLibrary.cmake
                ${templates}/KilnWriteLinkerScript.cmake)
install(FILES ${cmake_files} DESTINATION ${cmake_folder} COMPONENT cmake)
# After pip, kiln_add_library works too, with the command that pip has put on PATH.
if(SKBUILD)
  install(FILES ${cmake_files} DESTINATION ${SKBUILD_DATA_DIR}/lib/cmake/Kiln COMPONENT python)
endif()

if(KILN_COMPILER)
  install(TARGETS kiln EXPORT KilnCommand COMPONENT command)
  install(EXPORT KilnCommand NAMESPACE Kiln:: DESTINATION ${cmake_folder} COMPONENT cmake)
endif()
if(TARGET kiln_manual)
  set(manual ${PROJECT_BINARY_DIR}/tools/manual)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES ${manual}/kiln.man RENAME kiln.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT manual)
  install(FILES ${manual}/kiln.bash RENAME kiln DESTINATION ${data}/bash-completion/completions COMPONENT manual)
  install(FILES ${manual}/kiln.zsh RENAME _kiln DESTINATION ${data}/zsh/site-functions COMPONENT manual)
  install(FILES ${manual}/kiln.fish DESTINATION ${data}/fish/vendor_completions.d COMPONENT manual)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC COMPONENT manual PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
endif()

# All that `cmake --install` needs, without the tests.
add_custom_target(kiln_installables)
foreach(target ${libraries} kiln kiln_manual kiln_python)
  if(TARGET ${target})
    add_dependencies(kiln_installables ${target})
  endif()
endforeach()
