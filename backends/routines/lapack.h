/* Batched calls of LAPACK. The routine `kiln_lapack_sgetrf`, say, has the operands, results and settings that
 * lapack.def lists, with every matrix transposed, since LAPACK is column-major. */
#ifndef KILN_BACKENDS_ROUTINES_LAPACK_H
#define KILN_BACKENDS_ROUTINES_LAPACK_H

#include "backends/routines/routine.h"

#define KILN_LAPACK_PREFIX "kiln_lapack_"
#define KILN_LAPACK_LIBRARY "libopenblas.so.0"

typedef enum KilnLapackFamily {
#define KILN_LAPACK(name, ...) KILN_LAPACK_##name,
#include "backends/routines/lapack.def"
#undef KILN_LAPACK
    KILN_LAPACK_FAMILY_COUNT
} KilnLapackFamily;

enum {
    KILN_LAPACK_MAX_BUFFERS = 6,
    KILN_LAPACK_MAX_SETTINGS = 4,
};

/* Fortran takes every argument by address, and then the length of each string. A routine ignores what it is passed
 * beyond those, so this one type serves for all. */
typedef void KilnFortranRoutine(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                                void *, void *, void *, void *, void *, void *, void *);

/* `precision` is s, d, c or z. */
const char *kiln_call_lapack(const KilnCustomCall *call, KilnLapackFamily family, char precision,
                             KilnFortranRoutine *routine);

/* Finds the family of a name such as `zheevd`, given with its length. */
bool kiln_find_lapack_family(const char *name, size_t length, KilnLapackFamily *family);

#endif
