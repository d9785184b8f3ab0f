/* Regions, the names of values, and the generic form of an op. */
#include <inttypes.h>
#include <string.h>

#include "compiler/stablehlo/parser.h"

/* What `%name` or `%name:count` defines. */
typedef struct Definition {
    const char *name;
    Cursor cursor;
    int64_t count;
    const SyntaxValue *const *values;
} Definition;

const char *parse_canonical_name(const char *spelling)
{
    bool own =
        strncmp(spelling, "stablehlo.", strlen("stablehlo.")) == 0 || strncmp(spelling, "mhlo.", strlen("mhlo.")) == 0;
    return own ? strchr(spelling, '.') + 1 : spelling;
}

const char *parse_value_name(Parser *p)
{
    if (!scan_accept(p->s, "%"))
        scan_expected(p->s, "a value");
    return scan_word(p->s, "a value's name");
}

static void define(Parser *p, Definition definition)
{
    void **slot = kiln_table_slot(&p->values, definition.name, strlen(definition.name));
    if (*slot)
        scan_fail_at(p->s, definition.cursor, "%%%s is already defined on line %d", definition.name,
                     ((const Definition *)*slot)->cursor.line);
    *slot = KILN_COPY(p->s->arena, Definition, &definition, 1);
    KILN_PUSH(p->s->arena, &p->in_scope, slot);
}

const SyntaxValue *parse_operand(Parser *p)
{
    static const SyntaxValue missing = {.name = ""};
    Scanner *s = p->s;
    Cursor start = s->cursor;
    const char *name = parse_value_name(p);
    int64_t index = scan_is_attached(s) && scan_accept(s, "#") ? scan_integer(s) : 0;
    const Definition *definition = kiln_table_find(&p->values, name, strlen(name));
    if (!definition)
        scan_fail_at(s, start, "%%%s is not defined here", name);
    else if (index < 0 || index >= definition->count)
        scan_fail_at(s, start, "%%%s has %" PRId64 " results, so there is no #%" PRId64, name, definition->count,
                     index);
    else
        return definition->values[index];
    return &missing;
}

void parse_check_operands(Parser *p, const OpDraft *draft, SyntaxTypes types)
{
    const SyntaxValues *operands = &draft->op->operands;
    for (int i = 0; i < operands->count && types.count > 0; i++) {
        const SyntaxValue *value = operands->items[i];
        const SyntaxType *type = types.items[i < types.count ? i : types.count - 1];
        if (value->type && !syntax_types_agree(value->type, type))
            scan_fail_at(p->s, draft->start, "%s uses %%%s as %s, but it is defined as %s", draft->op->spelling,
                         value->name, syntax_type_text(p->s->arena, type), syntax_type_text(p->s->arena, value->type));
    }
}

void parse_op_type(Parser *p, OpDraft *draft)
{
    SyntaxTypes inputs;
    parse_function_type(p, &inputs, &draft->result_types);
    if (inputs.count != draft->op->operands.count)
        scan_fail_at(p->s, draft->start, "%s has %d operands, but its type lists %d", draft->op->spelling,
                     draft->op->operands.count, inputs.count);
    parse_check_operands(p, draft, inputs);
}

const SyntaxValue *parse_parameter(Parser *p, SyntaxPort *port)
{
    SyntaxPort unused = {0};
    if (!port)
        port = &unused;
    const char *name = parse_value_name(p);
    scan_expect(p->s, ":");
    const SyntaxType *type = parse_type(p);
    parse_optional_dictionary(p, &port->attributes);
    port->name = parse_optional_location(p)->name;
    return syntax_value(p->s->arena, p->function, name, type);
}

static void parse_generic_op(Parser *p, OpDraft *draft)
{
    Scanner *s = p->s;
    SyntaxOp *op = draft->op;
    scan_expect(s, "(");
    SCAN_LIST(s, ")")
        KILN_PUSH(s->arena, &op->operands, parse_operand(p));
    if (scan_accept(s, "<")) {
        parse_optional_dictionary(p, &op->attributes);
        scan_expect(s, ">");
    }
    if (scan_accept(s, "(")) {
        SCAN_LIST(s, ")")
            parse_op_region(p, op, (SyntaxValues){0});
    }
    parse_optional_dictionary(p, &op->attributes);
    scan_expect(s, ":");
    parse_op_type(p, draft);
}

