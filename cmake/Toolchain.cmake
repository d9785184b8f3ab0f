# Finds LLVM, MLIR, clang and lld, and defines the target kiln_mlir for their C APIs.
# find_package(MLIR) is of no use here: it links MLIR statically, and not at all in a C-only project.
set(llvm_version 22)
function(kiln_require found what)
  if(NOT found)
    set(v ${llvm_version})
    message(FATAL_ERROR "kiln needs LLVM, MLIR, clang and lld ${v}, and did not find ${what}. On Debian or Ubuntu:\n"
                        "  apt install llvm-${v}-dev libmlir-${v}-dev clang-${v} lld-${v} zlib1g-dev libdlpack-dev")
  endif()
endfunction()

find_program(KILN_LLVM_CONFIG llvm-config-${llvm_version})
kiln_require("${KILN_LLVM_CONFIG}" llvm-config-${llvm_version})
execute_process(COMMAND ${KILN_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
set(tools clang ld.lld llvm-nm)
set(variables KILN_CLANG KILN_LLD KILN_NM)
foreach(tool variable IN ZIP_LISTS tools variables)
  find_program(${variable} ${tool} PATHS ${llvm_prefix}/bin NO_DEFAULT_PATH)
  kiln_require("${${variable}}" ${tool})
endforeach()
foreach(header llvm-c/Core.h mlir-c/IR.h)
  if(NOT EXISTS ${llvm_prefix}/include/${header})
    kiln_require(FALSE ${header})
  endif()
endforeach()

add_library(kiln_mlir INTERFACE)
target_include_directories(kiln_mlir SYSTEM INTERFACE ${llvm_prefix}/include)
target_link_directories(kiln_mlir INTERFACE ${llvm_prefix}/lib)
foreach(part RegisterEverything Target Conversion Transforms LLVM Func IR)
  target_link_libraries(kiln_mlir INTERFACE ${llvm_prefix}/lib/libMLIRCAPI${part}.a)
endforeach()
target_link_libraries(kiln_mlir INTERFACE -lMLIR -lLLVM stdc++ m)
# GNU ld takes ten times as long to link against these libraries.
target_link_options(kiln_mlir INTERFACE -B${llvm_prefix}/bin -fuse-ld=lld)
