# Writes STEM.ld, a linker script that names OPENBLAS if the object STEM.o calls LAPACK, and is empty otherwise.
cmake_minimum_required(VERSION 3.20...3.25)
execute_process(COMMAND "${NM}" --undefined-only "${STEM}.o" OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
set(script "/* What the compiled graph needs beyond the C library. */\n")
if(symbols MATCHES " U ([sdcz](ge|he|or|po|sy|tr|un)[a-z0-9]+_)\n")
  if(NOT OPENBLAS)
    message(FATAL_ERROR "The graph calls LAPACK's ${CMAKE_MATCH_1}, and OpenBLAS was not found. Install it "
                        "(libopenblas0 on Debian) and run CMake again, or set KILN_OPENBLAS to its path.")
  endif()
  string(APPEND script "INPUT(\"${OPENBLAS}\")\n")
endif()
file(WRITE "${STEM}.ld" "${script}")
