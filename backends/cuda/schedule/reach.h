/* Which threads use each buffer. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_REACH_H
#define KILN_BACKENDS_CUDA_SCHEDULE_REACH_H

#include "passes/kernel/program.h"

typedef struct KilnReach {
    bool used;
    KilnStatement
        *launch; /* Where it is a temporary that this launch alone uses, and that no block hands to another. */
    bool alone;  /* Only one thread of each block does. */
} KilnReach;

/* By buffer id. */
KilnReach *kiln_find_reaches(const KilnProgram *program, KilnArena *arena);

#endif
