/* Calls a function on DLPack tensors, and gives its results memory that their deleters free. */
#include <stdatomic.h>
#include <stdlib.h>

#include "invoke.h"
#include "layout.h"
#include "loader.h"
#include "options.h"
#include "views.h"

/* Type codes that later versions of dlpack.h name kDLBool, kDLFloat8_e4m3fn and kDLFloat8_e5m2. */
enum { CODE_BOOL = 6, CODE_F8E4M3FN = 10, CODE_F8E5M2 = 12 };
enum { DATA_ALIGNMENT = 256 }; /* As DLPack asks. */

/* Memory that a result shares with the views of it. */
typedef struct Block {
    atomic_int users;
    _Alignas(DATA_ALIGNMENT) char data[];
} Block;

typedef struct Result {
    DLManagedTensor managed;
    Block *block; /* NULL for a view of the caller's memory. */
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} Result;

typedef struct Call {
    const KilnFunctionInfo *function;
    KilnResultForm form;
    KilnCallOptions options;
    KilnTensor *arguments;
    int64_t *sizes;
    KilnResultSlot *slots;
    DLManagedTensor **results;
    Block *workspace;
} Call;

DLDataType kiln_dlpack_type(int type)
{
    static const uint8_t codes[] = {
        [KILN_TYPE_BOOL] = CODE_BOOL,     [KILN_TYPE_I4] = kDLInt,    [KILN_TYPE_I8] = kDLInt,
        [KILN_TYPE_I16] = kDLInt,         [KILN_TYPE_I32] = kDLInt,   [KILN_TYPE_I64] = kDLInt,
        [KILN_TYPE_U4] = kDLUInt,         [KILN_TYPE_U8] = kDLUInt,   [KILN_TYPE_U16] = kDLUInt,
        [KILN_TYPE_U32] = kDLUInt,        [KILN_TYPE_U64] = kDLUInt,  [KILN_TYPE_F8E4M3FN] = CODE_F8E4M3FN,
        [KILN_TYPE_F8E5M2] = CODE_F8E5M2, [KILN_TYPE_F16] = kDLFloat, [KILN_TYPE_BF16] = kDLBfloat,
        [KILN_TYPE_F32] = kDLFloat,       [KILN_TYPE_F64] = kDLFloat, [KILN_TYPE_C64] = kDLComplex,
        [KILN_TYPE_C128] = kDLComplex};
    int bytes = kiln_data_type_info(type)->bytes;
    return bytes ? (DLDataType){codes[type], (uint8_t)(8 * bytes), 1} : (DLDataType){0};
}

static bool is_type(DLDataType found, int type)
{
    DLDataType wanted = kiln_dlpack_type(type);
    return found.code == wanted.code && found.bits == wanted.bits && found.lanes == wanted.lanes;
}

/* From the end, so that a byte reads as an 8-bit integer unless a 4-bit one is wanted. -1 for a type we lack. */
static int type_of(DLDataType found, int wanted)
{
    int type = is_type(found, wanted) ? wanted : KILN_TYPE_C128;
    while (type >= 0 && !is_type(found, type))
        type--;
    return type;
}

KilnTensor kiln_tensor_of_dlpack(const DLTensor *tensor, int wanted_type)
{
    bool is_host = tensor->device.device_type == kDLCPU || tensor->device.device_type == kDLCUDAHost;
    return (KilnTensor){.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                        .shape = tensor->shape,
                        .strides = tensor->strides,
                        .rank = tensor->ndim,
                        .type = type_of(tensor->dtype, wanted_type),
                        .device = is_host ? KILN_DEVICE_CPU : KILN_DEVICE_CUDA,
                        .device_id = tensor->device.device_id};
}

static int allocate_block(const Call *call, size_t bytes, Block **block)
{
    if (posix_memalign((void **)block, DATA_ALIGNMENT, sizeof(Block) + bytes) != 0) {
        *block = NULL;
        return kiln_report(&call->options, KILN_NO_MEMORY, "cannot allocate %zu bytes", bytes);
    }
    atomic_init(&(*block)->users, 1);
    return KILN_OK;
}

static Block *share_block(Block *block)
{
    if (block)
        atomic_fetch_add(&block->users, 1);
    return block;
}

static void release_block(Block *block)
{
    if (block && atomic_fetch_sub(&block->users, 1) == 1)
        free(block);
}

