/* The values that one result has had, step by step. */
#ifndef KILN_STREAM_STACK_H
#define KILN_STREAM_STACK_H

#include "runtime/stream/spool.h"

/* The owner sets the rank, the type, and the shape to report while there are no steps. */
typedef struct KilnStack {
    int rank, type;                          /* Of one value. */
    int64_t shape[1 + KILN_MAX_TENSOR_RANK]; /* The steps, and then the largest size along each axis. */
    bool is_ragged, is_padded;               /* The second says that `padded` is up to date. */
    KilnSpool values, shapes, padded;
} KilnStack;

void kiln_free_stack(KilnStack *stack);
/* The value is dense and in host memory. */
bool kiln_push_on_stack(KilnStack *stack, const KilnTensor *value, KilnSide *side);
bool kiln_view_stack(KilnStack *stack, KilnStreamResult *result, KilnSide *side);

#endif
