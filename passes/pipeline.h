/* Runs the graph passes: all of them in their order, or some by name. */
#ifndef KILN_PASSES_PIPELINE_H
#define KILN_PASSES_PIPELINE_H

#include "passes/pass.h"

typedef enum KilnPassRole {
    KILN_NORMALISES, /* Runs again and again, together with the others of its kind. */
    KILN_TRANSFORMS, /* Runs once, and is followed by those. */
    KILN_TIDIES,     /* Runs once, and is not. */
} KilnPassRole;

typedef enum KilnPassDevices { KILN_ALL_DEVICES, KILN_CPU_ONLY, KILN_GPU_ONLY } KilnPassDevices;

typedef struct KilnPassInfo {
    const char *name, *summary;
    KilnResult (*run)(KilnPass *pass);
    KilnPassRole role;
    bool required; /* Lowering to kernels depends on it, so it cannot be disabled. */
    KilnPassDevices devices;
} KilnPassInfo;

extern const KilnPassInfo kiln_passes[];
extern const int kiln_pass_count;
const KilnPassInfo *kiln_find_pass(const char *name);

typedef struct KilnPipeline {
    KilnDiagnostics *diagnostics;
    int disabled_count;
    const char *const *disabled;
    /* Where set, called after each pass. */
    KilnResult (*observe)(void *context, const char *pass, const KilnModule *module, bool changed, double seconds);
    void *context;
    bool for_gpu;
    struct KilnWeights *weights; /* Where the kernel stages place constants. */
} KilnPipeline;

bool kiln_is_disabled(const KilnPipeline *pipeline, const char *name);
/* If the pass changes the module, removes dead code and verifies it, and names the pass if that fails. */
KilnResult kiln_run_pass(const KilnPipeline *pipeline, const KilnPassInfo *pass, KilnModule *module);
/* Leaves what kernels can express: no SORT, no control flow or library call within a scalar region, and only
 * bool, f32, f64 and integers of 8 to 64 bits. */
KilnResult kiln_optimise(const KilnPipeline *pipeline, KilnModule *module);

#endif
