/* A launch as a `gpu.func`: its parameters, its memory and the numbers of its block and thread. */
#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/parameters.h"
#include "backends/cuda/schedule/tuning.h"
#include "passes/kernel/numbering.h"

enum { SHARED_ADDRESS_SPACE = 3 };

static bool has_barrier(const KilnStatement *statement)
{
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            if (has_barrier(*inner))
                return true;
    return statement->kind == KILN_BARRIER;
}

static MlirValue shared_memory(KilnEmitter *e, const KilnFlatBuffer *buffer)
{
    KilnMlir m = e->m;
    m.block = kiln_cuda_emitter(e)->kernels;
    const char *name = kiln_format(&e->arena, "shared%d", buffer->id);
    int64_t bytes = kiln_buffer_bytes(buffer)->constant;
    MlirOperation global = kiln_mlir_global(&m, name, bytes ? bytes : 1, MlirLLVMLinkageInternal);
    kiln_mlir_set(global, "addr_space", kiln_mlir_number(&m, KILN_I32, SHARED_ADDRESS_SPACE));
    kiln_mlir_set(global, "alignment", kiln_mlir_number(&m, KILN_I64, KILN_ACCESS_BYTES));
    MlirValue address = kiln_mlir_address_of(&e->m, name, mlirLLVMPointerTypeGet(m.context, SHARED_ADDRESS_SPACE));
    return kiln_mlir_unary(&e->m, "llvm.addrspacecast", m.pointer, address);
}

/* `addresses` has the host's for each buffer that is a parameter. Those that no other reaches are `noalias`, unless
 * threads hand each other values through them: LLVM would then move accesses across barriers. */
static void bind_buffers(KilnEmitter *e, const KilnStatement *launch, KilnBufferList buffers,
                         const KilnTable *addresses)
{
    KilnFootprint footprint = {.uses.arena = addresses->arena};
    kiln_extend_footprint(&footprint, launch);
    bool waits = has_barrier(launch);
    KILN_EACH(item, buffers) {
        KilnFlatBuffer *buffer = *item;
        MlirValue outside = {kiln_table_get(addresses, buffer)};
        bool shared = waits || (buffer->twin && kiln_table_get(addresses, buffer->twin));
        if (outside.ptr)
            kiln_bind(e, buffer, kiln_capture(e, (KilnCapture){outside, !shared || !kiln_writes(&footprint, buffer)}));
        else if (buffer->storage == KILN_IN_STACK)
            kiln_bind(e, buffer, kiln_stack_memory(e, kiln_buffer_bytes(buffer)->constant));
        else if (buffer->storage == KILN_IN_SHARED_MEMORY)
            kiln_bind(e, buffer, shared_memory(e, buffer));
    }
    for (int i = 0; i + 1 < launch->inputs.count; i++) {
        MlirValue table = kiln_buffer_address(e, launch->inputs.items[launch->inputs.count - 1]);
        kiln_bind(e, launch->inputs.items[i], kiln_mlir_load_word(&e->m, e->m.pointer, table, i));
    }
}

static KilnTable host_addresses(KilnEmitter *e, KilnArena *arena, const KilnStatement *launch, KilnBufferList *buffers)
{
    KilnTable addresses = {.arena = arena};
    int first_passed = launch->inputs.count ? buffers->count : 0;
    if (launch->inputs.count)
        KILN_PUSH(arena, buffers, launch->inputs.items[launch->inputs.count - 1]);
    kiln_begin_leaf(e, 1);
    for (int i = first_passed; i < buffers->count; i++)
        if (!kiln_is_on_chip(buffers->items[i]))
            *kiln_table_slot_of(&addresses, buffers->items[i]) = (void *)kiln_buffer_address(e, buffers->items[i]).ptr;
    kiln_end_leaf(e);
    return addresses;
}

/* For each periodic loop around the launch, the address of its count of periods and then its place within one. */
static MlirValue *host_phases(KilnEmitter *e, KilnArena *arena)
{
    const KilnCudaEmitter *cuda = kiln_cuda_emitter(e);
    MlirValue *phases = KILN_ARRAY(arena, MlirValue, 2 * cuda->periodic.count), *next = phases;
    kiln_begin_leaf(e, 1);
    KILN_EACH(loop, cuda->periodic) {
        *next++ = kiln_buffer_address(e, (*loop)->inputs.items[0]);
        *next++ = kiln_emit_index(e, kiln_expr_mod((*loop)->counter, kiln_expr(e->program->exprs, (*loop)->period)));
    }
    kiln_end_leaf(e);
    return phases;
}

