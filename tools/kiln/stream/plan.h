/* Turns the command line of kiln stream into an open stream. */
#ifndef KILN_TOOLS_PLAN_H
#define KILN_TOOLS_PLAN_H

#include "runtime/stream/stream.h"
#include "tools/kiln/options.h"

/* `calling` has a message buffer. `temporary_folder` may be NULL. */
KilnResult open_stream(KilnStream **stream, const KilnFunctionInfo *function, const Options *options,
                       const KilnCallOptions *calling, const char *temporary_folder, KilnDiagnostics *diagnostics);
/* Reports a status of the stream, unless it is KILN_OK. */
KilnResult check_stream(int status, const KilnCallOptions *calling, KilnDiagnostics *diagnostics);

#endif
