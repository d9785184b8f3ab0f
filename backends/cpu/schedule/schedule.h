/* The CPU schedule: turns each leaf into loops around leaves that have no axes but the lanes of a vector. */
#ifndef KILN_BACKENDS_CPU_SCHEDULE_SCHEDULE_H
#define KILN_BACKENDS_CPU_SCHEDULE_SCHEDULE_H

#include "backends/cpu/target.h"
#include "passes/kernel/program.h"

void kiln_schedule_for_cpu(KilnProgram *program, const KilnCpuTarget *target);

#endif
