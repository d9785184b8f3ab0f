/* Files that the build places inside kiln: see backends/CMakeLists.txt. */
#ifndef KILN_BACKENDS_LLVM_EMBEDDED_H
#define KILN_BACKENDS_LLVM_EMBEDDED_H

#include <stddef.h>

/* A NUL follows the last byte. */
typedef struct KilnEmbedded {
    const char *begin, *end;
} KilnEmbedded;

static inline size_t kiln_embedded_size(const KilnEmbedded *file)
{
    return (size_t)(file->end - file->begin);
}

extern const KilnEmbedded kiln_math_bitcode;
/* The text of runtime/abi.h. */
extern const KilnEmbedded kiln_abi_header;

/* What a library for one architecture is linked with. */
typedef struct KilnSupport {
    const KilnEmbedded *support;            /* The entry glue, the thread pool and the routines. */
    const KilnEmbedded *startup;            /* What a C compiler would add to a shared library. */
    const KilnEmbedded *blas, *libc, *libm; /* Stubs. */
} KilnSupport;

extern const KilnSupport kiln_x86_64, kiln_aarch64;

#endif
