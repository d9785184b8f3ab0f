/* Dumps, reports and checks watch a compilation as observers, each of which is shown the stages that it asks for. */
#ifndef KILN_COMPILER_OBSERVER_H
#define KILN_COMPILER_OBSERVER_H

#include <mlir-c/IR.h>

#include "backends/cpu/target.h"
#include "passes/kernel/kernels.h"
#include "runtime/abi.h"

/* In the order that they are reached, each with the field of KilnStage that holds it. */
typedef enum KilnStageKind {
    KILN_STAGE_GRAPH,     /* `module`: the input, and after each pass. */
    KILN_STAGE_OPTIMISED, /* `module`, once more after the last pass. */
    KILN_STAGE_VIEWS,     /* `module`, which its signature no longer describes. */
    KILN_STAGE_KERNELS,   /* `program`, after each kernel stage. */
    KILN_STAGE_PLAN,      /* `program`, finished and with its memory plan. */
    KILN_STAGE_MLIR,      /* `mlir`. */
    KILN_STAGE_PTX,       /* `text`. */
    KILN_STAGE_LLVM,      /* `text`, for each part that a large unit is cut into. */
    KILN_STAGE_ASSEMBLY,  /* The same. */
    KILN_STAGE_LIBRARY,   /* `library`, whose functions cannot be called. */
    KILN_STAGE_WORK,      /* Nothing: only the name and the time of a step. It may come at any point. */
} KilnStageKind;

typedef struct KilnStage {
    KilnStageKind kind;
    const char *name;
    double seconds; /* 0 where the stage only shows what earlier ones made. */
    bool changed;
    /* Whose stage it is. The label is empty unless the library has several units, which it then tells apart. */
    const char *function, *label;
    const KilnCpuTarget *target; /* NULL before the back end. */
    /* Modules and programs change in place, and last as long as the compilation. Text lasts for the call. */
    const KilnModule *module;
    const KilnProgram *program;
    MlirModule mlir;
    const char *text;
    size_t text_size;
    const KilnLibraryInfo *library;
} KilnStage;

typedef struct KilnObserver {
    KilnResult (*observe)(void *context, const KilnStage *stage);
    KilnResult (*finish)(void *context); /* Where set, called after the last stage, unless one has failed. */
    void *context;
    unsigned sees;       /* `1U << kind` for each kind that it is shown, if the compilation gets that far. */
    KilnStageKind needs; /* The compilation gets at least this far. */
    bool wants_lines;    /* Whether assembly and PTX are to carry the lines of the MLIR's locations. */
} KilnObserver;

/* All the observers of one compilation. */
typedef struct KilnAudience {
    KILN_LIST(KilnObserver) observers;
    KilnStage subject; /* Its function, label, target and module go into every stage that is shown. */
    double resumed;    /* When the observers last gave way to the compiler. */
} KilnAudience;

bool kiln_audience_sees(const KilnAudience *audience, KilnStageKind kind);
bool kiln_audience_needs(const KilnAudience *audience, KilnStageKind kind);
bool kiln_audience_wants_lines(const KilnAudience *audience);
KilnResult kiln_show_stage(KilnAudience *audience, KilnStage stage);
/* Gives a name to all that was done since the last stage. */
KilnResult kiln_show_work(KilnAudience *audience, const char *name);
KilnResult kiln_dismiss_audience(const KilnAudience *audience);

/* For the hooks of a KilnPipeline and a KilnKernelObserver whose context is an audience. */
KilnResult kiln_show_pass(void *audience, const char *pass, const KilnModule *module, bool changed, double seconds);
KilnResult kiln_show_kernels(void *audience, const char *stage, const KilnProgram *program, double seconds);

/* Prints nothing for the last two kinds. */
void kiln_print_stage(FILE *stream, const KilnStage *stage);
/* The same text, for the caller to free. NULL where memory runs out. */
char *kiln_stage_text(const KilnStage *stage, size_t *size);

#endif
