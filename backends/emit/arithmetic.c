/* Elementwise ops, with the edge cases that docs/numerics.md promises where LLVM leaves them undefined. */
#include <math.h>

#include "backends/emit/emitter.h"

typedef struct Spelling {
    const char *of_float, *of_signed, *of_unsigned;
} Spelling;

/* Ops that are one MLIR operation. */
static const Spelling spellings[KILN_OP_COUNT] = {
    [KILN_OP_ADD] = {"arith.addf", "arith.addi", "arith.addi"},
    [KILN_OP_SUB] = {"arith.subf", "arith.subi", "arith.subi"},
    [KILN_OP_MUL] = {"arith.mulf", "arith.muli", "arith.muli"},
    [KILN_OP_DIV] = {.of_float = "arith.divf"},
    [KILN_OP_MIN] = {"arith.minimumf", "arith.minsi", "arith.minui"},
    [KILN_OP_MAX] = {"arith.maximumf", "arith.maxsi", "arith.maxui"},
    [KILN_OP_NEG] = {.of_float = "arith.negf"},
    [KILN_OP_ABS] = {.of_float = "math.absf"},
    [KILN_OP_MULADD] = {.of_float = "llvm.intr.fmuladd"},
    [KILN_OP_AND] = {NULL, "arith.andi", "arith.andi"},
    [KILN_OP_OR] = {NULL, "arith.ori", "arith.ori"},
    [KILN_OP_XOR] = {NULL, "arith.xori", "arith.xori"},
    [KILN_OP_POPCOUNT] = {NULL, "math.ctpop", "math.ctpop"},
    [KILN_OP_CLZ] = {NULL, "math.ctlz", "math.ctlz"},
    [KILN_OP_FLOOR] = {.of_float = "math.floor"},
    [KILN_OP_CEIL] = {.of_float = "math.ceil"},
    [KILN_OP_ROUND] = {.of_float = "math.roundeven"},
    [KILN_OP_SQRT] = {.of_float = "math.sqrt"},
    [KILN_OP_SELECT] = {"arith.select", "arith.select", "arith.select"},
};

typedef struct Operation {
    const KilnMlir *m;
    KilnOp op;
    KilnElement element;
    int lanes;
    MlirValue a, b;
} Operation;

static MlirValue number(const Operation *o, int64_t value)
{
    return kiln_mlir_constant(o->m, o->element, o->lanes, value);
}

static MlirValue integer_division(const Operation *o)
{
    const KilnMlir *m = o->m;
    bool is_signed = kiln_is_signed(o->element), quotient = o->op == KILN_OP_DIV;
    MlirValue by_zero = kiln_mlir_test(m, KILN_EQ, o->b, number(o, 0)), traps = by_zero;
    if (is_signed) {
        MlirValue least = kiln_mlir_test(m, KILN_EQ, o->a, number(o, kiln_element_range(o->element).low));
        MlirValue overflows = kiln_mlir_binary(m, "arith.andi", least, kiln_mlir_test(m, KILN_EQ, o->b, number(o, -1)));
        traps = kiln_mlir_binary(m, "arith.ori", by_zero, overflows);
    }
    const char *name =
        quotient ? (is_signed ? "arith.divsi" : "arith.divui") : (is_signed ? "arith.remsi" : "arith.remui");
    MlirValue result = kiln_mlir_binary(m, name, o->a, kiln_mlir_select(m, traps, number(o, 1), o->b));
    return kiln_mlir_select(m, by_zero, quotient ? number(o, -1) : o->a, result);
}

static MlirValue shift(const Operation *o)
{
    MlirValue most = number(o, kiln_elements[o->element].bits - 1);
    if (o->op == KILN_OP_SAR)
        return kiln_mlir_binary(o->m, "arith.shrsi", o->a, kiln_mlir_binary(o->m, "arith.minui", o->b, most));
    /* Unmasked, NVPTX drops the select and looks only at the low 32 bits of the amount. */
    MlirValue amount = kiln_elements[o->element].bits == 64 ? kiln_mlir_binary(o->m, "arith.andi", o->b, most) : o->b;
    MlirValue shifted = kiln_mlir_binary(o->m, o->op == KILN_OP_SHL ? "arith.shli" : "arith.shrui", o->a, amount);
    return kiln_mlir_select(o->m, kiln_mlir_test(o->m, KILN_ULE, o->b, most), shifted, number(o, 0));
}

static MlirValue comparison(const Operation *o)
{
    static const struct {
        KilnFloatTest of_float;
        KilnIntegerTest of_signed, of_unsigned;
    } tests[] = {[KILN_OP_EQ] = {KILN_OEQ, KILN_EQ, KILN_EQ},
                 [KILN_OP_NE] = {KILN_UNE, KILN_NE, KILN_NE},
                 [KILN_OP_LT] = {KILN_OLT, KILN_SLT, KILN_ULT},
                 [KILN_OP_LE] = {KILN_OLE, KILN_SLE, KILN_ULE}};
    if (kiln_is_float(o->element))
        return kiln_mlir_float_test(o->m, tests[o->op].of_float, o->a, o->b);
    return kiln_mlir_test(o->m, kiln_is_signed(o->element) ? tests[o->op].of_signed : tests[o->op].of_unsigned, o->a,
                          o->b);
}

