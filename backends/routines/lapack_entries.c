/* The only file that names OpenBLAS's symbols, so that whatever does not use it does not need OpenBLAS. */
#include "backends/routines/lapack.h"

#define ENTRY(precision, name, family)                                                        \
    KilnFortranRoutine precision##name##_;                                                    \
    KILN_DECLARE_ROUTINE(kiln_lapack_##precision##name)                                       \
    const char *kiln_lapack_##precision##name(const KilnCustomCall *call)                     \
    {                                                                                         \
        return kiln_call_lapack(call, KILN_LAPACK_##family, *#precision, precision##name##_); \
    }

#define KILN_LAPACK(real, complex, ...) \
    ENTRY(s, real, real) ENTRY(d, real, real) ENTRY(c, complex, real) ENTRY(z, complex, real)
#include "backends/routines/lapack.def"
