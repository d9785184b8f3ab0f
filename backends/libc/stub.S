/* Stands in for libc.so.6 or, with -DLIBM, for libm.so.6 when kiln links: it has their names and versions alone. */
        .macro stub name, version
        .globl \name
        .type \name, %function
\name:  ret
#ifdef __x86_64__
        .symver \name, \name@@@GLIBC_\version
#else
        .symver \name, \name@@@GLIBC_2.17
#endif
        .endm

#define KILN_TYPEDEF(...)
#define KILN_OPAQUE(...)
#define KILN_CONSTANT(...)
#ifdef LIBM
#define KILN_LIBC(...)
#define KILN_LIBM(version, result, name, parameters) stub name, version
#else
#define KILN_LIBC(version, result, name, parameters) stub name, version
#define KILN_LIBM(...)
#endif
#include "backends/libc/libc.def"
