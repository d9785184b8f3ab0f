/* No lane touches memory outside its buffer, and lanes past a tail are never stored. */
#include "backends/cpu/memory.h"

/* Only the widest vectors have cheap masks for every access. The next can at least mask whole words. */
enum { MASKED_VECTOR_BYTES = 64, WORD_MASKED_VECTOR_BYTES = 32, WORD_BYTES = 4 };

typedef struct Access {
    KilnEmitter *e;
    KilnScalar place;
    KilnElement element; /* As stored. */
    int lanes;
    bool contiguous;
    KilnExpr used;  /* The number of lanes in use, or NULL for all. */
    KilnExpr start; /* The part of the index that all lanes share. */
    MlirValue pointer;
    int width; /* Of the instruction, which for a gather or scatter costs by the lane. */
} Access;

static KilnExpr tail_in_scalar(KilnScalar x);

static KilnExpr tail_in_index(KilnExpr index)
{
    for (int t = 0; t < index->term_count; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (!(atom->axes & KILN_BIT(KILN_TAIL_BIT)))
                continue;
            if (atom->lhs)
                return tail_in_index(atom->lhs->axes & KILN_BIT(KILN_TAIL_BIT) ? atom->lhs : atom->rhs);
            return atom->owner ? tail_in_scalar(atom->owner) : atom->extent;
        }
    }
    return NULL;
}

static KilnExpr tail_in_scalar(KilnScalar x)
{
    if (x->index)
        return tail_in_index(x->index);
    for (int i = 0; i < x->operand_count; i++)
        if (x->operands[i]->axes & KILN_BIT(KILN_TAIL_BIT))
            return tail_in_scalar(x->operands[i]);
    return NULL;
}

/* Cuts a vector down, or fills it up with copies of its first lane. */
static MlirValue with_lanes(const KilnMlir *m, MlirValue x, int lanes)
{
    int64_t pattern[64];
    int own = kiln_mlir_lanes(x);
    for (int i = 0; i < lanes; i++)
        pattern[i] = i < own ? i : 0;
    if (own == lanes || own == 1)
        return kiln_mlir_broadcast(m, x, lanes);
    return lanes == 1 ? kiln_mlir_extract(m, x, 0) : kiln_mlir_shuffle(m, x, x, lanes, pattern);
}

/* Places that differ by a constant share a pointer, which becomes a register with displacements. */
static MlirValue pointer_to(KilnEmitter *e, KilnFlatBuffer *buffer, KilnElement element, KilnExpr offset)
{
    KilnScalar key = kiln_scalar_place(e->program, buffer, offset);
    MlirValue pointer = kiln_recall(e, &key->buffer);
    if (pointer.ptr)
        return pointer;
    if (kiln_expr_is(offset, 0))
        return kiln_remember(e, &key->buffer, kiln_buffer_address(e, buffer));
    KilnExpr last = offset->constant ? kiln_expr(offset->pool, offset->constant)
                                     : kiln_expr_of_term(offset->pool, offset->terms[0]);
    pointer = pointer_to(e, buffer, element, kiln_expr_sub(offset, last));
    return kiln_remember(e, &key->buffer,
                         kiln_mlir_offset(&e->m, pointer, kiln_mlir_type(&e->m, element, 1), kiln_emit_index(e, last)));
}

/* Masked-off lanes on an unmapped page cost hundreds of cycles, so a run that lies wholly outside looks at the start.
 */
static MlirValue kept_near(KilnEmitter *e, const Access *access)
{
    KilnFlatBuffer *buffer = access->place->buffer;
    KilnExpr start = access->start, end = kiln_expr_plus(start, access->lanes);
    if (end->range.low >= 0 && kiln_expr_proves_le(start, buffer->count))
        return access->pointer;
    MlirValue near = kiln_mlir_test(&e->m, KILN_ULT, kiln_emit_index(e, end),
                                    kiln_emit_index(e, kiln_expr_plus(buffer->count, access->lanes)));
    return kiln_mlir_select(&e->m, near, access->pointer, kiln_buffer_address(e, buffer));
}

