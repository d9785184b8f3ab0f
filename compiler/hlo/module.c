/* Modules, computations and instructions. A computation is a function, which instructions may use as a region. */
#include <inttypes.h>
#include <string.h>

#include "compiler/hlo/reader.h"
#include "compiler/syntax/common.h"

typedef struct Parameter {
    int64_t number;
    const SyntaxValue *value;
    const char *name;
    Cursor cursor;
} Parameter;

typedef struct Computation {
    SyntaxFunction *function;
    KilnTable values;
    KILN_LIST(Parameter) parameters;
    const SyntaxValue *root;
    bool has_marked_root;
} Computation;

/* `{result path}: (parameter, {path within it}, kind)` */
typedef struct Alias {
    Attribute result_path, parameter_path;
    int64_t parameter;
} Alias;

typedef KILN_LIST(Alias) Aliases;

/* After `tuple#`, which is how XLA abbreviates a get-tuple-element. */
static const SyntaxValue *read_member(Scanner *s, Computation *c, const SyntaxOp *user, const SyntaxValue *tuple)
{
    Cursor start = s->cursor;
    int64_t index = scan_integer(s);
    if (index < 0 || index >= tuple->type->members.count) {
        scan_fail_at(s, start, "%s is %s, so there is no #%" PRId64, tuple->name,
                     syntax_type_text(s->arena, tuple->type), index);
        return tuple;
    }
    const SyntaxValue *member = syntax_value(s->arena, c->function, tuple->name, tuple->type->members.items[index]);
    SyntaxOp *op = KILN_NEW(s->arena, SyntaxOp);
    *op = (SyntaxOp){.name = "get_tuple_element", .spelling = "get-tuple-element", .location = user->location};
    KILN_PUSH(s->arena, &op->operands, tuple);
    KILN_PUSH(s->arena, &op->results, member);
    KILN_PUSH(s->arena, &op->attributes, syntax_integer("index", index));
    KILN_PUSH(s->arena, &c->function->body.ops, op);
    return member;
}

static void read_operands(Scanner *s, Computation *c, SyntaxOp *op)
{
    SCAN_LIST(s, ")") {
        const SyntaxType *stated = hlo_at_shape(s) ? hlo_shape(s) : NULL;
        Cursor start = s->cursor;
        const char *name = hlo_name(s, "an operand");
        const SyntaxValue *value = kiln_table_find(&c->values, name, strlen(name));
        while (value && scan_accept(s, "#"))
            value = read_member(s, c, op, value);
        if (!value)
            scan_fail_at(s, start, "%s is not defined above in this computation", name);
        else if (stated && !syntax_types_agree(stated, value->type))
            scan_fail_at(s, start, "%s uses %s as %s, but it is defined as %s", op->spelling, name,
                         syntax_type_text(s->arena, stated), syntax_type_text(s->arena, value->type));
        else
            KILN_PUSH(s->arena, &op->operands, value);
    }
}

static Attribute read_literal(Scanner *s, const SyntaxType *type)
{
    if (scan_sees(s, "{...}"))
        scan_fail_at(s, s->cursor,
                     "this constant was elided as {...} when the module was printed; print it in full with "
                     "HloPrintOptions.print_large_constants or XLA_FLAGS=--xla_dump_large_constants=true, or export "
                     "StableHLO text, which keeps all constants");
    if (type->is_tuple)
        scan_fail_at(s, s->cursor, "a constant tuple is not supported; export StableHLO text instead");
    Dense dense = scan_elements(s, type, "{", "}");
    scan_expect(s, ")");
    return (Attribute){.name = "value", .kind = ATTRIBUTE_DENSE, .dense = KILN_COPY(s->arena, Dense, &dense, 1)};
}

static void define(Scanner *s, Computation *c, Cursor start, const SyntaxValue *value)
{
    void **slot = kiln_table_slot(&c->values, value->name, strlen(value->name));
    if (*slot)
        scan_fail_at(s, start, "%s is already defined in this computation", value->name);
    *slot = (void *)value;
}

static void read_instruction(HloReader *r, Computation *c)
{
    Scanner *s = r->s;
    bool is_root = scan_keyword(s, "ROOT");
    Cursor start = s->cursor;
    const char *name = hlo_name(s, "an instruction or '}'");
    scan_expect(s, "=");
    const SyntaxValue *value = syntax_value(s->arena, c->function, name, hlo_shape(s));
    SyntaxOp *op = KILN_NEW(s->arena, SyntaxOp);
    op->location = scan_location(s);
    op->spelling = scan_word(s, "an opcode");
    op->name = hlo_op_name(s->arena, op->spelling);
    KILN_PUSH(s->arena, &op->results, value);
    scan_expect(s, "(");
    if (strcmp(op->name, "parameter") == 0) {
        Parameter parameter = {scan_integer(s), value, NULL, start};
        scan_expect(s, ")");
        parameter.name = hlo_read_attributes(r, op);
        KILN_PUSH(s->arena, &c->parameters, parameter);
    } else {
        if (strcmp(op->name, "constant") == 0)
            KILN_PUSH(s->arena, &op->attributes, read_literal(s, value->type));
        else
            read_operands(s, c, op);
        hlo_read_attributes(r, op);
        if (strcmp(op->name, "case") == 0 && op->operands.count && op->operands.items[0]->type->element == KILN_BOOL)
            op->name = "if";
        KILN_PUSH(s->arena, &c->function->body.ops, op);
    }
    define(s, c, start, value);
    if (is_root || !c->has_marked_root) {
        c->root = value;
        c->has_marked_root = is_root;
        c->function->body.end = op->location;
    }
}

