/* Calls a compiled program with each buffer against a page that faults. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/loader.h"
#include "tests/random/check.h"

enum { POISON = 0xA5 };

typedef struct Mapping {
    void *start;
    size_t size;
} Mapping;

typedef struct Call {
    const Run *run;
    const KilnFunctionInfo *function;
    int threads;
    bool guards_start; /* Buffers begin at a page's start; otherwise they end at a page's end. */
    bool donates;
    bool uses_views; /* Arguments lie backwards and transposed, and results may come back as views. */
    const char *description;
    KILN_LIST(Mapping) mappings;
    void **results;
} Call;

static KilnArena *arena_of(const Call *call)
{
    return &call->run->program->module->arena;
}

/* Without `contents` the buffer is poisoned. */
static void *guarded_buffer(Call *call, size_t size, const void *contents, bool writable)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    char *start = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, room, PROT_READ | PROT_WRITE) != 0)
        abort();
    KILN_PUSH(arena_of(call), &call->mappings, (Mapping){start, room + 2 * page});
    char *buffer = start + page + (call->guards_start ? 0 : room - size);
    if (contents)
        memcpy(buffer, contents, size);
    else
        memset(buffer, POISON, size);
    if (!writable)
        mprotect(start + page, room, PROT_READ);
    return buffer;
}

static bool is_donor(const KilnSignature *signature, int argument)
{
    KILN_EACH(output, signature->outputs)
        if (output->donor == argument)
            return true;
    return false;
}

/* Copies between a dense buffer and a strided tensor. */
static void copy_strided(const KilnTensor *tensor, char *dense, bool packs)
{
    size_t bytes = kiln_data_type_bytes(tensor->type);
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= tensor->shape[axis];
    for (int64_t i = 0; i < count; i++, dense += bytes) {
        char *place = (char *)tensor->data;
        for (int64_t axis = tensor->rank - 1, rest = i; axis >= 0; rest /= tensor->shape[axis--])
            place += rest % tensor->shape[axis] * tensor->strides[axis] * (int64_t)bytes;
        memcpy(packs ? dense : place, packs ? place : dense, bytes);
    }
}

/* Column-major, with the first axis reversed. */
static void rearrange(Call *call, KilnTensor *tensor, void *dense)
{
    int64_t *strides = KILN_ARRAY(arena_of(call), int64_t, tensor->rank), count = 1;
    for (int axis = 0; axis < tensor->rank; count *= tensor->shape[axis++])
        strides[axis] = axis ? count : -1;
    if (count && tensor->rank)
        tensor->data = (const char *)tensor->data + (size_t)(tensor->shape[0] - 1) * kiln_data_type_bytes(tensor->type);
    tensor->strides = strides;
    copy_strided(tensor, dense, false);
}

static KilnTensor *place_arguments(Call *call, const KilnSignature *signature)
{
    KilnTensor *tensors = KILN_ARRAY(arena_of(call), KilnTensor, signature->arguments.count);
    for (int i = 0; i < signature->arguments.count; i++) {
        const KilnType *type = signature->arguments.items[i].type;
        int64_t *shape = KILN_ARRAY(arena_of(call), int64_t, type->rank);
        for (int axis = 0; axis < type->rank; axis++)
            shape[axis] = kiln_expr_evaluate(type->shape[axis], call->run->sizes);
        void *data = guarded_buffer(call, (size_t)bytes_in_run(call->run, type), call->run->arguments[i],
                                    call->uses_views || (call->donates && is_donor(signature, i)));
        tensors[i] = (KilnTensor){.data = data, .shape = shape, .rank = type->rank, .type = (int32_t)type->element};
        if (call->uses_views)
            rearrange(call, &tensors[i], call->run->arguments[i]);
    }
    return tensors;
}

static KilnResultSlot *place_results(Call *call, const KilnSignature *signature, const KilnTensor *arguments)
{
    KilnResultSlot *slots = KILN_ARRAY(arena_of(call), KilnResultSlot, signature->outputs.count);
    call->results = KILN_ARRAY(arena_of(call), void *, signature->outputs.count);
    for (int i = 0; i < signature->outputs.count; i++) {
        const KilnOutput *output = &signature->outputs.items[i];
        size_t size = (size_t)bytes_in_run(call->run, output->type);
        bool is_in_place = call->donates && output->donor != KILN_NONE;
        call->results[i] = is_in_place ? (void *)arguments[output->donor].data : guarded_buffer(call, size, NULL, true);
        slots[i] = (KilnResultSlot){.buffer = call->results[i], .buffer_bytes = size};
        if (call->uses_views) {
            slots[i].shape = KILN_ARRAY(arena_of(call), int64_t, output->type->rank);
            slots[i].strides = KILN_ARRAY(arena_of(call), int64_t, output->type->rank);
        }
    }
    return slots;
}

