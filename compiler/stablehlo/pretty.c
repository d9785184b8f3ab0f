/* The pretty forms of ops. Nearly all are a run of operands, bare attributes and `key = value` pairs before the
 * type, so one loop reads them, and a table gives the attributes their generic names. */
#include <string.h>

#include "compiler/stablehlo/parser.h"

/* The key "" is an op's first bare attribute, and "+" any later one. A value `a x b` or `e8m7` is two attributes. */
static const struct {
    const char *op, *key, *name, *second;
} spellings[] = {
    {"broadcast_in_dim", "dims", "broadcast_dimensions", NULL},
    {"compare", "", "comparison_direction", NULL},
    {"compare", "+", "compare_type", NULL},
    {"func.call", "", "callee", NULL},
    {"broadcast", "sizes", "broadcast_sizes", NULL},
    {"composite", "", "name", NULL},
    {"concatenate", "dim", "dimension", NULL},
    {"convolution", "stride", "window_strides", NULL},
    {"convolution", "pad", "padding", NULL},
    {"convolution", "lhs_dilate", "lhs_dilation", NULL},
    {"convolution", "rhs_dilate", "rhs_dilation", NULL},
    {"convolution", "reverse", "window_reversal", NULL},
    {"custom_call", "", "call_target_name", NULL},
    {"dot_general", "batching_dims", "lhs_batching_dimensions", "rhs_batching_dimensions"},
    {"dot_general", "contracting_dims", "lhs_contracting_dimensions", "rhs_contracting_dimensions"},
    {"dynamic_broadcast_in_dim", "dims", "broadcast_dimensions", NULL},
    {"dynamic_iota", "dim", "iota_dimension", NULL},
    {"dynamic_slice", "sizes", "slice_sizes", NULL},
    {"einsum", "config", "einsum_config", NULL},
    {"fft", "type", "fft_type", NULL},
    {"fft", "length", "fft_length", NULL},
    {"get_dimension_size", "dim", "dimension", NULL},
    {"iota", "dim", "iota_dimension", NULL},
    {"pad", "low", "edge_padding_low", NULL},
    {"pad", "high", "edge_padding_high", NULL},
    {"pad", "interior", "interior_padding", NULL},
    {"reduce_precision", "format", "exponent_bits", "mantissa_bits"},
    {"reverse", "dims", "dimensions", NULL},
    {"rng", "distribution", "rng_distribution", NULL},
    {"rng_bit_generator", "algorithm", "rng_algorithm", NULL},
    {"set_dimension_size", "dim", "dimension", NULL},
    {"transpose", "dims", "permutation", NULL},
    {"unary_einsum", "config", "einsum_config", NULL},
};

static bool is(const SyntaxOp *op, const char *name)
{
    return strcmp(op->name, name) == 0;
}

static void add_attribute(Parser *p, SyntaxOp *op, const char *name, Attribute value)
{
    value.name = name;
    KILN_PUSH(p->s->arena, &op->attributes, value);
}

static void parse_pair(Parser *p, SyntaxOp *op, const char *first, const char *second)
{
    bool is_format = scan_accept(p->s, "e");
    add_attribute(p, op, first, parse_attribute(p, false));
    scan_expect(p->s, is_format ? "m" : "x");
    add_attribute(p, op, second, parse_attribute(p, false));
}

static void parse_keyed(Parser *p, SyntaxOp *op, const char *key)
{
    /* dynamic_conv's pretty form is that of convolution. */
    const char *owner = is(op, "dynamic_conv") ? "convolution" : op->name;
    for (int i = 0; i < KILN_COUNT_OF(spellings); i++) {
        if (strcmp(spellings[i].op, owner) != 0 || strcmp(spellings[i].key, key) != 0)
            continue;
        if (spellings[i].second) {
            parse_pair(p, op, spellings[i].name, spellings[i].second);
            return;
        }
        key = spellings[i].name;
        break;
    }
    add_attribute(p, op, key, parse_attribute(p, false));
}

static void parse_window(Parser *p, SyntaxOp *op)
{
    SCAN_LIST(p->s, "}") {
        const char *key = scan_word(p->s, "a window attribute");
        scan_expect(p->s, "=");
        parse_keyed(p, op, key);
    }
}

static void parse_slice_ranges(Parser *p, SyntaxOp *op)
{
    Scanner *s = p->s;
    Attribute starts = {.kind = ATTRIBUTE_LIST}, limits = starts, strides = starts;
    SCAN_LIST(s, "]") {
        syntax_append_integer(s->arena, &starts, scan_integer(s));
        scan_expect(s, ":");
        syntax_append_integer(s->arena, &limits, scan_integer(s));
        syntax_append_integer(s->arena, &strides, scan_accept(s, ":") ? scan_integer(s) : 1);
    }
    add_attribute(p, op, "start_indices", starts);
    add_attribute(p, op, "limit_indices", limits);
    add_attribute(p, op, "strides", strides);
}

