/* The back end's share of a compilation. It works on units: a unit is one function, compiled for one processor. */
#ifndef KILN_COMPILER_DRIVER_UNIT_H
#define KILN_COMPILER_DRIVER_UNIT_H

#include "compiler/compile.h"
#include "compiler/library/describe_device.h"
#include "compiler/observer.h"
#include "passes/kernel/weights.h"
#include "passes/views/views.h"

/* What the units of a library share. */
typedef struct KilnCompilation {
    const KilnCompileOptions *options;
    KilnDiagnostics *diagnostics;
    KilnArena arena;
    KilnAudience audience;
    MlirContext mlir_context;
    KilnWeights *weights;
    KilnImage image; /* The library's description. */
} KilnCompilation;

typedef struct KilnUnit {
    const char *name;   /* The function's. */
    KilnModule *module; /* Optimised, and shared with the function's other units. */
    const KilnViews *views;
    const KilnCpuTarget *target;
    const char *symbol; /* What `kiln_program` is called in the library. */
    /* What generating it leaves. */
    const KilnProgram *program;
    MlirModule mlir;
    KilnDeviceModule device; /* These two are for CUDA alone. */
    KilnDeviceCode device_code;
} KilnUnit;

KilnPipeline kiln_graph_pipeline(KilnCompilation *c);

/* From the graph to MLIR. */
KilnResult kiln_generate_unit(KilnCompilation *c, KilnUnit *unit);
/* Into the compilation's image, once all units are generated and so the weights are complete. */
KilnEntry *kiln_describe_unit(KilnCompilation *c, const KilnUnit *unit);

#endif
