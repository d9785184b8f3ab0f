# The man page and the shells' completions are written from the command's own help, so it must run here.
if(NOT KILN_INSTALL OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
  return()
endif()
set(processors ${PROJECT_BINARY_DIR}/backends/processors.def)
set(files)
foreach(format man bash zsh fish)
  add_custom_command(
    OUTPUT kiln.${format}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write ${format} kiln.${format} ${processors}
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:kiln>
    DEPENDS kiln ${processors} write help.awk ${format}.awk
    VERBATIM)
  list(APPEND files kiln.${format})
endforeach()
add_custom_target(kiln_manual ALL DEPENDS ${files})
