/* A thread's loads and stores. Those of one leaf that fill an aligned run of up to 16 bytes become one access. */
#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/tuning.h"

typedef struct Run {
    int length;
    KilnScalar places[KILN_ACCESS_BYTES];
} Run;

static KilnElement stored_element(KilnScalar place)
{
    return place->element == KILN_BOOL ? KILN_U8 : place->element;
}

static KilnExpr without_constant(KilnExpr index)
{
    return kiln_expr_plus(index, -index->constant);
}

/* The constant comes last, where it becomes the instruction's displacement. */
MlirValue kiln_device_pointer(KilnEmitter *e, KilnScalar place)
{
    MlirType type = kiln_mlir_type(&e->m, stored_element(place), 1);
    MlirValue base = kiln_mlir_offset(&e->m, kiln_buffer_address(e, place->buffer), type,
                                      kiln_emit_index(e, without_constant(place->index)));
    return place->index->constant ? kiln_mlir_offset(&e->m, base, type, kiln_mlir_i64(&e->m, place->index->constant))
                                  : base;
}

/* The longest run around a place that lies wholly in `present`. */
static Run run_around(KilnEmitter *e, KilnScalar place, const KilnTable *present)
{
    KilnExpr base = without_constant(place->index);
    int most = place->buffer->storage == KILN_IN_STACK ? 1 : KILN_ACCESS_BYTES / kiln_elements[place->element].bytes;
    Run run = {most < kiln_index_alignment(base) ? most : (int)kiln_index_alignment(base), {0}};
    for (; run.length > 1; run.length /= 2) {
        int64_t first = place->index->constant & -(int64_t)run.length;
        int found = 0;
        while (found < run.length &&
               kiln_table_get(present, run.places[found] = kiln_scalar_place(e->program, place->buffer,
                                                                             kiln_expr_plus(base, first + found))))
            found++;
        if (found == run.length)
            return run;
    }
    return (Run){1, {place}};
}

static MlirValue load_run(KilnEmitter *e, const Run *run)
{
    KilnElement element = stored_element(run->places[0]);
    return kiln_mlir_load(&e->m, kiln_mlir_type(&e->m, element, run->length), kiln_device_pointer(e, run->places[0]),
                          run->length * kiln_elements[element].bytes);
}

static MlirValue as_computed(KilnEmitter *e, KilnScalar place, MlirValue stored)
{
    return place->element == KILN_BOOL ? kiln_emit_op(e, KILN_OP_CONVERT, KILN_U8, KILN_BOOL, &stored) : stored;
}

static MlirValue load_if_inside(KilnEmitter *e, KilnScalar load)
{
    KilnMlir *m = &e->m;
    KilnExpr count = load->buffer->count;
    KilnElement element = stored_element(load),
                wide = kiln_index_element(e, count) == KILN_I32 ? kiln_index_element(e, load->index) : KILN_I64;
    MlirValue index = kiln_emit_index_as(e, load->index, wide, 1), end = kiln_emit_index_as(e, count, wide, 1);
    MlirValue inside = kiln_mlir_test(m, KILN_ULT, index, end), pointer = kiln_device_pointer(e, load);
    MlirType type = kiln_mlir_type(m, element, 1);
    KilnMlirNest choice = kiln_mlir_open_choice(m, inside, type);
    kiln_mlir_otherwise(m, choice, kiln_mlir_load(m, type, pointer, kiln_elements[element].bytes));
    return kiln_mlir_close_choice(m, choice, kiln_mlir_constant(m, element, 1, 0));
}

MlirValue kiln_emit_device_load(KilnEmitter *e, KilnScalar load)
{
    if (load->flags & KILN_SPECULATIVE)
        return as_computed(e, load, load_if_inside(e, load));
    Run run = run_around(e, load, &e->survey.seen);
    MlirValue loaded = load_run(e, &run);
    if (run.length == 1)
        return as_computed(e, load, loaded);
    for (int i = 0; i < run.length; i++)
        kiln_remember(e, run.places[i], as_computed(e, load, kiln_mlir_extract(&e->m, loaded, i)));
    return kiln_recall(e, load);
}

/* From each of the leaf's targets in that buffer to the value that it is left with. The table is empty unless they
 * differ by constants alone, since their order could otherwise matter. */
static const KilnTable *final_values(KilnEmitter *e, KilnScalar target)
{
    KilnTable *values = kiln_table_get(&e->known->values, target->buffer);
    if (values)
        return values;
    *kiln_table_slot_of(&e->known->values, target->buffer) = values = KILN_NEW(&e->leaf_arena, KilnTable);
    KilnTable found = {.arena = &e->leaf_arena};
    KILN_EACH(store, kiln_cuda_emitter(e)->leaf->stores) {
        if (store->target->buffer != target->buffer)
            continue;
        if (without_constant(store->target->index) != without_constant(target->index))
            return values;
        *kiln_table_slot_of(&found, store->target) = (void *)store->value;
    }
    *values = found;
    return values;
}

static MlirValue as_stored(KilnEmitter *e, KilnScalar x)
{
    return kiln_mlir_resize(&e->m, kiln_emit_scalar(e, x), x->element, stored_element(x));
}

/* A run is stored when the turn of its first place comes. */
void kiln_emit_device_store(KilnEmitter *e, const KilnStore *store)
{
    const KilnTable *finals = final_values(e, store->target);
    Run run = run_around(e, store->target, finals);
    if (run.places[0] != store->target)
        return;
    MlirValue values[KILN_ACCESS_BYTES];
    for (int i = 0; i < run.length; i++)
        values[i] = as_stored(e, i ? kiln_table_get(finals, run.places[i]) : store->value);
    KilnElement element = stored_element(store->target);
    MlirValue all = run.length == 1
                        ? values[0]
                        : kiln_mlir_with(&e->m, "vector.from_elements", kiln_mlir_type(&e->m, element, run.length),
                                         (KilnMlirAttribute){0}, run.length, values);
    kiln_mlir_store(&e->m, all, kiln_device_pointer(e, store->target), run.length * kiln_elements[element].bytes);
}
