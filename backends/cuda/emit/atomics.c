/* Updates of targets that other threads update too: one instruction where the device has it, and else a loop around a
 * compare-and-swap. */
#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/steps.h"

/* MLIR's numbers for LLVM's operations and orderings. */
typedef enum Atomic { NO_ATOMIC, ADD, AND = 3, OR = 5, XOR, MAX, MIN, UNSIGNED_MAX, UNSIGNED_MIN, FLOAT_ADD } Atomic;
enum { MONOTONIC = 2 };

static Atomic atomic_for(KilnOp op, KilnElement element)
{
    static const Atomic of_integers[KILN_OP_COUNT] = {[KILN_OP_ADD] = ADD, [KILN_OP_AND] = AND, [KILN_OP_OR] = OR,
                                                      [KILN_OP_XOR] = XOR, [KILN_OP_MAX] = MAX, [KILN_OP_MIN] = MIN};
    if (kiln_is_float(element))
        return op == KILN_OP_ADD ? FLOAT_ADD : NO_ATOMIC;
    if (!kiln_is_signed(element) && (op == KILN_OP_MAX || op == KILN_OP_MIN))
        return op == KILN_OP_MAX ? UNSIGNED_MAX : UNSIGNED_MIN;
    return of_integers[op];
}

static KilnMlirAttribute scope_of(const KilnMlir *m, KilnScalar target)
{
    return (KilnMlirAttribute){
        "syncscope", kiln_mlir_string(m, target->buffer->storage == KILN_IN_SHARED_MEMORY ? "block" : "device")};
}

static KilnMlirAttribute number(const KilnMlir *m, const char *name, int64_t value)
{
    return (KilnMlirAttribute){name, kiln_mlir_number(m, KILN_I64, value)};
}

static MlirValue field(const KilnMlir *m, MlirValue pair, int64_t position, MlirType type)
{
    return kiln_mlir_with(m, "llvm.extractvalue", type,
                          (KilnMlirAttribute){"position", mlirDenseI64ArrayGet(m->context, 1, &position)}, 1, &pair);
}

/* Returns what lay there, which is `old` if `new` took its place. */
static MlirValue swap_if_equal(const KilnMlir *m, KilnScalar target, MlirValue pointer, MlirValue old, MlirValue new)
{
    const MlirType fields[] = {mlirValueGetType(old), kiln_mlir_type(m, KILN_BOOL, 1)};
    MlirType pair = mlirLLVMStructTypeLiteralGet(m->context, KILN_COUNT_OF(fields), fields, false);
    KilnMlirOp op = {"llvm.cmpxchg", KILN_VALUES(pointer, old, new), 1, &pair,
                     .attributes = {number(m, "success_ordering", MONOTONIC), number(m, "failure_ordering", MONOTONIC),
                                    scope_of(m, target)}};
    return field(m, mlirOperationGetResult(kiln_mlir_op(m, op), 0), 0, fields[0]);
}

static void retry_until_swapped(KilnEmitter *e, const KilnStore *store, MlirValue pointer)
{
    KilnMlir *m = &e->m;
    KilnElement element = store->target->element, bits = kiln_integer_element(kiln_elements[element].bits, false);
    MlirType type = kiln_mlir_type(m, bits, 1);
    KilnMlirOp load = {"llvm.load",
                       1,
                       &pointer,
                       1,
                       &type,
                       .attributes = {number(m, "ordering", MONOTONIC),
                                      number(m, "alignment", kiln_elements[bits].bytes), scope_of(m, store->target)}};
    MlirValue first = mlirOperationGetResult(kiln_mlir_op(m, load), 0);
    const MlirBlock blocks[] = {kiln_mlir_block(m, 1, &first), kiln_mlir_block(m, 1, &first)};
    KilnMlirNest loop = {
        kiln_mlir_op(m, (KilnMlirOp){"scf.while", 1, &first, 1, &type, .region_count = 2, .regions = blocks}),
        m->block};
    m->block = blocks[0];
    KilnKnown known = {e->known, {.arena = &e->leaf_arena}};
    e->known = &known;
    MlirValue old = mlirBlockGetArgument(m->block, 0);
    kiln_remember(e, store->target, kiln_emit_op(e, KILN_OP_BITCAST, bits, element, &old));
    MlirValue new = kiln_emit_scalar(e, store->value);
    MlirValue found =
        swap_if_equal(m, store->target, pointer, old, kiln_emit_op(e, KILN_OP_BITCAST, element, bits, &new));
    e->known = known.outer;
    kiln_mlir_op(m, (KilnMlirOp){"scf.condition", KILN_VALUES(kiln_mlir_test(m, KILN_NE, found, old), found),
                                 .result_count = 0});
    m->block = blocks[1];
    kiln_mlir_close(m, loop, KILN_VALUES(mlirBlockGetArgument(m->block, 0)));
}

static void update(KilnEmitter *e, const KilnStore *store)
{
    const KilnMlir *m = &e->m;
    KilnScalar operand = kiln_update_of(store);
    KilnOp op = store->value->op;
    if (operand && op == KILN_OP_SUB) {
        operand = kiln_scalar_cast(e->program, KILN_OP_NEG, operand, operand->element);
        op = KILN_OP_ADD;
    }
    MlirValue pointer = kiln_device_pointer(e, store->target),
              x = operand ? kiln_emit_scalar(e, operand) : (MlirValue){NULL};
    Atomic atomic = operand ? atomic_for(op, operand->element) : NO_ATOMIC;
    if (atomic == NO_ATOMIC) {
        retry_until_swapped(e, store, pointer);
        return;
    }
    MlirType type = mlirValueGetType(x);
    kiln_mlir_op(m, (KilnMlirOp){"llvm.atomicrmw", KILN_VALUES(pointer, x), 1, &type,
                                 .attributes = {number(m, "bin_op", atomic), number(m, "ordering", MONOTONIC),
                                                scope_of(m, store->target)}});
}

void kiln_emit_atomic_leaf(KilnEmitter *e, const KilnLeaf *leaf)
{
    kiln_begin_leaf(e, 1);
    KilnMlirNest guarded = {0};
    if (kiln_is_guarded(leaf))
        guarded = kiln_mlir_open_if(&e->m, kiln_emit_scalar(e, leaf->stores.items[0].guard), false);
    KILN_EACH(store, leaf->stores)
        update(e, store);
    if (guarded.op.ptr)
        kiln_mlir_close(&e->m, guarded, 0, NULL);
    kiln_end_leaf(e);
}