/* LLVM's own saturating conversion goes lane by lane on x86. */
static MlirValue saturated(const Operation *o, KilnElement to)
{
    const KilnMlir *m = o->m;
    bool is_signed = kiln_is_signed(to);
    double end = ldexp(1, kiln_elements[to].bits - is_signed);
    MlirValue least = kiln_mlir_float(m, o->element, o->lanes, is_signed ? -end : 0);
    MlirValue x = kiln_mlir_select(m, kiln_mlir_float_test(m, KILN_OLT, least, o->a), o->a, least);
    MlirValue result =
        kiln_mlir_unary(m, is_signed ? "arith.fptosi" : "arith.fptoui", kiln_mlir_type(m, to, o->lanes), x);
    MlirValue fits = kiln_mlir_float_test(m, KILN_OLT, x, kiln_mlir_float(m, o->element, o->lanes, end));
    result = kiln_mlir_select(m, fits, result,
                              kiln_mlir_constant(m, to, o->lanes, is_signed ? kiln_element_range(to).high : -1));
    return kiln_mlir_select(m, kiln_mlir_float_test(m, KILN_OEQ, o->a, o->a), result,
                            kiln_mlir_constant(m, to, o->lanes, 0));
}

static MlirValue conversion(const Operation *o, KilnElement to)
{
    MlirType type = kiln_mlir_type(o->m, to, o->lanes);
    if (to == KILN_BOOL)
        return comparison(&(Operation){o->m, KILN_OP_NE, o->element, o->lanes, o->a, number(o, 0)});
    if (kiln_is_float(o->element) && kiln_is_float(to))
        return kiln_mlir_unary(o->m, to == KILN_F64 ? "arith.extf" : "arith.truncf", type, o->a);
    if (kiln_is_float(to))
        return kiln_mlir_unary(o->m, kiln_is_signed(o->element) ? "arith.sitofp" : "arith.uitofp", type, o->a);
    return kiln_is_float(o->element) ? saturated(o, to) : kiln_mlir_resize(o->m, o->a, o->element, to);
}

static MlirValue composite(const Operation *o, KilnElement result)
{
    const KilnMlir *m = o->m;
    switch (o->op) {
    case KILN_OP_DIV:
    case KILN_OP_REM:
        return integer_division(o);
    case KILN_OP_NEG:
        return kiln_mlir_binary(m, "arith.subi", number(o, 0), o->a);
    case KILN_OP_ABS:
        return kiln_is_signed(result)
                   ? kiln_mlir_binary(m, "arith.maxsi", o->a, kiln_mlir_binary(m, "arith.subi", number(o, 0), o->a))
                   : o->a;
    case KILN_OP_NOT:
        return kiln_mlir_binary(m, "arith.xori", o->a, number(o, -1));
    case KILN_OP_SHL:
    case KILN_OP_SHR:
    case KILN_OP_SAR:
        return shift(o);
    case KILN_OP_RSQRT:
        return kiln_mlir_binary(m, "arith.divf", kiln_mlir_float(m, result, o->lanes, 1),
                                kiln_mlir_unary(m, "math.sqrt", mlirValueGetType(o->a), o->a));
    case KILN_OP_CONVERT:
        return conversion(o, result);
    case KILN_OP_BITCAST:
        return kiln_is_float(o->element) == kiln_is_float(result)
                   ? o->a
                   : kiln_mlir_unary(m, "arith.bitcast", kiln_mlir_type(m, result, o->lanes), o->a);
    default:
        return comparison(o);
    }
}

MlirValue kiln_emit_op(KilnEmitter *e, KilnOp op, KilnElement element, KilnElement result, const MlirValue *operands)
{
    int count = kiln_ops[op].operand_count, lanes = kiln_mlir_lanes(operands[count - 1]);
    MlirType type = kiln_mlir_type(&e->m, result, lanes);
    Spelling spelling = spellings[op];
    const char *name = kiln_is_float(element)    ? spelling.of_float
                       : kiln_is_signed(element) ? spelling.of_signed
                                                 : spelling.of_unsigned;
    if (name)
        return kiln_mlir_with(&e->m, name, type, (KilnMlirAttribute){0}, count, operands);
    if (kiln_ops[op].traits & KILN_ELEMENTARY || (op == KILN_OP_REM && kiln_is_float(element)))
        return e->rules->function(e, op, element, operands);
    return composite(&(Operation){&e->m, op, element, lanes, operands[0], operands[count - 1]}, result);
}

MlirValue kiln_call_maths(KilnEmitter *e, KilnOp op, KilnElement element, const MlirValue *operands)
{
    MlirType type = mlirValueGetType(operands[0]);
    const char *name = kiln_format(&e->leaf_arena, "kiln_%s_%sx%d", kiln_ops[op].spelling,
                                   kiln_elements[element].spelling, kiln_mlir_lanes(operands[0]));
    return kiln_call_external(e, name, &type, kiln_ops[op].operand_count, operands);
}
