/* What the support code needs to know about the processor that it runs on. */
#ifndef KILN_BACKENDS_SUPPORT_PROCESSOR_H
#define KILN_BACKENDS_SUPPORT_PROCESSOR_H

#include <stdint.h>

/* `wanted` has a bit for each of the architecture's rows of features.def. Gives the name of one that this processor
 * lacks, or NULL. */
const char *kiln_missing_feature(uint64_t wanted);

#if defined(__x86_64__)

enum { KILN_AVX2 = 1 };

static inline void kiln_pause(void)
{
    __builtin_ia32_pause();
}

/* Rounding, flushing and exception masks, without the flags. */
static inline uint32_t kiln_float_mode(void)
{
    return __builtin_ia32_stmxcsr() & ~UINT32_C(0x3f);
}

static inline void kiln_set_float_mode(uint32_t mode)
{
    __builtin_ia32_ldmxcsr(mode);
}

#elif defined(__aarch64__)

static inline void kiln_pause(void)
{
    __asm__ volatile("yield");
}

static inline uint32_t kiln_float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}

static inline void kiln_set_float_mode(uint32_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}

#else
#error "kiln runs on x86-64 and AArch64"
#endif

#endif
