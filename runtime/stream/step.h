/* A function with the memory of its arguments and results. On a device, whatever outlasts a step stays there. */
#ifndef KILN_STREAM_STEP_H
#define KILN_STREAM_STEP_H

#include "runtime/stream/side.h"

typedef struct KilnBlock {
    void *data;
    size_t capacity;
    bool is_on_device;
} KilnBlock;

typedef struct KilnStepArgument {
    enum { KILN_UNBOUND, KILN_FED, KILN_GIVEN } source;
    KilnBlock block; /* Of one that is given. */
    int64_t shape[KILN_MAX_TENSOR_RANK];
} KilnStepArgument;

typedef struct KilnStepResult {
    int carried_to; /* An argument, or -1. */
    KilnBlock block;
    KilnBlock host_copy;
    int64_t shape[KILN_MAX_TENSOR_RANK];
} KilnStepResult;

typedef struct KilnStep {
    const KilnFunctionInfo *function;
    KilnCallOptions options; /* Their messages go to the side. */
    KilnSide *side;
    KilnStepArgument *arguments;
    KilnStepResult *results;
    KilnTensor *tensors; /* The caller points those that are fed at their batch. */
    KilnResultSlot *slots;
    int64_t *sizes;
    int64_t measured_rows; /* 0 where the results' sizes are out of date. */
} KilnStep;

/* It must be closed whatever the outcome. */
bool kiln_open_step(KilnStep *step, const KilnFunctionInfo *function, const KilnCallOptions *options, KilnSide *side);
void kiln_close_step(KilnStep *step);
/* Copies a value of the right type and rank. */
bool kiln_give_argument(KilnStep *step, int argument, const KilnTensor *value);

/* Checks the arguments with batches of that many rows, and finds the results' shapes. */
bool kiln_measure_step(KilnStep *step, int64_t rows);
/* Calls the function as it was measured, and moves carried results to their arguments. */
bool kiln_take_step(KilnStep *step);
/* A result's latest value, in host memory. */
bool kiln_step_value(KilnStep *step, int result, KilnTensor *value);

#endif
