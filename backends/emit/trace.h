/* The calls of support/trace.h. A program without sections gets none. */
#ifndef KILN_BACKENDS_EMIT_TRACE_H
#define KILN_BACKENDS_EMIT_TRACE_H

#include "backends/emit/emitter.h"

/* Before each statement. */
void kiln_emit_mark(KilnEmitter *e, const KilnStatement *statement);
/* Around the body of the function `name`, which a traced call enters again through the tracer. */
KilnMlirNest kiln_open_traced_body(KilnEmitter *e, const char *name, MlirValue run);
void kiln_close_traced_body(KilnEmitter *e, KilnMlirNest nest);

#endif
