/* The routines that a graph's LIBRARY nodes may name, beside users' own. */
#ifndef KILN_BACKENDS_ROUTINES_LIST_H
#define KILN_BACKENDS_ROUTINES_LIST_H

#include "backends/routines/dense.h"
#include "backends/routines/fft.h"
#include "backends/routines/lapack.h"
#include "backends/routines/sort.h"

/* All but LAPACK's, which are known by KILN_LAPACK_PREFIX. */
#define KILN_OWN_ROUTINES(X) KILN_DENSE_ROUTINES(X) KILN_FFT_ROUTINES(X) X(kiln_sort_keys)

#endif
