# What kiln links into libraries for each architecture, and the stubs that it links them against.
# backends/libc/libc.def stands in for the system's headers and libraries, so neither architecture needs a sysroot.

set(libc ${PROJECT_SOURCE_DIR}/backends/libc)
set(libc_headers ${CMAKE_CURRENT_BINARY_DIR}/libc)
foreach(header dlfcn fcntl inttypes linux/futex math pthread sched signal stdio stdlib string sys/auxv sys/mman
               sys/syscall tgmath time unistd)
  file(CONFIGURE OUTPUT ${libc_headers}/${header}.h CONTENT "#include \"backends/libc/libc.h\"\n")
endforeach()

# kiln_embed_stub(TARGET ARCHITECTURE NAME SONAME SOURCE [flag...])
function(kiln_embed_stub target architecture name soname source)
  set(stub ${CMAKE_CURRENT_BINARY_DIR}/${architecture}/${name}.so)
  add_custom_command(
    OUTPUT ${stub}
    COMMAND ${KILN_CLANG} --target=${architecture}-linux-gnu -shared -nostdlib --ld-path=${KILN_LLD} -s
            -Wl,-soname,${soname},-z,max-page-size=4096 -I${PROJECT_SOURCE_DIR} ${ARGN} ${source} -o ${stub}
    DEPENDS ${source} ${libc}/libc.def ${libc}/versions.map
    VERBATIM)
  kiln_embed(${target} kiln_${architecture}_${name} ${stub})
endfunction()

# kiln_embed_support(TARGET ARCHITECTURE STARTUP file SUPPORT file... ROUTINES file... [OPTIONS flag...]) gives the
# target the parts of a KilnSupport (backends/llvm/embedded.h).
function(kiln_embed_support target architecture)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" STARTUP "SUPPORT;ROUTINES;OPTIONS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${architecture})
  file(MAKE_DIRECTORY ${folder})
  # Each function has its own section, so a library keeps only those that it calls.
  set(options --target=${architecture}-linux-gnu -nostdlibinc -I${libc_headers} -fPIC -fvisibility=hidden -fsigned-char
              -ffunction-sections -fdata-sections -ffp-contract=off -fno-math-errno -fstack-clash-protection
              -fno-stack-protector -fno-addrsig -DNDEBUG ${arg_OPTIONS})
  kiln_compile_embedded(objects ${folder} o SOURCES ${arg_SUPPORT} OPTIONS ${options})
  kiln_compile_embedded(routines ${folder} o SOURCES ${arg_ROUTINES} OPTIONS ${options} -O3)
  kiln_compile_embedded(startup ${folder} o SOURCES ${arg_STARTUP} OPTIONS ${options})
  add_custom_command(
    OUTPUT ${folder}/support.o
    COMMAND ${KILN_LLD} -r --unique ${objects} ${routines} -o ${folder}/support.o
    DEPENDS ${objects} ${routines}
    VERBATIM)
  kiln_embed(${target} kiln_${architecture}_support ${folder}/support.o)
  kiln_embed(${target} kiln_${architecture}_startup ${startup})

  set(blas_script ${PROJECT_SOURCE_DIR}/cmake/WriteBlasStub.cmake)
  add_custom_command(
    OUTPUT ${folder}/blas.c
    COMMAND ${CMAKE_COMMAND} -DNM=${KILN_NM} -DOBJECT=${folder}/support.o -DOUTPUT=${folder}/blas.c -P ${blas_script}
    DEPENDS ${folder}/support.o ${blas_script}
    VERBATIM)
  kiln_embed_stub(${target} ${architecture} blas libopenblas.so.0 ${folder}/blas.c)
  set(versions -Xlinker --version-script=${libc}/versions.map)
  kiln_embed_stub(${target} ${architecture} libc libc.so.6 ${libc}/stub.S ${versions})
  kiln_embed_stub(${target} ${architecture} libm libm.so.6 ${libc}/stub.S ${versions} -DLIBM)
endfunction()
