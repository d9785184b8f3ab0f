#include <string.h>

#include "compiler/stablehlo/parser.h"
#include "compiler/syntax/common.h"

static const struct {
    const char *spelling;
    KilnElement element;
} elements[] = {
    {"f32", KILN_F32},
    {"i32", KILN_I32},
    {"i1", KILN_BOOL},
    {"f64", KILN_F64},
    {"i64", KILN_I64},
    {"ui32", KILN_U32},
    {"ui64", KILN_U64},
    {"bf16", KILN_BF16},
    {"f16", KILN_F16},
    {"i16", KILN_I16},
    {"ui16", KILN_U16},
    {"i8", KILN_I8},
    {"ui8", KILN_U8},
    {"i4", KILN_I4},
    {"ui4", KILN_U4},
    {"index", KILN_I64},
    {"f8E4M3FN", KILN_F8E4M3FN},
    {"f8E5M2", KILN_F8E5M2},
};

static KilnElement parse_element(Scanner *s)
{
    Cursor start = s->cursor;
    for (int i = 0; i < KILN_COUNT_OF(elements); i++)
        if (scan_keyword(s, elements[i].spelling))
            return elements[i].element;
    if (scan_accept(s, "complex<f32>"))
        return KILN_C64;
    if (scan_accept(s, "complex<f64>"))
        return KILN_C128;
    if (scan_sees(s, "!quant"))
        scan_fail_at(s, start,
                     "quantised types are not supported; export the model with plain integer tensors and explicit "
                     "scales, or lower it with stablehlo-opt --stablehlo-legalize-quant-to-math");
    scan_refuse_element(s, start, scan_word(s, "an element type"));
    return KILN_F32;
}

static bool at_size(const Scanner *s)
{
    return scan_is_digit(scan_peek(s)) || scan_peek(s) == '?';
}

static int64_t parse_size(Scanner *s)
{
    if (!at_size(s))
        scan_expected(s, "a size or '?'");
    return scan_accept(s, "?") ? SYNTAX_DYNAMIC : scan_integer(s);
}

static void parse_bounds(Scanner *s, ShapeDraft *shape)
{
    Cursor start = s->cursor;
    const char *close = ">";
    if (!scan_accept(s, "#stablehlo.bounds<")) {
        if (!scan_accept(s, "#mhlo.type_extensions<") && !scan_accept(s, "#stablehlo.type_extensions<"))
            scan_expected(s, "#stablehlo.bounds, the only tensor encoding that kiln supports");
        scan_expect_keyword(s, "bounds");
        scan_expect(s, "=");
        scan_expect(s, "[");
        close = "]>";
    }
    int count = 0;
    SCAN_LIST(s, close) {
        int64_t bound = parse_size(s);
        if (count < shape->rank)
            shape->bounds[count] = bound;
        count++;
    }
    if (count != shape->rank)
        scan_fail_at(s, start, "expected a bound or '?' for each of %d axes, found %d", shape->rank, count);
}

static const SyntaxType *parse_tensor_type(Scanner *s, Cursor start)
{
    ShapeDraft shape = {0};
    scan_expect(s, "<");
    if (scan_peek(s) == '*')
        scan_fail_at(s, start, "a tensor needs a known rank; export the graph with concrete or symbolic shapes");
    while (at_size(s)) {
        scan_add_axis(s, &shape, parse_size(s), SYNTAX_DYNAMIC);
        scan_expect(s, "x");
    }
    KilnElement element = parse_element(s);
    if (scan_accept(s, ","))
        parse_bounds(s, &shape);
    scan_expect(s, ">");
    return scan_finish_type(s, start, element, &shape);
}

const SyntaxType *parse_type(Parser *p)
{
    Scanner *s = p->s;
    Cursor start = s->cursor;
    if (scan_keyword(s, "tensor"))
        return parse_tensor_type(s, start);
    SyntaxType *tuple = KILN_NEW(s->arena, SyntaxType);
    tuple->is_tuple = true;
    if (scan_keyword(s, "!stablehlo.token") || scan_keyword(s, "!mhlo.token"))
        return tuple;
    if (!scan_accept(s, "tuple<"))
        scan_expected(s, "a tensor, tuple or token type");
    if (scan_enter(s)) {
        SCAN_LIST(s, ">") {
            const SyntaxType *member = parse_type(p);
            KILN_PUSH(s->arena, &tuple->members, member);
        }
        scan_leave(s);
    }
    return tuple;
}

const SyntaxType *parse_scalar_or_type(Parser *p)
{
    Cursor start = p->s->cursor;
    return scan_sees(p->s, "tensor") ? parse_type(p)
                                     : scan_finish_type(p->s, start, parse_element(p->s), &(ShapeDraft){0});
}

SyntaxTypes parse_types(Parser *p)
{
    SyntaxTypes types = {0};
    do {
        const SyntaxType *type = parse_type(p);
        KILN_PUSH(p->s->arena, &types, type);
    } while (scan_accept(p->s, ","));
    return types;
}

static SyntaxTypes parse_bracketed_types(Parser *p)
{
    scan_expect(p->s, "(");
    SyntaxTypes types = scan_peek(p->s) == ')' ? (SyntaxTypes){0} : parse_types(p);
    scan_expect(p->s, ")");
    return types;
}

SyntaxTypes parse_result_types(Parser *p)
{
    if (scan_peek(p->s) == '(')
        return parse_bracketed_types(p);
    SyntaxTypes types = {0};
    const SyntaxType *type = parse_type(p);
    KILN_PUSH(p->s->arena, &types, type);
    return types;
}

void parse_function_type(Parser *p, SyntaxTypes *inputs, SyntaxTypes *results)
{
    *inputs = parse_bracketed_types(p);
    scan_expect(p->s, "->");
    *results = parse_result_types(p);
}
