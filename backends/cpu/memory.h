/* Loads and stores: of one element, of a run of them, or lane by lane. */
#ifndef KILN_BACKENDS_CPU_MEMORY_H
#define KILN_BACKENDS_CPU_MEMORY_H

#include "backends/emit/emitter.h"

MlirValue kiln_emit_cpu_load(KilnEmitter *e, KilnScalar load);
void kiln_emit_cpu_store(KilnEmitter *e, const KilnStore *store);
void kiln_emit_cpu_copy(KilnEmitter *e, MlirValue to, MlirValue from, MlirValue bytes);

#endif
