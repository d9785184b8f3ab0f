/* Gives each argument of a step the source that a plan names for it. */
#ifndef KILN_STREAM_BIND_H
#define KILN_STREAM_BIND_H

#include "runtime/stream/column.h"
#include "runtime/stream/step.h"

/* Fills zeroed `columns`, which must be freed whatever the outcome. */
bool kiln_bind_plan(const KilnStreamPlan *plan, KilnStep *step, KilnColumns *columns);
void kiln_free_columns(KilnColumns *columns);

#endif
