/* Statements, scopes and control flow. */
#include "loader/body.h"

#include "instructions/instructions.h"

enum { DEEPEST_CALL = 32, DEEPEST_SCOPE = 256, MOST_ARGUMENTS = 256 };

static bool is_label(const Token *token)
{
    return token->kind == TOKEN_WORD && *token[1].name->text == ':';
}

/* A label may be used before it is met. */
static void declare_labels(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    const Token *start = reader->token, *end = end_of_brackets(reader, start);
    uint32_t first_stretch = (uint32_t)decoder->kernel->stretches.count;
    for (const Token *token = start + 1; token < end; token++) {
        if (*token->name->text == '{')
            token = end_of_brackets(reader, token) - 1;
        if (!is_label(token))
            continue;
        const Symbol *earlier = find_symbol(reader, token->name);
        reader->token = token + 2;
        if (earlier && earlier->kind == SYMBOL_LABEL && earlier->first >= first_stretch)
            refuse(reader, "the label %s is defined twice", token->name->text);
        SymbolKind kind = accept(reader, ".branchtargets") ? SYMBOL_TABLE : SYMBOL_LABEL;
        declare(reader, (Symbol){kind, token->name, .first = new_stretch(decoder), .definition = reader->token});
    }
    reader->token = start;
}

static void read_registers(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    for (Symbol symbol = read_declaration(reader);;
         symbol = (Symbol){.name = expect_word(reader), .type = symbol.type}) {
        symbol.kind = SYMBOL_REGISTER;
        symbol.first = (uint32_t)new_register(decoder, symbol.type->bits);
        for (uint32_t index = 1; index < symbol.count; index++)
            new_register(decoder, symbol.type->bits);
        declare(reader, symbol);
        if (!accept(reader, ","))
            break;
    }
}

static void read_variable(Decoder *decoder, Space space, bool is_argument)
{
    Symbol *symbol = declare(decoder->reader, read_declaration(decoder->reader));
    symbol->space = space;
    symbol->is_argument = is_argument;
    place_variable(decoder, symbol);
}

typedef struct Arguments {
    const Symbol *items[MOST_ARGUMENTS];
    int count;
} Arguments;

static void read_arguments(Decoder *decoder, Arguments *arguments)
{
    Reader *reader = decoder->reader;
    expect(reader, "(");
    for (bool is_first = true; !accept(reader, ")"); is_first = false) {
        if (!is_first)
            expect(reader, ",");
        if (arguments->count == MOST_ARGUMENTS)
            refuse(reader, "the call has too many arguments");
        arguments->items[arguments->count++] = read_symbol(decoder, SYMBOL_VARIABLE);
    }
}

/* The callee's parameters become other names for the caller's variables. */
static void bind_parameters(Reader *reader, const Arguments *arguments)
{
    int count = 0;
    for (bool has_list = accept(reader, "("); has_list && !accept(reader, ")"); count++) {
        if (count)
            expect(reader, ",");
        expect(reader, ".param");
        Symbol parameter = read_declaration(reader);
        if (count == arguments->count || !arguments->items[count]->is_argument ||
            arguments->items[count]->variable.size != parameter.variable.size)
            refuse(reader, "a call has no argument that fits %s", parameter.name->text);
        Symbol alias = *arguments->items[count];
        alias.name = parameter.name;
        declare(reader, alias);
    }
    if (count != arguments->count)
        refuse(reader, "a call has more arguments than this function");
}

static void decode_call(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    Arguments results = {0}, arguments = {0};
    if (is_next(reader, "(")) {
        read_arguments(decoder, &results);
        expect(reader, ",");
    }
    const Symbol *function = read_symbol(decoder, SYMBOL_FUNCTION), *newest = reader->newest;
    if (accept(reader, ","))
        read_arguments(decoder, &arguments);
    if (!function->definition)
        refuse(reader, "the function %s is not defined", function->name->text);
    if (reader->depth == DEEPEST_CALL)
        refuse(reader, "the call of %s is recursive, or nested too deeply", function->name->text);
    end_instruction(decoder);

    const Token *after_call = reader->token;
    uint32_t outer_return = decoder->return_stretch;
    decoder->return_stretch = new_stretch(decoder);
    reader->depth++;
    reader->token = function->definition;
    bind_parameters(reader, &results);
    expect_word(reader);
    bind_parameters(reader, &arguments);
    accept(reader, ".noreturn");
    read_body(decoder);
    fall_into(decoder, decoder->return_stretch);
    forget_symbols_after(reader, newest);
    reader->depth--;
    reader->token = after_call;
    decoder->return_stretch = outer_return;
}

