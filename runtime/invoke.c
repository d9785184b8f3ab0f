/* Calls a function with arguments of any strides, packing those that it cannot read where they lie. */
#include "invoke.h"

#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "loader.h"
#include "options.h"

static bool needs_packing(const KilnFunctionInfo *function, const KilnTensor *arguments, int index)
{
    /* A malformed argument is left for the function to refuse. */
    const KilnTensor *tensor = &arguments[index];
    const KilnTensorInfo *info = function->arguments[index];
    return tensor->strides && !info->strided && tensor->data && tensor->shape && tensor->rank == info->rank &&
           tensor->device == KILN_DEVICE_CPU && !kiln_is_dense(tensor);
}

bool kiln_is_view_of_packed(const KilnFunctionInfo *function, const KilnTensor *arguments, int result)
{
    const KilnTensorInfo *info = function->results[result];
    return info->view == KILN_VIEW_OF_ARGUMENT && needs_packing(function, arguments, info->view_base);
}

static int pack_arguments(const KilnFunctionInfo *function, const KilnTensor *arguments, KilnTensor *packed,
                          const KilnCallOptions *options)
{
    int64_t sizes[function->size_count + 1];
    KILN_PASS_STATUS(kiln_solve_sizes(function, arguments, sizes, options));
    for (int i = 0; i < function->argument_count; i++) {
        if (!needs_packing(function, arguments, i))
            continue;
        size_t bytes;
        void *copy = kiln_dense_bytes(packed[i].type, packed[i].rank, packed[i].shape, &bytes) ? malloc(bytes) : NULL;
        if (!copy)
            return kiln_report(options, KILN_NO_MEMORY, "out of memory packing %s", function->arguments[i]->name);
        kiln_pack(&arguments[i], copy);
        packed[i].data = copy;
        packed[i].strides = NULL;
    }
    return KILN_OK;
}

/* A view of a packed copy would not outlive the call, so such a result is written out. */
static int call_packed(const KilnFunctionInfo *function, const KilnTensor *arguments, const KilnTensor *packed,
                       KilnResultSlot *results, const KilnCallOptions *options)
{
    KilnResultSlot slots[function->result_count + 1];
    for (int i = 0; i < function->result_count; i++) {
        slots[i] = results[i];
        if (kiln_is_view_of_packed(function, arguments, i))
            slots[i].strides = NULL;
    }
    KILN_PASS_STATUS(function->call(function, packed, slots, options));
    for (int i = 0; i < function->result_count; i++) {
        results[i].data = slots[i].data;
        if (results[i].shape && results[i].strides && !slots[i].strides)
            kiln_dense_strides(function->results[i]->rank, results[i].shape, results[i].strides);
    }
    return KILN_OK;
}

static int pack_and_call(const KilnFunctionInfo *function, const KilnTensor *arguments, KilnResultSlot *results,
                         const KilnCallOptions *options)
{
    KilnTensor packed[function->argument_count + 1];
    memcpy(packed, arguments, (size_t)function->argument_count * sizeof *packed);
    int status = pack_arguments(function, arguments, packed, options);
    if (status == KILN_OK)
        status = call_packed(function, arguments, packed, results, options);
    for (int i = 0; i < function->argument_count; i++)
        if (packed[i].data != arguments[i].data)
            free((void *)packed[i].data);
    return status;
}

int kiln_invoke(const KilnFunctionInfo *function, const KilnTensor *arguments, KilnResultSlot *results,
                const KilnCallOptions *options)
{
    for (int i = 0; i < function->argument_count; i++)
        if (needs_packing(function, arguments, i))
            return pack_and_call(function, arguments, results, options);
    return function->call(function, arguments, results, options);
}
