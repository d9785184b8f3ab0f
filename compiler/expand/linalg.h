/* Linear algebra and Fourier transforms, as IR where they are small and as library calls otherwise. */
#ifndef KILN_COMPILER_EXPAND_LINALG_H
#define KILN_COMPILER_EXPAND_LINALG_H

#include "backends/routines/fft.h"
#include "ir/builder.h"

typedef enum KilnTranspose { KILN_NO_TRANSPOSE, KILN_TRANSPOSE, KILN_ADJOINT } KilnTranspose;

typedef struct KilnTriangularSolve {
    bool left_side, lower, unit_diagonal;
    KilnTranspose transpose;
} KilnTriangularSolve;

KilnValue *kiln_expand_cholesky(KilnBuilder *b, KilnValue *a, bool lower);
KilnValue *kiln_expand_triangular_solve(KilnBuilder *b, KilnValue *a, KilnValue *rhs, KilnTriangularSolve how);

KilnValue *kiln_expand_fft(KilnBuilder *b, KilnValue *x, KilnFftKind kind, int length_count, const KilnExpr *lengths);

typedef struct KilnNamedInteger {
    const char *name;
    int64_t value;
} KilnNamedInteger;

/* One of JAX's `lapack_*_ffi` custom calls. Values are logical: layouts in the source do not matter. */
typedef struct KilnLapackCall {
    const char *target;
    int operand_count, result_count, setting_count;
    KilnValue *const *operands;          /* Without any shape operands. */
    const KilnType *const *result_types; /* As the source declares them; NULL leaves them unchecked. */
    const KilnNamedInteger *settings;    /* Its backend configuration. */
} KilnLapackCall;

bool kiln_is_lapack_target(const char *target);
/* Checks the call, and returns its results or NULL. */
KilnValue **kiln_expand_lapack(KilnBuilder *b, const KilnLapackCall *source);

#endif