static Access access_to(KilnEmitter *e, KilnScalar place)
{
    KilnExpr uniform, varying = kiln_varying_part(place->index, &uniform);
    const KilnAtom *lane = kiln_expr_atom(varying);
    Access access = {e,
                     place,
                     place->element == KILN_BOOL ? KILN_U8 : place->element,
                     varying->axes ? e->lanes : 1,
                     !varying->axes || (lane && !lane->lhs && !lane->owner),
                     tail_in_index(varying),
                     uniform,
                     {NULL},
                     0};
    access.pointer = pointer_to(e, place->buffer, access.element, uniform);
    access.width = access.lanes;
    if (access.contiguous && access.lanes > 1 && place->flags & KILN_SPECULATIVE)
        access.pointer = kept_near(e, &access);
    if (access.contiguous)
        return access;
    while (access.used && access.width > 2 && access.used->range.high <= access.width / 2)
        access.width /= 2;
    MlirValue offsets = with_lanes(&e->m, kiln_emit_index(e, varying), access.width);
    access.pointer = kiln_mlir_offset(&e->m, access.pointer, kiln_mlir_type(&e->m, access.element, 1), offsets);
    return access;
}

static MlirValue inside_buffer(const Access *access)
{
    KilnEmitter *e = access->e;
    KilnExpr index = access->place->index, count = access->place->buffer->count;
    KilnElement own = kiln_index_element(e, index), element = count->range.high <= INT32_MAX ? own : KILN_I64;
    MlirValue end = kiln_mlir_broadcast(&e->m, kiln_mlir_resize(&e->m, kiln_emit_index(e, count), KILN_I64, element),
                                        access->lanes);
    return kiln_mlir_test(&e->m, KILN_ULT, kiln_mlir_resize(&e->m, kiln_emit_index(e, index), own, element), end);
}

static MlirValue mask_of(const Access *access)
{
    KilnEmitter *e = access->e;
    MlirValue mask = kiln_mlir_constant(&e->m, KILN_BOOL, access->lanes, 1);
    if (access->used) {
        MlirValue used = kiln_mlir_broadcast(
            &e->m, kiln_mlir_resize(&e->m, kiln_emit_index(e, access->used), KILN_I64, KILN_I32), access->lanes);
        mask = kiln_mlir_test(&e->m, KILN_SLT, kiln_mlir_steps(&e->m, KILN_I32, access->lanes), used);
    }
    if (access->place->flags & KILN_SPECULATIVE)
        mask = kiln_mlir_binary(&e->m, "arith.andi", mask, inside_buffer(access));
    return with_lanes(&e->m, mask, access->width);
}

/* The width of a plain access that covers exactly the lanes in use, or 0 where a masked one is better. Plain ones
 * let a stack buffer stay in registers. */
static int plain_width(const Access *access)
{
    if (!access->contiguous || access->place->flags & KILN_SPECULATIVE ||
        (access->used && !kiln_expr_is_constant(access->used)))
        return 0;
    int width = access->used ? (int)access->used->constant : access->lanes;
    bool plain = !(width & (width - 1)) || access->place->buffer->storage == KILN_IN_STACK ||
                 access->e->vector_bytes < MASKED_VECTOR_BYTES;
    return plain ? width : 0;
}

static KilnMlirAttribute masked_alignment(const Access *access)
{
    return (KilnMlirAttribute){"alignment",
                               kiln_mlir_number(&access->e->m, KILN_I32, kiln_elements[access->element].bytes)};
}

static MlirValue plain_load(const Access *access, int width)
{
    const KilnMlir *m = &access->e->m;
    return kiln_mlir_load(m, kiln_mlir_type(m, access->element, width), access->pointer,
                          kiln_elements[access->element].bytes);
}

