/* Calls of C functions. The first message that one returns stays in the run: later library calls are then
 * skipped, while loops end, and the program returns it. */
#include "backends/emit/emitter.h"
#include "runtime/custom_call.h"

MlirValue kiln_emit_failure(KilnEmitter *e)
{
    return kiln_mlir_load_word(&e->m, e->m.pointer, kiln_bound(e, &e->run_key), KILN_WORD_OF(KilnRun, failure));
}

MlirValue kiln_emit_no_failure(KilnEmitter *e)
{
    MlirValue address = kiln_mlir_unary(&e->m, "llvm.ptrtoint", e->m.i64, kiln_emit_failure(e));
    return kiln_mlir_test(&e->m, KILN_EQ, address, kiln_mlir_i64(&e->m, 0));
}

/* Two adjacent int32_t fields, on the little-endian targets that kiln has. */
static MlirValue pair(const KilnEmitter *e, int64_t first, int64_t second)
{
    return kiln_mlir_i64(&e->m, first | second << 32);
}

static MlirValue describe_buffers(KilnEmitter *e, int count, KilnFlatBuffer *const *buffers,
                                  const KilnType *const *types)
{
    const KilnMlir *m = &e->m;
    MlirValue all = kiln_stack_memory(e, count * (int64_t)sizeof(KilnBuffer));
    for (int i = 0; i < count; i++) {
        MlirValue one = kiln_mlir_word(m, all, i * (int64_t)(sizeof(KilnBuffer) / sizeof(int64_t)));
        MlirValue shape = kiln_stack_memory(e, types[i]->rank * (int64_t)sizeof(int64_t));
        for (int axis = 0; axis < types[i]->rank; axis++)
            kiln_mlir_store_word(m, kiln_emit_index(e, types[i]->shape[axis]), shape, axis);
        kiln_mlir_store_word(m, kiln_buffer_address(e, buffers[i]), one, KILN_WORD_OF(KilnBuffer, data));
        kiln_mlir_store_word(m, shape, one, KILN_WORD_OF(KilnBuffer, shape));
        kiln_mlir_store_word(m, pair(e, types[i]->rank, types[i]->element), one, KILN_WORD_OF(KilnBuffer, rank));
    }
    return all;
}

void kiln_emit_library_call(KilnEmitter *e, const KilnStatement *call)
{
    KilnMlir *m = &e->m;
    const KilnLibraryCall *library = call->origin->attributes.library;
    int operand_count = call->origin->operand_count;
    KilnMlirNest so_far_so_good = kiln_mlir_open_if(m, kiln_emit_no_failure(e), false);
    kiln_begin_leaf(e, 1);
    const struct {
        int64_t word;
        MlirValue value;
    } fields[] = {
        {KILN_WORD_OF(KilnCustomCall, struct_size), kiln_mlir_i64(m, sizeof(KilnCustomCall))},
        {KILN_WORD_OF(KilnCustomCall, operand_count), pair(e, operand_count, call->outputs.count)},
        {KILN_WORD_OF(KilnCustomCall, operands),
         describe_buffers(e, operand_count, call->inputs.items, library->declared_types)},
        {KILN_WORD_OF(KilnCustomCall, results),
         describe_buffers(e, call->outputs.count, call->outputs.items, library->declared_types + operand_count)},
        {KILN_WORD_OF(KilnCustomCall, config),
         kiln_at_offset(e, kiln_host_weights(e), call->inputs.items[operand_count]->offset)},
        {KILN_WORD_OF(KilnCustomCall, integers),
         kiln_at_offset(e, kiln_host_weights(e), call->inputs.items[operand_count + 1]->offset)},
        {KILN_WORD_OF(KilnCustomCall, run), kiln_bound(e, &e->run_key)},
    };
    MlirValue record = kiln_stack_memory(e, sizeof(KilnCustomCall));
    for (int i = 0; i < KILN_COUNT_OF(fields); i++)
        kiln_mlir_store_word(m, fields[i].value, record, fields[i].word);
    kiln_mlir_store_word(m, e->rules->call_library(e, call, record), kiln_bound(e, &e->run_key),
                         KILN_WORD_OF(KilnRun, failure));
    kiln_end_leaf(e);
    kiln_mlir_close(m, so_far_so_good, 0, NULL);
}
