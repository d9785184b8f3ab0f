/* The stages of the CUDA schedule, in their order. Together they leave host code that only launches, and within the
 * launches the code of one thread. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_SCHEDULE_H
#define KILN_BACKENDS_CUDA_SCHEDULE_SCHEDULE_H

#include "passes/kernel/program.h"

/* Statements that share a parallel axis, whole loops among them, become one launch: a block or a thread for each row.
 */
void kiln_launch_rows(KilnProgram *program);
/* So do runs of small statements, in a single block. */
void kiln_launch_small_runs(KilnProgram *program);
/* Sets the threads of those launches, and sets ALONE whatever one thread does best alone. */
void kiln_size_blocks(KilnProgram *program);
/* A loop within a launch works on a nearby copy of each small carry that outlives the launch. */
void kiln_keep_carries_near(KilnProgram *program);
/* Gives each block or thread its own copy of the temporaries that only one launch uses. */
void kiln_localise_temporaries(KilnProgram *program);
/* Spreads every leaf over threads, and gives launches to those that have none. */
void kiln_schedule_for_cuda(KilnProgram *program);

#endif
