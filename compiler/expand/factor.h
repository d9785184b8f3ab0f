/* The factorisations that kiln does without OpenBLAS. Operands have been checked, and are f32, f64 or complex. */
#ifndef KILN_COMPILER_EXPAND_FACTOR_H
#define KILN_COMPILER_EXPAND_FACTOR_H

#include "backends/routines/lapack.h"
#include "compiler/expand/linalg.h"

/* Builds a LAPACK call whose settings are the letters of lapack.def: unrolled where the matrices are tiny, and with
 * kiln's own routines where they are small. Returns false, having built nothing, where it takes OpenBLAS. */
bool kiln_factor_without_lapack(KilnBuilder *b, KilnLapackFamily family, KilnValue *const *operands,
                                const int64_t *settings, KilnValue **results);

/* LAPACK's gtsv as loops: (below, diagonal, above, rhs) -> (the three diagonals of U, x, info). */
void kiln_expand_tridiagonal_solve(KilnBuilder *b, KilnValue *const *operands, KilnValue **results);

#endif
