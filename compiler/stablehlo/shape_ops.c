/* The pretty forms of the ops of MLIR's arith, shape and tensor dialects with which torch-mlir computes sizes.
 * A scalar is read as a tensor of rank 0, and a witness as a token. */
#include <string.h>

#include "compiler/stablehlo/parser.h"
#include "compiler/syntax/common.h"

/* `1 : index`, `true`, `[2, 3] : tensor<2xindex>` or `dense<...> : ...`. */
static void parse_constant(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    static const SyntaxType boolean = {.element = KILN_BOOL};
    Attribute value = {.kind = ATTRIBUTE_DENSE, .dense = KILN_NEW(s->arena, Dense)};
    Cursor elements = s->cursor;
    if (scan_sees(s, "dense")) {
        value = parse_attribute(p, false);
    } else {
        parse_attribute(p, false);
        const SyntaxType *type = scan_accept(s, ":") ? parse_scalar_or_type(p) : &boolean;
        if (syntax_count(type) == SYNTAX_DYNAMIC)
            scan_fail_at(s, elements, "expected a scalar or a static tensor as the type of %s", draft->op->spelling);
        Scanner after = *s;
        scan_restore(s, elements);
        if (!s->failed)
            *value.dense = scan_elements(s, type, "[", "]");
        if (!s->failed)
            *s = after;
    }
    if (value.kind != ATTRIBUTE_DENSE) {
        scan_fail_at(s, elements, "expected dense<...> as the value of %s", draft->op->spelling);
        return;
    }
    value.name = "value";
    KILN_PUSH(s->arena, &draft->op->attributes, value);
    KILN_PUSH(s->arena, &draft->result_types, value.dense->type);
}

static void parse_assuming(Parser *p, OpDraft *draft)
{
    KILN_PUSH(p->s->arena, &draft->op->operands, parse_operand(p));
    scan_expect(p->s, "->");
    draft->result_types = parse_result_types(p);
    parse_op_region(p, draft->op, (SyntaxValues){0});
}

/* `predicate, %a, %b[%i] overflow<nsw> : types`, and perhaps `to` or `->` and a type. Returns the last type. */
static const SyntaxType *parse_operands_and_types(Parser *p, SyntaxOp *op)
{
    Scanner *s = p->s;
    if (scan_at_word(s))
        KILN_PUSH(s->arena, &op->attributes, syntax_text("predicate", scan_word(s, "a predicate")));
    while (!s->failed && !scan_accept(s, ":")) {
        if (scan_peek(s) == '%')
            KILN_PUSH(s->arena, &op->operands, parse_operand(p));
        else if (scan_keyword(s, "overflow"))
            scan_skip(s);
        else if (!scan_accept(s, ",") && !scan_accept(s, "[") && !scan_accept(s, "]"))
            scan_expected(s, kiln_format(s->arena, "':' and the type of %s", op->spelling));
    }
    const SyntaxType *last;
    do
        last = parse_scalar_or_type(p);
    while (scan_accept(s, ",") || scan_accept(s, "->") || scan_keyword(s, "to"));
    return last;
}

typedef enum Form { CONSTANT, ASSUMING, YIELD, LAST_TYPE, ELEMENT, INDEX, PREDICATE, WITNESS } Form;

/* From LAST_TYPE on, the forms differ only in the type of the result. */
static const SyntaxType *result_type(Parser *p, Form form, const SyntaxType *last)
{
    SyntaxType type = {.is_tuple = form == WITNESS, .element = form == INDEX ? KILN_I64 : last->element};
    if (form == LAST_TYPE || form == PREDICATE)
        type = *last;
    if (form == PREDICATE)
        type.element = KILN_BOOL;
    return KILN_COPY(p->s->arena, SyntaxType, &type, 1);
}

static const struct {
    const char *name;
    Form form;
} forms[] = {
    {"arith.addi", LAST_TYPE},
    {"arith.cmpi", PREDICATE},
    {"arith.constant", CONSTANT},
    {"arith.divsi", LAST_TYPE},
    {"arith.divui", LAST_TYPE},
    {"arith.index_cast", LAST_TYPE},
    {"arith.maxsi", LAST_TYPE},
    {"arith.minsi", LAST_TYPE},
    {"arith.muli", LAST_TYPE},
    {"arith.remsi", LAST_TYPE},
    {"arith.select", LAST_TYPE},
    {"arith.subi", LAST_TYPE},
    {"shape.assuming", ASSUMING},
    {"shape.assuming_yield", YIELD},
    {"shape.broadcast", LAST_TYPE},
    {"shape.const_shape", CONSTANT},
    {"shape.cstr_broadcastable", WITNESS},
    {"shape.num_elements", LAST_TYPE},
    {"shape.shape_of", LAST_TYPE},
    {"tensor.cast", LAST_TYPE},
    {"tensor.dim", INDEX},
    {"tensor.extract", ELEMENT},
    {"tensor.from_elements", LAST_TYPE},
};

bool parse_shape_op(Parser *p, OpDraft *draft)
{
    for (int i = 0; i < KILN_COUNT_OF(forms); i++) {
        if (strcmp(forms[i].name, draft->op->name) != 0)
            continue;
        if (forms[i].form == CONSTANT) {
            parse_constant(p, draft);
        } else if (forms[i].form == ASSUMING) {
            parse_assuming(p, draft);
        } else if (forms[i].form == YIELD) {
            parse_operands_and_types(p, draft->op);
        } else {
            const SyntaxType *type = result_type(p, forms[i].form, parse_operands_and_types(p, draft->op));
            KILN_PUSH(p->s->arena, &draft->result_types, type);
        }
        return true;
    }
    return false;
}
