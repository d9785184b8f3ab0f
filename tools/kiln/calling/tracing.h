/* --trace and --profile, for the subcommands that make calls. */
#ifndef KILN_TOOLS_TRACING_H
#define KILN_TOOLS_TRACING_H

#include "compiler/files.h"
#include "runtime/trace/trace.h"
#include "tools/kiln/calling/call.h"

/* Starts out zeroed, must not move, and must be closed whatever the outcome. */
typedef struct Tracing {
    const KilnTraceSink *sink; /* NULL where neither option is given. */
    KilnTrace *trace;
    KilnStagedFile file;
} Tracing;

/* Before the work, so that a long run does not end at a folder that is missing. */
KilnResult start_tracing(Tracing *tracing, const Options *options, KilnDiagnostics *diagnostics);
/* Reports the call and its kernels, where there is a sink. */
KilnResult make_traced_call(const Tracing *tracing, Call *call);
/* Writes the file, if one is wanted. */
KilnResult finish_tracing(Tracing *tracing, KilnDiagnostics *diagnostics);
void close_tracing(Tracing *tracing);

#endif
