/* The code of one thread: its share of loops, barriers, shuffles and elementary functions. */
#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/tuning.h"

static MlirValue math(const KilnMlir *m, const char *name, int count, const MlirValue *operands)
{
    return kiln_mlir_with(m, name, mlirValueGetType(operands[0]), (KilnMlirAttribute){0}, count, operands);
}

/* With the exponential of a number that is never positive, nothing overflows. */
static MlirValue logistic(const KilnMlir *m, KilnElement element, MlirValue x)
{
    MlirValue one = kiln_mlir_float(m, element, 1, 1), size = math(m, "math.absf", 1, &x);
    MlirValue power = math(m, "math.exp", KILN_VALUES(kiln_mlir_unary(m, "arith.negf", mlirValueGetType(x), size)));
    MlirValue negative = kiln_mlir_float_test(m, KILN_OLT, x, kiln_mlir_float(m, element, 1, 0));
    return kiln_mlir_binary(m, "arith.divf", kiln_mlir_select(m, negative, power, one),
                            kiln_mlir_binary(m, "arith.addf", one, power));
}

/* MLIR makes calls of libdevice out of these. */
static MlirValue function(KilnEmitter *e, KilnOp op, KilnElement element, const MlirValue *operands)
{
    if (op == KILN_OP_LOGISTIC)
        return logistic(&e->m, element, operands[0]);
    const char *name = op == KILN_OP_REM   ? "arith.remf"
                       : op == KILN_OP_POW ? "math.powf"
                                           : kiln_format(&e->leaf_arena, "math.%s", kiln_ops[op].spelling);
    return math(&e->m, name, kiln_ops[op].operand_count, operands);
}

static MlirValue exchange_word(const KilnMlir *m, MlirValue word, int64_t distance)
{
    const MlirValue operands[] = {kiln_mlir_constant(m, KILN_I32, 1, -1), word,
                                  kiln_mlir_constant(m, KILN_I32, 1, distance),
                                  kiln_mlir_constant(m, KILN_I32, 1, KILN_WARP - 1)};
    KilnMlirAttribute kind = {"kind", kiln_mlir_parse(m, "#nvvm<shfl_kind bfly>")};
    return kiln_mlir_with(m, "nvvm.shfl.sync", mlirValueGetType(word), kind, KILN_COUNT_OF(operands), operands);
}

static MlirValue exchange(KilnEmitter *e, KilnScalar x)
{
    const KilnMlir *m = &e->m;
    int bits = kiln_elements[x->element].bits;
    MlirValue value = kiln_emit_scalar(e, x->operands[0]);
    if (bits == 32)
        return exchange_word(m, value, x->number);
    if (bits < 32)
        return kiln_mlir_resize(m, exchange_word(m, kiln_mlir_resize(m, value, x->element, KILN_U32), x->number),
                                KILN_U32, x->element);
    value = kiln_emit_op(e, KILN_OP_BITCAST, x->element, KILN_U64, &value);
    MlirValue half = kiln_mlir_i64(m, 32), halves[] = {value, kiln_mlir_binary(m, "arith.shrui", value, half)};
    for (int i = 0; i < KILN_COUNT_OF(halves); i++)
        halves[i] = kiln_mlir_resize(m, exchange_word(m, kiln_mlir_resize(m, halves[i], KILN_U64, KILN_U32), x->number),
                                     KILN_U32, KILN_U64);
    value = kiln_mlir_binary(m, "arith.ori", halves[0], kiln_mlir_binary(m, "arith.shli", halves[1], half));
    return kiln_emit_op(e, KILN_OP_BITCAST, KILN_U64, x->element, &value);
}

/* Its counter is as narrow as its bounds allow. A thread that takes one step at most needs only a test. */
static void emit_counted_loop(KilnEmitter *e, const KilnStatement *loop, KilnExpr count)
{
    KilnMlir *m = &e->m;
    KilnExpr first = loop->first ? loop->first : kiln_expr(count->pool, 0);
    KilnElement element = kiln_index_element(e, count) == KILN_I32 ? kiln_index_element(e, first) : KILN_I64;
    kiln_begin_leaf(e, 1);
    MlirValue counter = kiln_emit_index_as(e, first, element, 1), end = kiln_emit_index_as(e, count, element, 1);
    kiln_end_leaf(e);
    KilnMlirNest nest;
    if (loop->first && !loop->step) {
        nest = kiln_mlir_open_if(m, kiln_emit_control(e, kiln_scalar_test(e->program, kiln_expr_plus(first, 1), count)),
                                 false);
    } else {
        nest = kiln_mlir_open_for(m, counter, end, loop->first ? loop->step : 1, 0, NULL);
        counter = mlirBlockGetArgument(m->block, 0);
    }
    kiln_bind(e, kiln_expr_atom(loop->counter), counter);
    kiln_emit_block(e, &loop->blocks[0]);
    kiln_mlir_close(m, nest, 0, NULL);
}

static bool emit_statement(KilnEmitter *e, const KilnStatement *statement)
{
    KilnExpr count = statement->kind == KILN_LOOP ? kiln_exact_index(e->program, statement->control) : NULL;
    kiln_cuda_emitter(e)->leaf = &statement->leaf;
    if (count)
        emit_counted_loop(e, statement, count);
    else if (statement->kind == KILN_WARP_BARRIER)
        kiln_mlir_op(&e->m, (KilnMlirOp){"nvvm.bar.warp.sync", KILN_VALUES(kiln_mlir_constant(&e->m, KILN_I32, 1, -1)),
                                         .result_count = 0});
    else if (statement->kind == KILN_BARRIER)
        kiln_mlir_op(&e->m, (KilnMlirOp){.name = "gpu.barrier"});
    else if (statement->leaf.atomic)
        kiln_emit_atomic_leaf(e, &statement->leaf);
    else
        return false;
    return true;
}

const KilnEmitRules kiln_cuda_thread_rules = {.load = kiln_emit_device_load,
                                              .store = kiln_emit_device_store,
                                              .function = function,
                                              .exchange = exchange,
                                              .statement = emit_statement,
                                              .narrow_indices = true};