static void order_parameters(Scanner *s, const Computation *c)
{
    SyntaxFunction *function = c->function;
    for (int i = 0; i < c->parameters.count; i++) {
        KILN_PUSH(s->arena, &function->body.parameters, NULL);
        KILN_PUSH(s->arena, &function->arguments, (SyntaxPort){0});
    }
    KILN_EACH(parameter, c->parameters) {
        int64_t number = parameter->number;
        if (number < 0 || number >= c->parameters.count || function->body.parameters.items[number]) {
            scan_fail_at(s, parameter->cursor, "expected each parameter number below %d once, found %" PRId64,
                         c->parameters.count, number);
            return;
        }
        function->body.parameters.items[number] = parameter->value;
        function->arguments.items[number].name = parameter->name;
    }
}

static void skip_attributes(Scanner *s)
{
    while (scan_accept(s, ","))
        hlo_skip_value(s);
}

static void read_computation(HloReader *r)
{
    Scanner *s = r->s;
    SyntaxFunction *function = KILN_NEW(s->arena, SyntaxFunction);
    Computation c = {.function = function, .values.arena = s->arena};
    Cursor start = s->cursor;
    function->location = scan_location(s);
    function->body.function = function;
    function->is_public = scan_keyword(s, "ENTRY");
    function->name = hlo_name(s, "a computation");
    if (scan_peek(s) == '(') {
        scan_skip(s);
        scan_expect(s, "->");
        hlo_shape(s);
    }
    scan_expect(s, "{");
    do
        read_instruction(r, &c);
    while (!s->failed && !scan_accept(s, "}"));
    skip_attributes(s);
    order_parameters(s, &c);
    KILN_PUSH(s->arena, &function->body.results, c.root);
    KILN_PUSH(s->arena, &function->result_types, c.root->type);
    scan_add_function(s, start, r->program, function);
    if (!r->program->entry || !r->program->entry->is_public)
        r->program->entry = function;
}

static bool read_table(HloReader *r)
{
    static const char *const headings[HLO_TABLE_COUNT] = {"FileNames", "FunctionNames", "FileLocations", "StackFrames"};
    Scanner *s = r->s;
    for (int table = 0; table < HLO_TABLE_COUNT; table++) {
        if (!scan_keyword(s, headings[table]))
            continue;
        while (scan_at_number(s)) {
            int64_t number = scan_integer(s);
            Attribute row = scan_peek(s) == '{' ? hlo_record(s) : syntax_text(NULL, scan_string(s));
            *kiln_table_slot(&r->tables[table], &number, sizeof number) = KILN_COPY(s->arena, Attribute, &row, 1);
        }
        return true;
    }
    return false;
}

static void read_aliases(Scanner *s, Aliases *aliases)
{
    scan_expect(s, "{");
    SCAN_LIST(s, "}") {
        Alias alias = {.result_path = hlo_value(s)};
        scan_expect(s, ":");
        scan_expect(s, "(");
        alias.parameter = scan_integer(s);
        scan_expect(s, ",");
        alias.parameter_path = hlo_value(s);
        skip_attributes(s);
        scan_expect(s, ")");
        KILN_PUSH(s->arena, aliases, alias);
    }
}

static void add_donations(Scanner *s, SyntaxProgram *program, Aliases aliases)
{
    const SyntaxValues *parameters = &program->entry->body.parameters;
    int64_t *first = KILN_ARRAY(s->arena, int64_t, parameters->count + 1);
    for (int i = 0; i < parameters->count; i++)
        first[i + 1] = first[i] + syntax_tensor_count(parameters->items[i]->type);
    KILN_EACH(alias, aliases) {
        if (alias->parameter < 0 || alias->parameter >= parameters->count)
            continue;
        int64_t within = syntax_tensor_place(parameters->items[alias->parameter]->type, &alias->parameter_path.items);
        int64_t result = syntax_tensor_place(program->entry->result_types.items[0], &alias->result_path.items);
        if (within != KILN_NONE)
            KILN_PUSH(s->arena, &program->donations, (SyntaxDonation){first[alias->parameter] + within, result});
    }
}

KilnResult hlo_parse(Scanner *s, SyntaxProgram *program)
{
    HloReader r = {.s = s, .program = program};
    for (int table = 0; table < HLO_TABLE_COUNT; table++)
        r.tables[table].arena = s->arena;
    Aliases aliases = {0};
    if (scan_keyword(s, "HloModule")) {
        hlo_name(s, "the module's name");
        while (scan_accept(s, ",")) {
            if (scan_accept(s, "input_output_alias="))
                read_aliases(s, &aliases);
            else
                hlo_skip_value(s);
        }
    }
    do {
        if (!read_table(&r))
            read_computation(&r);
    } while (!scan_at_end(s));
    if (!program->entry)
        scan_expected(s, "a computation");
    if (s->failed)
        return KILN_FAILED;
    add_donations(s, program, aliases);
    return KILN_DONE;
}
