/* What a kernel is handed. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_PARAMETERS_H
#define KILN_BACKENDS_CUDA_SCHEDULE_PARAMETERS_H

#include "passes/kernel/program.h"

/* Each once, in the order of their first use. */
KilnBufferList kiln_buffers_of_launch(KilnArena *arena, const KilnStatement *launch);

static inline bool kiln_is_on_chip(const KilnFlatBuffer *buffer)
{
    return buffer->storage == KILN_IN_STACK || buffer->storage == KILN_IN_SHARED_MEMORY;
}

/* The last stage of the schedule. A launch with too many buffers gets them as `inputs`, followed by their table. */
void kiln_bound_parameters(KilnProgram *program);

#endif