static void parse_attribute_item(Parser *p, SyntaxOp *op)
{
    Scanner *s = p->s;
    Cursor start = s->cursor;
    const char *key = scan_at_word(s) ? scan_word(s, "a name") : NULL;
    if (!key || !scan_accept(s, "=")) {
        scan_restore(s, start);
        parse_keyed(p, op, op->attributes.count ? "+" : "");
    } else if (strcmp(key, "dim_numbers") == 0) {
        parse_convolution_labels(p, &op->attributes);
    } else if (strcmp(key, "window") == 0 && scan_accept(s, "{")) {
        parse_window(p, op);
    } else {
        parse_keyed(p, op, key);
    }
}

static void parse_items(Parser *p, SyntaxOp *op)
{
    Scanner *s = p->s;
    while (!s->failed && !scan_accept(s, ":")) {
        if (scan_peek(s) == '%') {
            KILN_PUSH(s->arena, &op->operands, parse_operand(p));
        } else if (scan_peek(s) == '{') {
            parse_optional_dictionary(p, &op->attributes);
        } else if (is(op, "slice") && scan_accept(s, "[")) {
            parse_slice_ranges(p, op);
        } else if (is(op, "get_tuple_element") && scan_accept(s, "[")) {
            add_attribute(p, op, "index", parse_attribute(p, false));
            scan_expect(s, "]");
        } else if (scan_peek(s) == '=' || scan_peek(s) == '}' || scan_at_end(s)) {
            scan_expected(s, kiln_format(s->arena, "':' and the type of %s", op->spelling));
        } else if (!scan_accept(s, ",") && !scan_accept(s, "(") && !scan_accept(s, ")")) {
            parse_attribute_item(p, op);
        }
    }
}

/* A function type, `a, b -> c`, or a list whose last types are the results'. */
static void parse_trailing_types(Parser *p, OpDraft *draft)
{
    if (scan_peek(p->s) == '(') {
        parse_op_type(p, draft);
        return;
    }
    SyntaxTypes types = parse_types(p);
    if (!is(draft->op, "complex") && !is(draft->op, "tuple"))
        parse_check_operands(p, draft, types);
    if (scan_accept(p->s, "->"))
        draft->result_types = parse_result_types(p);
    else if (is(draft->op, "optimization_barrier"))
        draft->result_types = types;
    else if (!is(draft->op, "sdy.sharding_group"))
        KILN_PUSH(p->s->arena, &draft->result_types, types.items[types.count - 1]);
}

static void parse_constant(Parser *p, OpDraft *draft)
{
    SyntaxOp *op = draft->op;
    parse_optional_dictionary(p, &op->attributes);
    Cursor start = p->s->cursor;
    add_attribute(p, op, "value", parse_attribute(p, false));
    const Attribute *value = &op->attributes.items[op->attributes.count - 1];
    if (value->kind == ATTRIBUTE_DENSE)
        KILN_PUSH(p->s->arena, &draft->result_types, value->dense->type);
    else
        scan_fail_at(p->s, start, "expected dense<...> as the value of %s", op->spelling);
}

static void parse_return(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    parse_optional_dictionary(p, &draft->op->attributes);
    if (scan_peek(s) != '%')
        return;
    parse_items(p, draft->op);
    parse_check_operands(p, draft, parse_types(p));
}

/* The region that `applies OP` stands for. */
static void add_applied_region(Parser *p, SyntaxOp *reduce, const char *spelling, const SyntaxType *scalar)
{
    KilnArena *arena = p->s->arena;
    SyntaxRegion *region = KILN_NEW(arena, SyntaxRegion);
    SyntaxOp *op = KILN_NEW(arena, SyntaxOp);
    for (int i = 0; i < 2; i++)
        KILN_PUSH(arena, &region->parameters, syntax_value(arena, p->function, "", scalar));
    KILN_PUSH(arena, &region->results, syntax_value(arena, p->function, "", scalar));
    *op = (SyntaxOp){.name = parse_canonical_name(spelling),
                     .spelling = spelling,
                     .operands = region->parameters,
                     .results = region->results,
                     .location = reduce->location};
    KILN_PUSH(arena, &region->ops, op);
    region->end = reduce->location;
    KILN_PUSH(arena, &reduce->regions, region);
}

static void append_values(Parser *p, SyntaxValues *values, SyntaxValues more)
{
    KILN_EACH(value, more)
        KILN_PUSH(p->s->arena, values, *value);
}

/* `reducer(%old0, %new0) (%old1, %new1) { ... }` */
static void parse_reducer(Parser *p, SyntaxOp *op)
{
    Scanner *s = p->s;
    SyntaxValues olds = {0}, news = {0};
    scan_expect_keyword(s, "reducer");
    while (scan_accept(s, "(")) {
        KILN_PUSH(s->arena, &olds, parse_parameter(p, NULL));
        scan_expect(s, ",");
        KILN_PUSH(s->arena, &news, parse_parameter(p, NULL));
        scan_expect(s, ")");
    }
    append_values(p, &olds, news);
    parse_op_region(p, op, olds);
}