static void decode_table_branch(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    require(decoder, "idx");
    Value index = read_source(decoder, &type_u32);
    start_operand(decoder);
    const Token *list = read_symbol(decoder, SYMBOL_TABLE)->definition, *after = reader->token;
    reader->token = list;
    do
        add_target(decoder, read_symbol(decoder, SYMBOL_LABEL)->first);
    while (accept(reader, ","));
    reader->token = after;
    end_stretch(decoder, END_TABLE, index, new_stretch(decoder));
}

static void trap(Warp *warp, const Step *step)
{
    fault(warp, first_lane(warp->active), step->line, CUDA_ERROR_LAUNCH_FAILED, "trap");
}

static bool decode_control(Decoder *decoder)
{
    if (!opcode_is(decoder, "bra brx ret exit trap"))
        return false;
    take(decoder, "uni");
    if (opcode_is(decoder, "brx")) {
        decode_table_branch(decoder);
    } else if (opcode_is(decoder, "bra") || (opcode_is(decoder, "ret") && decoder->return_stretch)) {
        add_target(decoder,
                   opcode_is(decoder, "bra") ? read_symbol(decoder, SYMBOL_LABEL)->first : decoder->return_stretch);
        end_stretch(decoder, END_JUMP, 0, new_stretch(decoder));
    } else {
        if (opcode_is(decoder, "trap"))
            emit(decoder, (Step){.run = trap});
        end_stretch(decoder, END_EXIT, 0, new_stretch(decoder));
    }
    return true;
}

static void read_instruction(Decoder *decoder)
{
    /* Where two families share an opcode, the one that asks for a modifier or a type comes first. */
    static bool (*const families[])(Decoder *) = {
        decode_transfer, decode_move, decode_comparison, decode_conversion, decode_approximation, decode_real,
        decode_integer,  decode_bits, decode_control,    decode_collective, decode_atomic};
    read_opcode(decoder);
    if (opcode_is(decoder, "call")) {
        take(decoder, "uni");
        decode_call(decoder);
        return;
    }
    for (size_t family = 0; !families[family](decoder);)
        if (++family == COUNT(families))
            refuse_instruction(decoder);
    end_instruction(decoder);
}

static void read_guarded_instruction(Decoder *decoder)
{
    bool is_inverted = accept(decoder->reader, "!");
    decoder->start = decoder->reader->token;
    decoder->needs_comma = false;
    Value guard = read_source(decoder, &type_pred);
    uint32_t inside = new_stretch(decoder), after = new_stretch(decoder);
    add_target(decoder, is_inverted ? inside : after);
    add_target(decoder, is_inverted ? after : inside);
    end_stretch(decoder, END_BRANCH, guard, inside);
    read_instruction(decoder);
    fall_into(decoder, after);
}

static void read_label(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    const Symbol *label = find_symbol(reader, reader->token->name);
    if (!label || (label->kind != SYMBOL_LABEL && label->kind != SYMBOL_TABLE))
        refuse_token(reader, "a label");
    reader->token += 2;
    if (label->kind == SYMBOL_LABEL) {
        fall_into(decoder, label->first);
        return;
    }
    expect(reader, ".branchtargets");
    do
        read_symbol(decoder, SYMBOL_LABEL);
    while (accept(reader, ","));
    expect(reader, ";");
}

static void read_directive(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    if (skip_annotation(reader))
        return;
    if (accept(reader, ".reg"))
        read_registers(decoder);
    else if (accept(reader, ".local"))
        read_variable(decoder, SPACE_LOCAL, false);
    else if (accept(reader, ".param"))
        read_variable(decoder, SPACE_LOCAL, true);
    else if (reader->depth == 1 && accept(reader, ".shared"))
        read_variable(decoder, SPACE_SHARED, false);
    else
        refuse_token(reader, "a statement");
    expect(reader, ";");
}

static void read_scope(Decoder *decoder, int nesting)
{
    Reader *reader = decoder->reader;
    const Symbol *newest = reader->newest;
    uint64_t local_bytes = decoder->space_used[SPACE_LOCAL];
    if (!is_next(reader, "{") || nesting == DEEPEST_SCOPE)
        refuse_token(reader, nesting ? "fewer braces" : "{");
    declare_labels(decoder);
    for (reader->token++; !accept(reader, "}");) {
        if (is_next(reader, "{")) {
            read_scope(decoder, nesting + 1);
        } else if (is_label(reader->token)) {
            read_label(decoder);
        } else if (reader->token->kind == TOKEN_WORD || is_next(reader, "@")) {
            decoder->kernel->stretches.items[decoder->stretch].instruction_count++;
            (accept(reader, "@") ? read_guarded_instruction : read_instruction)(decoder);
        } else {
            read_directive(decoder);
        }
    }
    decoder->space_used[SPACE_LOCAL] = local_bytes;
    forget_symbols_after(reader, newest);
}

void read_body(Decoder *decoder)
{
    read_scope(decoder, 0);
}
