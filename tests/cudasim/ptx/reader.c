#include "ptx/reader.h"

#include <stdlib.h>
#include <string.h>

#define TYPE(name, ...) const Type type_##name = {#name, __VA_ARGS__};
#include "ptx/types.def"
#undef TYPE

/* Far more than a device has of any variable or register, and little enough that products do not overflow. */
#define LARGEST_COUNT (UINT64_C(1) << 31)
enum { MOST_REGISTERS = 1 << 22, LARGEST_ALIGNMENT = 1 << 12 };

const Type *find_type(const char *name)
{
    static const Type *const types[] = {
#define TYPE(name, ...) &type_##name,
#include "ptx/types.def"
#undef TYPE
    };
    for (size_t index = 0; index < COUNT(types); index++)
        if (!strcmp(types[index]->name, name))
            return types[index];
    return NULL;
}

void refuse_token(Reader *reader, const char *wanted)
{
    if (reader->token->kind == TOKEN_END)
        refuse(reader, "expected %s, found the end of the text", wanted);
    refuse(reader, "expected %s, found '%s'", wanted, reader->token->name->text);
}

bool is_next(const Reader *reader, const char *text)
{
    return !strcmp(reader->token->name->text, text);
}

bool accept(Reader *reader, const char *text)
{
    bool is_there = is_next(reader, text);
    reader->token += is_there;
    return is_there;
}

void expect(Reader *reader, const char *text)
{
    if (!accept(reader, text))
        refuse_token(reader, text);
}

Name *expect_word(Reader *reader)
{
    if (reader->token->kind != TOKEN_WORD)
        refuse_token(reader, "a name");
    return reader->token++->name;
}

uint64_t expect_integer(Reader *reader)
{
    bool is_negative = accept(reader, "-");
    if (reader->token->kind != TOKEN_INTEGER)
        refuse_token(reader, "an integer");
    uint64_t magnitude = reader->token++->bits;
    return is_negative ? -magnitude : magnitude;
}

uint64_t read_offset(Reader *reader)
{
    return accept(reader, "+") || is_next(reader, "-") ? expect_integer(reader) : 0;
}

uint64_t read_literal(Reader *reader, const Type *type)
{
    const Token *number = reader->token + is_next(reader, "-");
    bool is_negative = number != reader->token, is_single = number->kind == TOKEN_SINGLE;
    if (!is_single && number->kind != TOKEN_DOUBLE) {
        if (type == &type_f32 || type == &type_f64)
            refuse_token(reader, "a floating-point number");
        uint64_t integer = expect_integer(reader);
        return type == &type_pred ? integer != 0 : integer;
    }
    uint32_t width = is_single ? 32 : 64;
    if (type != &type_f32 && type != &type_f64 && !(type->kind == BITS && type->bits == width))
        refuse_token(reader, "an integer");
    reader->token = number + 1;
    uint64_t bits = number->bits ^ (uint64_t)is_negative << (width - 1);
    if (type->bits == width)
        return bits;
    return is_single ? bits_of_f64(f32_of((uint32_t)bits)) : bits_of_f32((float)f64_of(bits));
}

bool skip_annotation(Reader *reader)
{
    if (!is_next(reader, ".loc") && !is_next(reader, ".file") && !is_next(reader, ".pragma"))
        return false;
    for (uint32_t line = reader->token->line; reader->token->kind != TOKEN_END && reader->token->line == line;)
        if (*reader->token++->name->text == ';')
            break;
    return true;
}

const Token *end_of_brackets(Reader *reader, const Token *opening)
{
    int depth = 0;
    for (const Token *token = opening; token->kind != TOKEN_END; token++) {
        char mark = *token->name->text;
        depth += (mark == '{' || mark == '(') - (mark == '}' || mark == ')');
        if (!depth)
            return token + 1;
    }
    refuse(reader, "'%s' is not closed", opening->name->text);
}

static uint64_t read_count(Reader *reader, uint64_t most)
{
    if (reader->token->kind == TOKEN_INTEGER && reader->token->bits > most)
        refuse(reader, "%s is too large", reader->token->name->text);
    if (reader->token->kind != TOKEN_INTEGER)
        refuse_token(reader, "a count");
    return expect_integer(reader);
}

Symbol read_declaration(Reader *reader)
{
    Symbol symbol = {.kind = SYMBOL_VARIABLE};
    if (accept(reader, ".align"))
        symbol.alignment = read_count(reader, LARGEST_ALIGNMENT);
    if (symbol.alignment & (symbol.alignment - 1))
        refuse(reader, "an alignment must be a power of two");
    if (*reader->token->name->text != '.' || !(symbol.type = find_type(reader->token->name->text + 1)))
        refuse_token(reader, "a type");
    reader->token++;
    if (accept(reader, ".ptr")) {
        accept(reader, ".global");
        if (accept(reader, ".align"))
            expect_integer(reader);
    }
    symbol.name = expect_word(reader);
    symbol.variable.size = (symbol.type->bits + 7) / 8;
    if (!symbol.alignment)
        symbol.alignment = symbol.variable.size;
    if (accept(reader, "<")) {
        symbol.count = (uint32_t)read_count(reader, MOST_REGISTERS);
        expect(reader, ">");
    }
    for (; accept(reader, "["); expect(reader, "]"))
        symbol.variable.size *=
            is_next(reader, "]") ? 0 : read_count(reader, LARGEST_COUNT / (symbol.variable.size | 1));
    return symbol;
}

Symbol *declare(Reader *reader, Symbol symbol)
{
    symbol.hidden = symbol.name->symbol;
    symbol.older = reader->newest;
    symbol.depth = reader->depth;
    return symbol.name->symbol = reader->newest = duplicate(&symbol, sizeof symbol);
}

void forget_symbols_after(Reader *reader, const Symbol *last)
{
    while (reader->newest != last) {
        Symbol *symbol = reader->newest;
        symbol->name->symbol = symbol->hidden;
        reader->newest = symbol->older;
        free(symbol);
    }
}

/* An inlined function does not see the names of its caller. */
static Symbol *visible(const Reader *reader, Symbol *symbol, bool is_range)
{
    while (symbol && ((symbol->depth && symbol->depth != reader->depth) || (symbol->count > 0) != is_range))
        symbol = symbol->hidden;
    return symbol;
}

Symbol *find_symbol(const Reader *reader, const Name *name)
{
    Symbol *symbol = visible(reader, name->symbol, false);
    if (symbol || !name->stem)
        return symbol;
    symbol = visible(reader, name->stem->symbol, true);
    return symbol && name->index < symbol->count ? symbol : NULL;
}
