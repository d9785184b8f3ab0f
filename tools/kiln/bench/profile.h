#ifndef KILN_TOOLS_PROFILE_H
#define KILN_TOOLS_PROFILE_H

#include <stdbool.h>

#include "ir/arena.h"
#include "runtime/trace/trace.h"

/* A table of where the time of the trace's calls went, for each call. Says whether it holds any kernel. */
bool print_profile(KilnTrace *trace, KilnArena *arena);

#endif