static void delete_result(DLManagedTensor *managed)
{
    release_block(((Result *)managed)->block);
    free(managed);
}

static KilnViewKind view_kind(const Call *call, int index)
{
    if (call->form != KILN_VIEW_RESULTS || kiln_is_view_of_packed(call->function, call->arguments, index))
        return KILN_VIEW_NONE;
    return (KilnViewKind)call->function->results[index]->view;
}

static int provide_workspace(Call *call)
{
    if (call->options.workspace)
        return KILN_OK;
    KILN_PASS_STATUS(kiln_workspace_bytes(call->function, call->sizes, &call->options.workspace_bytes, &call->options));
    KILN_PASS_STATUS(allocate_block(call, call->options.workspace_bytes, &call->workspace));
    call->options.workspace = call->workspace->data;
    return KILN_OK;
}

static int prepare_result(Call *call, int index)
{
    Result *result = malloc(sizeof *result);
    if (!result)
        return kiln_report(&call->options, KILN_NO_MEMORY, "out of memory for a result");
    result->managed = (DLManagedTensor){.deleter = delete_result};
    result->block = NULL;
    call->results[index] = &result->managed;

    KilnResultSlot *slot = &call->slots[index];
    *slot =
        (KilnResultSlot){.shape = result->shape, .strides = call->form == KILN_VIEW_RESULTS ? result->strides : NULL};
    KilnViewKind kind = view_kind(call, index);
    if (kind != KILN_VIEW_NONE)
        return kind == KILN_VIEW_OF_WORKSPACE ? provide_workspace(call) : KILN_OK;
    KILN_PASS_STATUS(kiln_result_shape(call->function, call->sizes, index, NULL, &slot->buffer_bytes, &call->options));
    KILN_PASS_STATUS(allocate_block(call, slot->buffer_bytes, &result->block));
    slot->buffer = result->block->data;
    return KILN_OK;
}

static void finish_result(const Call *call, int index)
{
    const KilnTensorInfo *info = call->function->results[index];
    Result *result = (Result *)call->results[index];
    KilnViewKind kind = view_kind(call, index);
    if (kind == KILN_VIEW_OF_RESULT)
        result->block = share_block(((Result *)call->results[info->view_base])->block);
    else if (kind == KILN_VIEW_OF_WORKSPACE)
        result->block = share_block(call->workspace);
    if (!call->slots[index].strides)
        kiln_dense_strides(info->rank, result->shape, result->strides);
    result->managed.dl_tensor = (DLTensor){.data = (void *)call->slots[index].data,
                                           .device = {kDLCPU, 0},
                                           .ndim = info->rank,
                                           .dtype = kiln_dlpack_type(info->type),
                                           .shape = result->shape,
                                           .strides = result->strides};
}

static int run(Call *call)
{
    KILN_PASS_STATUS(kiln_solve_sizes(call->function, call->arguments, call->sizes, &call->options));
    for (int i = 0; i < call->function->result_count; i++)
        KILN_PASS_STATUS(prepare_result(call, i));
    KILN_PASS_STATUS(kiln_invoke(call->function, call->arguments, call->slots, &call->options));
    for (int i = 0; i < call->function->result_count; i++)
        finish_result(call, i);
    return KILN_OK;
}

int kiln_invoke_dlpack(const KilnFunctionInfo *function, const DLTensor *arguments, DLManagedTensor **results,
                       KilnResultForm form, const KilnCallOptions *options)
{
    KilnTensor tensors[function->argument_count + 1];
    KilnResultSlot slots[function->result_count + 1];
    int64_t sizes[function->size_count + 1];
    /* Results are in host memory, which can hold no view of what lies on a device. */
    form = kiln_device_ops(function) ? KILN_DENSE_RESULTS : form;
    Call call = {function, form, kiln_whole_options(options), tensors, sizes, slots, results, NULL};
    for (int i = 0; i < function->argument_count; i++)
        tensors[i] = kiln_tensor_of_dlpack(&arguments[i], function->arguments[i]->type);
    for (int i = 0; i < function->result_count; i++)
        results[i] = NULL;

    int status = run(&call);
    for (int i = 0; status != KILN_OK && i < function->result_count && results[i]; i++) {
        delete_result(results[i]);
        results[i] = NULL;
    }
    release_block(call.workspace);
    return status;
}
