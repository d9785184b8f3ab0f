#include "backends/llvm/embedded.h"

#define DEFINE_SUPPORT(name)                                                                         \
    extern const KilnEmbedded name##_support, name##_startup, name##_blas, name##_libc, name##_libm; \
    const KilnSupport name = {&name##_support, &name##_startup, &name##_blas, &name##_libc, &name##_libm}

DEFINE_SUPPORT(kiln_x86_64);
DEFINE_SUPPORT(kiln_aarch64);
