/* The data that drive the entry glue: what lies behind a KilnFunctionInfo. compiler/library/describe.c fills it in.
 * None of this is part of the binary interface, since a library carries the glue that reads it. */
#ifndef KILN_BACKENDS_SUPPORT_ENTRY_H
#define KILN_BACKENDS_SUPPORT_ENTRY_H

#include "backends/support/run.h"
#include "runtime/abi.h"

/* A call keeps an array of values: the symbols, then the result of each step. */
typedef struct KilnQuantity {
    int64_t constant;
    int64_t value; /* An index into that array, or -1 for the constant. */
} KilnQuantity;

typedef enum KilnStepOp {
    KILN_STEP_ADD,
    KILN_STEP_MUL,
    KILN_STEP_DIV,
    KILN_STEP_MOD,
    KILN_STEP_MIN,
    KILN_STEP_MAX
} KilnStepOp;

typedef struct KilnSizeStep {
    KilnQuantity lhs, rhs;
    int64_t op; /* A KilnStepOp, as wide as a word: padding would make the bytes of a library vary. */
} KilnSizeStep;

/* An axis of an argument measures `scale * size + rest`. */
typedef struct KilnSizeSource {
    int32_t argument, axis;
    int64_t scale;
    KilnQuantity rest; /* Known after the first `step_count` steps, which use earlier sizes only. */
    int64_t step_count;
    int64_t low, high;
} KilnSizeSource;

typedef struct KilnSizeCheck {
    KilnQuantity nonzero;
    const char *message;
    const KilnQuantity *values;
    int64_t value_count;
} KilnSizeCheck;

/* In elements. Generated code may assume that no stride or offset is larger. */
#define KILN_MAX_STRIDED_SPAN (INT64_C(1) << 48)

typedef struct KilnTensorLayout {
    KilnTensorInfo info;
    const KilnQuantity *shape;
    KilnQuantity bytes;
    const char *const *mismatches; /* As in KilnArgument. */
    /* A strided argument's symbols start here: a stride for each axis, then the first element's distance from the
     * lowest, then the number of elements from the lowest to the highest. */
    int32_t first_symbol;
    /* A view lies in the buffer `base`, at `offset` elements plus what the buffer `offset_buffer`, if not -1, holds. */
    int32_t base, offset_buffer;
    KilnQuantity offset;
    const KilnQuantity *strides;
    const int32_t *size_buffers; /* NULL, or for each axis -1 or the buffer that holds its actual size. */
} KilnTensorLayout;

struct KilnRequest;

typedef struct KilnEntry {
    KilnFunctionInfo info; /* Its tensors are KilnTensorLayouts. */
    const char *(*program)(KilnRun *run);
    const void *context; /* For a program that is not generated code. */
    const char *cpu;
    uint64_t features; /* A bit for each row of features.def. */
    int32_t symbol_count, step_count, check_count, hidden_count;
    const KilnSizeSource *sources;
    const KilnSizeStep *steps;
    const KilnSizeCheck *checks;
    /* The workspace holds the program's own bytes, then the hidden results, then a block for each worker. */
    const KilnQuantity *hidden_offsets;
    KilnQuantity shared_bytes, worker_bytes;
    /* NULL for a CPU. Only this and `info.device_ops` lead to a device's support code, so other libraries drop it. */
    int (*run_on_device)(const struct KilnRequest *request);
    const struct KilnCudaCode *cuda;
} KilnEntry;

/* What stands behind the KilnRun of a call. */
typedef struct KilnCall {
    KilnRun run;
    const KilnEntry *entry;
    const KilnCallOptions *options;
} KilnCall;

/* The operations of KilnFunctionInfo. */
int kiln_entry_solve(const KilnFunctionInfo *self, const KilnTensor *arguments, int64_t *sizes,
                     const KilnCallOptions *options);
int kiln_entry_measure(const KilnFunctionInfo *self, const int64_t *sizes, int32_t result, int64_t *shape,
                       size_t *workspace_bytes, const KilnCallOptions *options);
int kiln_entry_call(const KilnFunctionInfo *self, const KilnTensor *arguments, KilnResultSlot *results,
                    const KilnCallOptions *options);

/* A parameter of a function in the generated header. */
typedef union KilnWord {
    int64_t integer;
    int32_t small;
    void *pointer;
} KilnWord;

/* (sizes..., arguments..., results..., the shapes of results with data-dependent sizes..., options) */
int kiln_entry_typed_call(const KilnFunctionInfo *self, const KilnWord *words);

#endif