static void pack_results(Call *call, const KilnSignature *signature, const KilnResultSlot *slots)
{
    for (int i = 0; i < signature->outputs.count; i++) {
        const KilnType *type = signature->outputs.items[i].type;
        KilnTensor view = {slots[i].data, slots[i].shape, slots[i].strides, .rank = type->rank,
                           .type = (int32_t)type->element};
        call->results[i] = KILN_ARRAY(arena_of(call), char, slots[i].buffer_bytes);
        copy_strided(&view, call->results[i], true);
    }
}

static KilnResult make_call(Call *call, KilnDiagnostics *diagnostics)
{
    const KilnSignature *signature = &call->run->program->module->signature;
    char message[400] = "";
    KilnCallOptions options = {.struct_size = sizeof options,
                               .thread_count = call->threads,
                               .message = message,
                               .message_size = sizeof message};
    const KilnTensor *arguments = place_arguments(call, signature);
    KilnResultSlot *slots = place_results(call, signature, arguments);
    size_t size = 0;
    int status = kiln_workspace_bytes(call->function, call->run->sizes, &size, &options);
    if (status == KILN_OK && !call->function->device_ops) {
        options.workspace_bytes =
            (size + KILN_WORKSPACE_ALIGNMENT - 1) / KILN_WORKSPACE_ALIGNMENT * KILN_WORKSPACE_ALIGNMENT;
        options.workspace = guarded_buffer(call, options.workspace_bytes, NULL, true);
    }
    if (status == KILN_OK)
        status = kiln_invoke(call->function, arguments, slots, &options);
    if (status != KILN_OK)
        return kiln_fail(diagnostics, NULL, "the call failed: %s: %s", kiln_status_text(status), message);
    if (call->uses_views)
        pack_results(call, signature, slots);
    return compare_results(call->run, call->results, call->description, diagnostics);
}

static KilnResult compare_bits(const Call *first, const Call *second, KilnDiagnostics *diagnostics)
{
    const KilnSignature *signature = &first->run->program->module->signature;
    for (int i = 0; i < signature->outputs.count; i++)
        if (memcmp(first->results[i], second->results[i],
                   (size_t)bytes_in_run(first->run, signature->outputs.items[i].type)) != 0)
            return kiln_fail(diagnostics, NULL, "the bits of out%d differ between %d and %d threads", i, first->threads,
                             second->threads);
    return KILN_DONE;
}

static void unmap(const Call *call)
{
    KILN_EACH(mapping, call->mappings)
        munmap(mapping->start, mapping->size);
}

static bool tries_views(const Program *program)
{
    return next_random(&(uint64_t){program->seed}) % 4 == 0;
}

static KilnResult check_run(const Run *run, const KilnFunctionInfo *function, KilnDiagnostics *diagnostics)
{
    Call calls[] = {
        {run, function, .threads = 1, .description = "compiled"},
        {run, function, .threads = 3, .guards_start = true, .donates = true, .description = "on threads with donation"},
        {run, function, .threads = 2, .uses_views = true, .description = "with strides and views"},
    };
    KilnResult result = KILN_DONE;
    for (int i = 0; i < 2 + tries_views(run->program) && result == KILN_DONE; i++) {
        result = make_call(&calls[i], diagnostics);
        if (result == KILN_DONE && i > 0 && !function->device_ops)
            result = compare_bits(&calls[0], &calls[i], diagnostics);
    }
    for (int i = 0; i < KILN_COUNT_OF(calls); i++)
        unmap(&calls[i]);
    return result;
}

static KilnResult compile(const Program *program, KilnCompileOptions target, KilnDiagnostics *diagnostics)
{
    KilnModule *module = program->module;
    KILN_LIST(const char *) strided = {0};
    for (int i = 0; i < module->signature.arguments.count && tries_views(program); i++)
        if (program->fillings.items[i].seed % 2 && !is_donor(&module->signature, i))
            KILN_PUSH(&module->arena, &strided, kiln_format(&module->arena, "arg%d", i));
    /* Without the last two, small graphs reach what large ones do on a GPU: loops and branches around launches. */
    static const char *const stages[] = {"ptxas", "small-runs", "tile"};
    target.disabled_passes = stages;
    if (target.device == KILN_DEVICE_CUDA)
        target.disabled_count = (int[]){0, 1, 1, 1, 2, 2, 3, 3}[next_random(&(uint64_t){~program->seed}) % 8];
    target.strided_count = strided.count;
    target.strided_arguments = strided.items;
    return kiln_compile(module, &target, diagnostics);
}

KilnResult check_compiled(const Run *runs, KilnCompileOptions target, KilnDiagnostics *diagnostics)
{
    KILN_TRY(compile(runs->program, target, diagnostics));
    char message[400] = "";
    KilnLibrary *library;
    KilnCallOptions options = {.struct_size = sizeof options, .message = message, .message_size = sizeof message};
    if (kiln_library_open(target.output, &library, &options) != KILN_OK)
        return kiln_fail(diagnostics, NULL, "%s", message);
    KilnResult result = KILN_DONE;
    for (int r = 0; r < runs->program->run_count && result == KILN_DONE; r++)
        result = check_run(&runs[r], kiln_library_function(library, NULL), diagnostics);
    kiln_library_close(library);
    return result;
}