static const SyntaxOp *parse_op(Parser *p)
{
    enum { MOST_RESULTS = 1 << 20 };
    Scanner *s = p->s;
    KILN_LIST(Definition) definitions = {0};
    OpDraft draft = {.op = KILN_NEW(s->arena, SyntaxOp)};
    SyntaxOp *op = draft.op;
    if (scan_peek(s) == '%') {
        SCAN_LIST(s, "=") {
            Definition definition = {.cursor = s->cursor};
            definition.name = parse_value_name(p);
            definition.count = scan_accept(s, ":") ? scan_integer(s) : 1;
            if (definition.count < 1 || definition.count > MOST_RESULTS - draft.named_results)
                scan_fail_at(s, definition.cursor, "expected from 1 to %d results", MOST_RESULTS);
            else
                draft.named_results += definition.count;
            KILN_PUSH(s->arena, &definitions, definition);
        }
    }
    draft.start = s->cursor;
    op->location = scan_location(s);
    bool generic = scan_peek(s) == '"';
    op->spelling = generic ? scan_string(s) : scan_word(s, "an op or '}'");
    op->name = parse_canonical_name(op->spelling);
    (generic ? parse_generic_op : parse_pretty_op)(p, &draft);
    parse_use_place(p, &parse_optional_location(p)->origin, &op->location->origin);

    if (draft.named_results && draft.named_results != draft.result_types.count)
        scan_fail_at(s, draft.start, "%s has %d results, but %" PRId64 " are named", op->spelling,
                     draft.result_types.count, draft.named_results);
    if (s->failed)
        return op;
    SyntaxValue *results = KILN_ARRAY(s->arena, SyntaxValue, draft.result_types.count);
    for (int i = 0; i < draft.result_types.count; i++) {
        results[i] = (SyntaxValue){"", draft.result_types.items[i], p->function->slot_count++};
        KILN_PUSH(s->arena, &op->results, &results[i]);
    }
    int next = 0;
    KILN_EACH(definition, definitions) {
        definition->values = op->results.items + next;
        for (int i = 0; i < definition->count; i++)
            results[next++].name = definition->name;
        define(p, *definition);
    }
    return op;
}

static void parse_block_label(Parser *p, SyntaxRegion *region, SyntaxPorts *ports)
{
    Scanner *s = p->s;
    scan_word(s, "a block's name");
    if (scan_accept(s, "(")) {
        SCAN_LIST(s, ")") {
            SyntaxPort port = {0};
            KILN_PUSH(s->arena, &region->parameters, parse_parameter(p, &port));
            if (ports)
                KILN_PUSH(s->arena, ports, port);
        }
    }
    scan_expect(s, ":");
}

/* Other dialects' regions are read too, so that all of their ops can be named as unsupported. */
static bool is_terminator(const SyntaxOp *op)
{
    const char *dot = strrchr(op->name, '.'), *name = dot ? dot + 1 : op->name;
    return strcmp(name, "return") == 0 || (dot && (strcmp(name, "yield") == 0 || strcmp(name, "assuming_yield") == 0));
}

void parse_region(Parser *p, SyntaxRegion *region, SyntaxPorts *ports)
{
    Scanner *s = p->s;
    if (!scan_enter(s))
        return;
    Cursor start = s->cursor;
    int outer_names = p->in_scope.count;
    scan_expect(s, "{");
    if (region->parameters.count == 0 && scan_accept(s, "^"))
        parse_block_label(p, region, ports);
    KILN_EACH(parameter, region->parameters)
        define(p, (Definition){(*parameter)->name, start, 1, parameter});
    while (!s->failed && !region->end) {
        if (scan_peek(s) == '}')
            scan_expected(s, "a return at the end of the block");
        const SyntaxOp *op = parse_op(p);
        if (is_terminator(op)) {
            region->results = op->operands;
            region->end = op->location;
        } else {
            KILN_PUSH(s->arena, &region->ops, op);
        }
    }
    scan_expect(s, "}");
    while (p->in_scope.count > outer_names)
        *p->in_scope.items[--p->in_scope.count] = NULL;
    scan_leave(s);
}

void parse_op_region(Parser *p, SyntaxOp *op, SyntaxValues parameters)
{
    SyntaxRegion *region = KILN_NEW(p->s->arena, SyntaxRegion);
    region->parameters = parameters;
    parse_region(p, region, NULL);
    KILN_PUSH(p->s->arena, &op->regions, region);
}