static MlirValue masked_load(const Access *access, MlirValue mask)
{
    const KilnMlir *m = &access->e->m;
    const MlirValue operands[] = {access->pointer, mask, kiln_mlir_constant(m, access->element, access->width, 0)};
    return kiln_mlir_with(m, access->contiguous ? "llvm.intr.masked.load" : "llvm.intr.masked.gather",
                          kiln_mlir_type(m, access->element, access->width), masked_alignment(access), 3, operands);
}

/* Where the processor has no such load, LLVM makes a branch for each lane. */
static bool has_masked_load(const Access *access)
{
    bool has_words = kiln_elements[access->element].bytes >= WORD_BYTES;
    return access->e->vector_bytes >= (has_words ? WORD_MASKED_VECTOR_BYTES : MASKED_VECTOR_BYTES);
}

/* Only the few runs that reach past an end of the buffer need their mask. */
static MlirValue load_masked_at_ends(const Access *access)
{
    KilnEmitter *e = access->e;
    KilnMlir *m = &e->m;
    KilnExpr last_start = kiln_expr_plus(access->place->buffer->count, -access->lanes);
    MlirValue start = kiln_emit_index(e, access->start), mask = mask_of(access);
    MlirValue is_inside =
        kiln_mlir_binary(m, "arith.andi", kiln_mlir_test(m, KILN_SLE, kiln_mlir_constant(m, KILN_I64, 1, 0), start),
                         kiln_mlir_test(m, KILN_SLE, start, kiln_emit_index(e, last_start)));
    KilnMlirNest choice = kiln_mlir_open_choice(m, is_inside, kiln_mlir_type(m, access->element, access->lanes));
    kiln_mlir_otherwise(m, choice, plain_load(access, access->lanes));
    return kiln_mlir_close_choice(m, choice, masked_load(access, mask));
}

MlirValue kiln_emit_cpu_load(KilnEmitter *e, KilnScalar load)
{
    const KilnMlir *m = &e->m;
    Access access = access_to(e, load);
    int width = plain_width(&access);
    if (access.lanes == 1 && !width) {
        /* Any readable word will do in place of an element that lies outside. */
        access.pointer = kiln_mlir_select(m, inside_buffer(&access), access.pointer, kiln_bound(e, &e->run_key));
        width = 1;
    }
    MlirValue value;
    if (width)
        value = plain_load(&access, width);
    else if (access.contiguous && load->flags & KILN_SPECULATIVE && !has_masked_load(&access))
        value = load_masked_at_ends(&access);
    else
        value = masked_load(&access, mask_of(&access));
    value = with_lanes(m, value, access.lanes);
    return load->element == KILN_BOOL ? kiln_emit_op(e, KILN_OP_CONVERT, KILN_U8, KILN_BOOL, &value) : value;
}

void kiln_emit_cpu_store(KilnEmitter *e, const KilnStore *store)
{
    Access access = access_to(e, store->target);
    MlirValue value = kiln_emit_as(e, store->value, access.lanes);
    if (store->value->element == KILN_BOOL)
        value = kiln_mlir_resize(&e->m, value, KILN_BOOL, KILN_U8);
    int width = plain_width(&access);
    if (width) {
        kiln_mlir_store(&e->m, with_lanes(&e->m, value, width), access.pointer, kiln_elements[access.element].bytes);
        return;
    }
    const MlirValue operands[] = {with_lanes(&e->m, value, access.width), access.pointer, mask_of(&access)};
    kiln_mlir_op(&e->m, (KilnMlirOp){access.contiguous ? "llvm.intr.masked.store" : "llvm.intr.masked.scatter", 3,
                                     operands, .attributes = {masked_alignment(&access)}});
}

void kiln_emit_cpu_copy(KilnEmitter *e, MlirValue to, MlirValue from, MlirValue bytes)
{
    kiln_mlir_op(&e->m, (KilnMlirOp){"llvm.intr.memcpy", KILN_VALUES(to, from, bytes),
                                     .attributes = {{"isVolatile", kiln_mlir_number(&e->m, KILN_BOOL, 0)}}});
}
