/* What the emitter needs beyond its common state to write kernels, and the host code that launches them. */
#ifndef KILN_BACKENDS_CUDA_EMIT_EMITTER_H
#define KILN_BACKENDS_CUDA_EMIT_EMITTER_H

#include "backends/cuda/generate.h"
#include "backends/emit/emitter.h"

typedef struct KilnCudaEmitter {
    KilnEmitter common;
    KilnDeviceModule *device;
    MlirBlock kernels;
    KILN_LIST(const KilnStatement *) periodic; /* Such loops around the current statement. */
    KilnTable parts;                           /* From a KilnKernel to the number of its launches so far. */
    const KilnLeaf *leaf;
} KilnCudaEmitter;

static inline KilnCudaEmitter *kiln_cuda_emitter(KilnEmitter *e)
{
    return (KilnCudaEmitter *)e;
}

/* host.c */
extern const KilnEmitRules kiln_cuda_host_rules;
/* The address of the text that traces show for it. */
MlirValue kiln_emit_label(KilnEmitter *e, const KilnStatement *statement);

/* cublas.c */
void kiln_emit_cublas_product(KilnEmitter *e, const KilnStatement *statement);

/* kernel.c: adds a kernel to the device's module. The frame's captures are its arguments. */
void kiln_emit_kernel(KilnEmitter *e, const KilnStatement *launch, KilnFrame *frame);

/* thread.c */
extern const KilnEmitRules kiln_cuda_thread_rules;

/* memory.c */
MlirValue kiln_device_pointer(KilnEmitter *e, KilnScalar place);
MlirValue kiln_emit_device_load(KilnEmitter *e, KilnScalar load);
void kiln_emit_device_store(KilnEmitter *e, const KilnStore *store);

/* atomics.c */
void kiln_emit_atomic_leaf(KilnEmitter *e, const KilnLeaf *leaf);

#endif
