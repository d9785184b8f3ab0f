#include "compiler/syntax/scanner.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTED_TOKEN = 40, LONGEST_MESSAGE = 1024 };

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool continues_word(const char *at)
{
    return is_letter(*at) || scan_is_digit(*at) || *at == '.' || *at == '$' || (*at == '-' && at[1] != '>');
}

static const char *word_end(const char *at)
{
    while (continues_word(at))
        at++;
    return at;
}

static void step(Cursor *cursor)
{
    if (*cursor->at++ == '\n') {
        cursor->line += cursor->line < INT_MAX;
        cursor->line_start = cursor->at;
    }
}

static void skip_space(Cursor *cursor)
{
    for (;;) {
        const char *at = cursor->at;
        if (*at == ' ' || *at == '\n' || *at == '\t') {
            step(cursor);
        } else if (at[0] == '\xC2' && at[1] == '\xA0') { /* A no-break space, as text copied from a web page has. */
            cursor->at += 2;
        } else if (at[0] == '/' && at[1] == '/') {
            cursor->at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            while (close ? cursor->at < close + 2 : *cursor->at != '\0')
                step(cursor);
        } else {
            return;
        }
    }
}

Scanner scan_start(const KilnSource *source, KilnArena *arena, KilnArena *lasting, KilnDiagnostics *diagnostics)
{
    Scanner s = {.source = source, .diagnostics = diagnostics, .arena = arena, .lasting = lasting};
    s.cursor = (Cursor){source->text, source->text, 1};
    scan_move(&s, source->text);
    return s;
}

static KilnLocation location_of(const Scanner *s, Cursor cursor)
{
    ptrdiff_t column = cursor.at - cursor.line_start + 1;
    return (KilnLocation){.source = s->source, .line = cursor.line, .column = column < INT_MAX ? (int)column : INT_MAX};
}

KilnLocation *scan_location(Scanner *s)
{
    KilnLocation location = location_of(s, s->cursor);
    return KILN_COPY(s->lasting, KilnLocation, &location, 1);
}

void scan_fail_at(Scanner *s, Cursor where, const char *format, ...)
{
    if (s->failed)
        return;
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    KilnLocation location = location_of(s, where);
    kiln_fail(s->diagnostics, &location, "%s", message);
    s->failed = true;
    s->cursor.at = s->token_end = s->source->text + s->source->size;
}

void scan_expected(Scanner *s, const char *wanted)
{
    const char *at = s->cursor.at;
    if (scan_at_end(s)) {
        scan_fail_at(s, s->cursor, "expected %s, found the end of the file; is it cut short?", wanted);
    } else if (*at == '\x1B') {
        scan_fail_at(s, s->cursor, "expected %s, found a terminal's colour code; save the graph as plain text", wanted);
    } else if ((unsigned char)*at >= 0x80) {
        scan_fail_at(s, s->cursor, "expected %s, found a character that is not ASCII outside a string", wanted);
    } else if (*at < ' ') {
        scan_fail_at(s, s->cursor, "expected %s, found the byte 0x%02X", wanted, (unsigned char)*at);
    } else {
        ptrdiff_t length = continues_word(at) || strchr("%@#!", *at) ? word_end(at + 1) - at : 1;
        int shown = length < LONGEST_QUOTED_TOKEN ? (int)length : LONGEST_QUOTED_TOKEN;
        scan_fail_at(s, s->cursor, "expected %s, found '%.*s'", wanted, shown, at);
    }
}

bool scan_enter(Scanner *s)
{
    if (s->depth >= KILN_MAX_NESTING)
        scan_fail_at(s, s->cursor, "this is nested more deeply than kiln's limit of %d levels", KILN_MAX_NESTING);
    s->depth += !s->failed;
    return !s->failed;
}

void scan_leave(Scanner *s)
{
    s->depth--;
}

bool scan_at_end(const Scanner *s)
{
    return s->cursor.at == s->source->text + s->source->size;
}

bool scan_at_word(const Scanner *s)
{
    return is_letter(scan_peek(s));
}

bool scan_at_number(const Scanner *s)
{
    return scan_is_digit(s->cursor.at[scan_peek(s) == '-']);
}

bool scan_is_attached(const Scanner *s)
{
    return s->token_end == s->cursor.at;
}

void scan_move(Scanner *s, const char *to)
{
    if (s->failed)
        return;
    s->cursor.at = s->token_end = to;
    skip_space(&s->cursor);
}

