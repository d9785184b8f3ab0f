include(${PROJECT_SOURCE_DIR}/cmake/Toolchain.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/ListProcessors.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Support.cmake)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS llvm/*.c cpu/*.c emit/*.c cpu/schedule/*.c cuda/*.c cuda/schedule/*.c
     cuda/emit/*.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c cuda/support/*.c)
file(GLOB routine_sources CONFIGURE_DEPENDS routines/*.c)
set(startup_source ${CMAKE_CURRENT_SOURCE_DIR}/support/startup.c)
list(REMOVE_ITEM support_sources ${startup_source})

# The support code and the routines as the evaluator and the tests use them.
add_library(kiln_routines STATIC ${support_sources} ${routine_sources})
# Sanitisers prevent the vectorising that some routines ask for.
target_compile_options(kiln_routines PRIVATE -O2 -fno-math-errno $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(kiln_routines PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(kiln_backends STATIC ${sources})
target_link_libraries(kiln_backends PUBLIC kiln_passes kiln_mlir kiln_routines)
target_include_directories(kiln_backends PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
kiln_list_processors(${CMAKE_CURRENT_BINARY_DIR}/processors.def)
kiln_embed(kiln_backends kiln_abi_header ${PROJECT_SOURCE_DIR}/runtime/abi.h)

# wasm64 passes vectors of every width by value, as the kernels do, so one file serves all targets.
kiln_compile_embedded(math ${CMAKE_CURRENT_BINARY_DIR} bc SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/math/math.c
                      OPTIONS --target=wasm64 -ffp-contract=on -emit-llvm)
kiln_embed(kiln_backends kiln_math_bitcode ${math})

set(embedded STARTUP ${startup_source} SUPPORT ${support_sources} ROUTINES ${routine_sources})
kiln_embed_support(kiln_backends x86_64 ${embedded})
# Outlined atomics would need libgcc.
kiln_embed_support(kiln_backends aarch64 ${embedded} OPTIONS -mno-outline-atomics)
# Never built: it only gives the file a compile command, for editors and clang-tidy.
add_library(kiln_startup OBJECT EXCLUDE_FROM_ALL ${startup_source})
