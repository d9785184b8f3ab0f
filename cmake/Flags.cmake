# How kiln's own sources are compiled. All of it is scoped to kiln's folders, so none reaches a project that adds them.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
else()
  # That project's warnings and analysers are meant for its own code, and its fast maths would change kiln's answers.
  add_compile_options(-w -fno-fast-math $<$<CONFIG:>:-O2>)
  set(CMAKE_C_CLANG_TIDY "")
  set(CMAKE_C_VISIBILITY_PRESET default)
  set(CMAKE_UNITY_BUILD OFF)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
include_directories(BEFORE ${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
# Assertions guard against miscompilation and cost little, so every build type keeps them.
add_compile_options(-ffp-contract=off $<$<NOT:$<CONFIG:Release,Debug>>:-UNDEBUG>)
# The command is linked by lld, which cannot read GCC's objects for link-time optimisation.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
if(CMAKE_C_FLAGS MATCHES -flto)
  add_compile_options(-fno-lto)
endif()

if(KILN_WERROR)
  add_compile_options(-Werror)
endif()
if(KILN_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
