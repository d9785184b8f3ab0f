#include "ptx/reader.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void refuse(Reader *reader, const char *format, ...)
{
    int length = snprintf(reader->error, sizeof reader->error, "PTX line %u: ", reader->token->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->error + length, sizeof reader->error - (size_t)length, format, arguments);
    va_end(arguments);
    longjmp(reader->on_error, 1);
}

static Name *intern(Reader *reader, const char *text, size_t length)
{
    uint32_t hash = 0;
    for (size_t index = 0; index < length; index++)
        hash = hash * 31 + (uint8_t)text[index];
    Name **bucket = &reader->names[hash % NAME_BUCKETS];
    for (Name *name = *bucket; name; name = name->next_in_bucket)
        if (!strncmp(name->text, text, length) && !name->text[length])
            return name;
    Name *name = allocate(sizeof *name + length + 1);
    memcpy(name->text, text, length);
    name->next_in_bucket = *bucket;
    *bucket = name;
    size_t stem = length;
    while (stem && isdigit((uint8_t)text[stem - 1]))
        stem--;
    if (stem && stem < length) {
        name->stem = intern(reader, text, stem);
        name->index = strtoull(name->text + stem, NULL, 10);
    }
    return name;
}

static bool is_name_character(char character)
{
    return isalnum((uint8_t)character) || character == '_' || character == '$' || character == '%';
}

static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (;;) {
        const char *end = at + 1;
        if (at[0] == '/' && at[1] == '/')
            end = strchrnul(at, '\n');
        else if (at[0] == '/' && at[1] == '*' && strstr(at + 2, "*/"))
            end = strstr(at + 2, "*/") + 2;
        else if (!isspace((uint8_t)*at))
            return at;
        while (at < end)
            *line += *at++ == '\n';
    }
}

static const char *read_number(const char *at, Token *token)
{
    char *end, prefix = (char)(at[0] == '0' ? tolower((uint8_t)at[1]) : 0);
    if (prefix == 'f' || prefix == 'd') {
        token->kind = prefix == 'f' ? TOKEN_SINGLE : TOKEN_DOUBLE;
        token->bits = strtoull(at + 2, &end, 16);
        return end;
    }
    token->kind = TOKEN_INTEGER;
    token->bits = prefix == 'b' ? strtoull(at + 2, &end, 2) : strtoull(at, &end, 0);
    if (*end == '.' || *end == 'e') {
        token->kind = TOKEN_DOUBLE;
        token->bits = bits_of_f64(strtod(at, &end));
    }
    return end + (*end == 'U');
}

/* An opcode and its modifiers are one word, as %tid.x is. */
static const char *read_token(const char *at, Token *token)
{
    if (isdigit((uint8_t)*at))
        return read_number(at, token);
    token->kind = !*at ? TOKEN_END : is_name_character(*at) ? TOKEN_WORD : TOKEN_MARK;
    if (token->kind == TOKEN_WORD) {
        while (is_name_character(*at) || *at == '.' || (at[0] == ':' && at[1] == ':'))
            at += *at == ':' ? 2 : 1;
    } else if (*at == '.') {
        for (at++; is_name_character(*at);)
            at++;
    } else if (*at == '"' && strchr(at + 1, '"')) {
        at = strchr(at + 1, '"') + 1;
    } else if (*at) {
        at++;
    }
    return at;
}

void read_tokens(Reader *reader, const char *text)
{
    Token token = {.line = 1};
    do {
        const char *start = skip_blanks(text, &token.line);
        text = read_token(start, &token);
        token.name = intern(reader, start, (size_t)(text - start));
        APPEND(reader->tokens, token);
    } while (token.kind != TOKEN_END);
    reader->token = reader->tokens.items;
}

void free_reader(Reader *reader)
{
    forget_symbols_after(reader, NULL);
    for (size_t bucket = 0; bucket < NAME_BUCKETS; bucket++)
        for (Name *name = reader->names[bucket], *next; name; name = next) {
            next = name->next_in_bucket;
            free(name);
        }
    free(reader->tokens.items);
}