static void parse_reduce(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    SyntaxOp *op = draft->op;
    SyntaxValues initial = {0};
    do {
        scan_expect(s, "(");
        KILN_PUSH(s->arena, &op->operands, parse_operand(p));
        scan_expect_keyword(s, "init");
        scan_expect(s, ":");
        KILN_PUSH(s->arena, &initial, parse_operand(p));
        scan_expect(s, ")");
    } while (scan_accept(s, ","));
    append_values(p, &op->operands, initial);
    const char *applied = scan_keyword(s, "applies") ? scan_word(s, "an op") : NULL;
    scan_expect_keyword(s, "across");
    parse_items(p, op);
    parse_op_type(p, draft);
    if (applied)
        add_applied_region(p, op, applied, initial.items[0]->type);
    else
        parse_reducer(p, op);
}

static void parse_while(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    SyntaxOp *op = draft->op;
    KILN_LIST(const char *) names = {0};
    scan_expect(s, "(");
    SCAN_LIST(s, ")") {
        KILN_PUSH(s->arena, &names, parse_value_name(p));
        scan_expect(s, "=");
        KILN_PUSH(s->arena, &op->operands, parse_operand(p));
    }
    if (scan_accept(s, ":"))
        draft->result_types = parse_types(p);
    if (draft->result_types.count != names.count)
        scan_fail_at(s, draft->start, "%s has %d operands, but %d types", op->spelling, names.count,
                     draft->result_types.count);
    parse_check_operands(p, draft, draft->result_types);
    if (scan_keyword(s, "attributes"))
        parse_optional_dictionary(p, &op->attributes);
    for (int r = 0; r < 2 && !s->failed; r++) {
        SyntaxValues parameters = {0};
        for (int i = 0; i < names.count; i++)
            KILN_PUSH(s->arena, &parameters,
                      syntax_value(s->arena, p->function, names.items[i], draft->result_types.items[i]));
        scan_expect_keyword(s, r ? "do" : "cond");
        parse_op_region(p, op, parameters);
    }
}

/* Shardy's `<name>(operands) shardings... (parameters) { ... } : type`. */
static void parse_sharded_computation(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    SyntaxValues parameters = {0};
    if (scan_peek(s) == '<')
        scan_skip(s);
    scan_expect(s, "(");
    SCAN_LIST(s, ")")
        KILN_PUSH(s->arena, &draft->op->operands, parse_operand(p));
    while (!s->failed && !scan_accept(s, "("))
        scan_skip(s);
    SCAN_LIST(s, ")")
        KILN_PUSH(s->arena, &parameters, parse_parameter(p, NULL));
    parse_op_region(p, draft->op, parameters);
    parse_items(p, draft->op);
    parse_op_type(p, draft);
}

/* An op of an unknown dialect is taken to end with its line, so that the ops after it can be reported too. */
static void skip_foreign_op(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    int line = draft->start.line;
    while (!scan_at_end(s) && s->cursor.line == line && scan_peek(s) != '}') {
        scan_skip(s);
        if (s->token_end > s->cursor.line_start)
            line = s->cursor.line;
    }
    if (draft->named_results > s->token_end - draft->start.at)
        return;
    for (int i = 0; i < draft->named_results; i++)
        KILN_PUSH(s->arena, &draft->result_types, NULL);
}

static bool is_foreign(const SyntaxOp *op)
{
    return op->name == op->spelling && !is(op, "func.call") && strncmp(op->name, "chlo.", strlen("chlo.")) != 0 &&
           strncmp(op->name, "sdy.", strlen("sdy.")) != 0;
}

void parse_pretty_op(Parser *p, OpDraft *draft)
{
    SyntaxOp *op = draft->op;
    if (is_foreign(op) && parse_shape_op(p, draft))
        return;
    if (is(op, "call"))
        op->name = "func.call";
    if (is(op, "return") || is(op, "func.return") || is(op, "sdy.return")) {
        parse_return(p, draft);
    } else if (is_foreign(op)) {
        op->name = kiln_format(p->s->arena, "foreign.%s", op->name);
        skip_foreign_op(p, draft);
    } else if (is(op, "constant") || is(op, "chlo.constant") || is(op, "sdy.constant")) {
        parse_constant(p, draft);
    } else if (is(op, "reduce")) {
        parse_reduce(p, draft);
    } else if (is(op, "while")) {
        parse_while(p, draft);
    } else if (is(op, "sdy.manual_computation") || is(op, "sdy.named_computation")) {
        parse_sharded_computation(p, draft);
    } else if (!is(op, "optimization_barrier") || !scan_accept(p->s, "()")) {
        parse_items(p, op);
        parse_trailing_types(p, draft);
    }
}
