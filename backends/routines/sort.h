/* The routine that passes/sort/routine.h describes. */
#ifndef KILN_BACKENDS_ROUTINES_SORT_H
#define KILN_BACKENDS_ROUTINES_SORT_H

#include "backends/routines/routine.h"

KILN_DECLARE_ROUTINE(kiln_sort_keys)

#endif