void scan_restore(Scanner *s, Cursor cursor)
{
    if (!s->failed)
        s->cursor = cursor;
}

bool scan_sees(const Scanner *s, const char *punctuation)
{
    return scan_peek(s) == *punctuation && strncmp(s->cursor.at, punctuation, strlen(punctuation)) == 0;
}

bool scan_accept(Scanner *s, const char *punctuation)
{
    if (!scan_sees(s, punctuation))
        return false;
    scan_move(s, s->cursor.at + strlen(punctuation));
    return true;
}

void scan_expect(Scanner *s, const char *punctuation)
{
    if (!scan_accept(s, punctuation))
        scan_expected(s, kiln_format(s->arena, "'%s'", punctuation));
}

bool scan_keyword(Scanner *s, const char *keyword)
{
    return scan_sees(s, keyword) && !continues_word(s->cursor.at + strlen(keyword)) && scan_accept(s, keyword);
}

void scan_expect_keyword(Scanner *s, const char *keyword)
{
    if (!scan_keyword(s, keyword))
        scan_expected(s, kiln_format(s->arena, "'%s'", keyword));
}

static char *copy_text(Scanner *s, const char *start, const char *end)
{
    return memcpy(KILN_ARRAY(s->arena, char, end - start + 1), start, (size_t)(end - start));
}

const char *scan_word(Scanner *s, const char *wanted)
{
    const char *start = s->cursor.at, *end = word_end(start);
    if (end == start)
        scan_expected(s, wanted);
    scan_move(s, end);
    return copy_text(s, start, end);
}

/* The value of a hexadecimal digit, or -1. */
static int hex_digit(char c)
{
    if (scan_is_digit(c))
        return c - '0';
    int lower = c | ' ';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Takes a string, and returns the place of its closing quote or NULL. */
static const char *skip_string(Scanner *s)
{
    const char *at = s->cursor.at + 1;
    while (at += strcspn(at, "\"\\\n"), at[0] == '\\' && at[1] != '\0' && at[1] != '\n')
        at += 2;
    if (*at != '"') {
        scan_fail_at(s, s->cursor, "this string does not end on its line");
        return NULL;
    }
    scan_move(s, at + 1);
    return at;
}

const char *scan_string(Scanner *s)
{
    if (scan_peek(s) != '"') {
        scan_expected(s, "a string");
        return "";
    }
    const char *at = s->cursor.at + 1, *end = skip_string(s);
    if (!end)
        return "";
    char *text = KILN_ARRAY(s->arena, char, end - at + 1), *out = text;
    while (at < end) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0) {
            *out++ = (char)(hex_digit(at[1]) * 16 + hex_digit(at[2]));
            at += 3;
        } else {
            *out++ = (char)(at[1] == 'n' ? '\n' : at[1] == 't' ? '\t' : at[1]);
            at += 2;
        }
    }
    return text;
}

int64_t scan_integer(Scanner *s)
{
    if (!scan_at_number(s)) {
        scan_expected(s, "an integer");
        return 0;
    }
    char *end;
    errno = 0;
    int64_t value = strtoll(s->cursor.at, &end, 10);
    if (errno)
        scan_fail_at(s, s->cursor, "this integer does not fit in 64 bits");
    scan_move(s, end);
    return s->failed ? 0 : value;
}

void scan_skip(Scanner *s)
{
    int64_t depth = 0;
    do {
        const char *at = s->cursor.at;
        if (*at == '\0') {
            scan_expected(s, depth ? "a closing bracket" : "more text");
        } else if (*at == '"') {
            skip_string(s);
        } else if (continues_word(at)) {
            scan_move(s, word_end(at));
        } else if (!scan_accept(s, "->") && !scan_accept(s, "<=")) {
            depth += (strchr("([{<", *at) != NULL) - (strchr(")]}>", *at) != NULL);
            if (depth < 0)
                scan_expected(s, "a value");
            scan_move(s, at + 1);
        }
    } while (depth > 0 && !s->failed);
}

const char *scan_text_since(Scanner *s, Cursor start)
{
    return s->failed ? "" : copy_text(s, start.at, s->token_end);
}

bool scan_next_item(Scanner *s, const char *close, bool first)
{
    if (scan_accept(s, close))
        return false;
    if (!first && !scan_accept(s, ","))
        scan_expected(s, kiln_format(s->arena, "',' or '%s'", close));
    return !s->failed;
}
