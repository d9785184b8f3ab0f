/* Stands in for each of the system's headers, where the support code is compiled for libraries. See libc.def. */
#ifndef KILN_BACKENDS_LIBC_LIBC_H
#define KILN_BACKENDS_LIBC_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __x86_64__
#define KILN_BY_ARCHITECTURE(x86, arm) (x86)
#else
#define KILN_BY_ARCHITECTURE(x86, arm) (arm)
#endif

struct timespec {
    long tv_sec, tv_nsec;
};

#define KILN_TYPEDEF(name, definition) typedef definition name;
#define KILN_OPAQUE(name, x86, arm)                 \
    typedef struct {                                \
        long words[KILN_BY_ARCHITECTURE(x86, arm)]; \
    } name;
#define KILN_CONSTANT(name, x86, arm) enum { name = KILN_BY_ARCHITECTURE(x86, arm) };
#define KILN_LIBC(version, result, name, parameters) result name parameters;
#define KILN_LIBM KILN_LIBC
#include "backends/libc/libc.def"

/* glibc leaves these two to the linker: see support/startup.c. */
int atexit(void (*handler)(void));
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void));

#define CPU_COUNT(set) __sched_cpucount(sizeof(cpu_set_t), set)
#define PTHREAD_MUTEX_INITIALIZER {{0}}
#define PTHREAD_ONCE_INIT 0
#define PRId64 "ld"

/* As <tgmath.h> has them. */
#define isfinite(x) __builtin_isfinite(x)
#define creal(z) (__real__(z))
#define cimag(z) (__imag__(z))
#define fabs(x) __builtin_elementwise_abs(x)
#define sqrt(x) __builtin_elementwise_sqrt(x)

#endif
