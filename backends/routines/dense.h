/* Factorisations and solves of batches of row-major matrices that are too small to be worth OpenBLAS.
 * Each comes in the precisions f32, f64, c64 and c128, and reports failure in `info` as LAPACK does.
 *
 * kiln_cholesky_*  (a) -> (u, info)           a = u^H u. What lies below the diagonal is copied.
 * kiln_lu_*        (a) -> (lu, pivots, info)  Pivots count from 1.
 * kiln_solve_*     (a, b) -> x                a x = b for a triangular a. The integers are a KilnSolveSetting each. */
#ifndef KILN_BACKENDS_ROUTINES_DENSE_H
#define KILN_BACKENDS_ROUTINES_DENSE_H

#include "backends/routines/routine.h"

enum { KILN_MAX_DENSE_ORDER = 64 };

typedef enum KilnSolveSetting {
    KILN_SOLVE_TRANSPOSED,
    KILN_SOLVE_LOWER, /* After the transposition. */
    KILN_SOLVE_UNIT_DIAGONAL,
    KILN_SOLVE_SETTING_COUNT
} KilnSolveSetting;

#define KILN_DENSE_PRECISIONS(X, name) X(name##_f32) X(name##_f64) X(name##_c64) X(name##_c128)
#define KILN_DENSE_ROUTINES(X) \
    KILN_DENSE_PRECISIONS(X, kiln_cholesky) KILN_DENSE_PRECISIONS(X, kiln_lu) KILN_DENSE_PRECISIONS(X, kiln_solve)

KILN_DENSE_ROUTINES(KILN_DECLARE_ROUTINE)

#endif