static void bind_periodic_counters(KilnEmitter *e, const MlirValue *phases)
{
    const KilnMlir *m = &e->m;
    KILN_EACH(loop, kiln_cuda_emitter(e)->periodic) {
        MlirValue cell = kiln_capture(e, (KilnCapture){*phases++, true}),
                  phase = kiln_capture(e, (KilnCapture){*phases++, false});
        MlirValue periods = kiln_mlir_load(m, kiln_mlir_type(m, KILN_U32, 1), cell, sizeof(uint32_t));
        MlirValue start = kiln_mlir_binary(m, "arith.muli", kiln_mlir_resize(m, periods, KILN_U32, KILN_I64),
                                           kiln_mlir_i64(m, (*loop)->period));
        kiln_bind(e, kiln_expr_atom((*loop)->counter), kiln_mlir_binary(m, "arith.addi", start, phase));
    }
}

static void bind_position(KilnEmitter *e, KilnExpr variable, const char *op)
{
    const KilnMlir *m = &e->m;
    KilnMlirAttribute along = {"dimension", kiln_mlir_parse(m, "#gpu<dim x>")};
    MlirValue position = kiln_mlir_with(m, op, mlirIndexTypeGet(m->context), along, 0, NULL);
    kiln_bind(e, kiln_expr_atom(variable),
              kiln_mlir_unary(m, "arith.index_cast", kiln_mlir_type(m, KILN_I32, 1), position));
}

/* As in kernel12, and kernel12_part2 for the next launch that serves the same one. */
static KilnCudaKernel name_kernel(KilnEmitter *e, const KilnStatement *launch)
{
    const KilnKernel *kernel = launch->kernel;
    void **parts = kiln_table_slot_of(&kiln_cuda_emitter(e)->parts, kernel);
    *parts = *parts ? *parts : KILN_NEW(&e->arena, int);
    int part = ++*(int *)*parts;
    const char *symbol =
        kiln_format(e->program->arena, part > 1 ? "kernel%d_part%d" : "kernel%d", kernel->number, part);
    return (KilnCudaKernel){symbol, kernel->label, launch->threads, e->frame->captures.count, kernel->number};
}

static void close_kernel(KilnEmitter *e, const KilnStatement *launch)
{
    KilnCudaEmitter *cuda = kiln_cuda_emitter(e);
    KilnCudaKernel kernel = name_kernel(e, launch);
    KILN_PUSH(e->program->arena, &cuda->device->kernels, kernel);
    kiln_mlir_op(&e->m, (KilnMlirOp){.name = "gpu.return"});
    KilnMlir m = e->m;
    m.block = cuda->kernels;
    KilnMlirOp op = {
        "gpu.func", .region_count = 1, .regions = &e->frame->entry,
        .attributes = {{"sym_name", kiln_mlir_string(&m, kernel.symbol)},
                       {"function_type", mlirTypeAttrGet(kiln_function_type(e, false))},
                       {"gpu.kernel", mlirUnitAttrGet(m.context)},
                       {"known_block_size", mlirDenseI32ArrayGet(m.context, 3, (int32_t[]){launch->threads, 1, 1})}}};
    kiln_leave_function(e, kiln_mlir_op(&m, op));
}

void kiln_emit_kernel(KilnEmitter *e, const KilnStatement *launch, KilnFrame *frame)
{
    KilnArena arena = {0};
    KilnBufferList buffers = kiln_buffers_of_launch(&arena, launch);
    KilnTable addresses = host_addresses(e, &arena, launch, &buffers);
    const MlirValue *phases = host_phases(e, &arena);
    kiln_open_function(e, frame, 0, NULL);
    e->rules = &kiln_cuda_thread_rules;
    bind_buffers(e, launch, buffers, &addresses);
    bind_periodic_counters(e, phases);
    bind_position(e, launch->counter, "gpu.block_id");
    bind_position(e, launch->thread, "gpu.thread_id");
    kiln_emit_block(e, &launch->blocks[0]);
    e->rules = &kiln_cuda_host_rules;
    close_kernel(e, launch);
    kiln_arena_release(&arena);
}
