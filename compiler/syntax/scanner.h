/* The lexical layer of both graph readers.
 *
 * The scanner always stands at the start of a token. The first error is reported and moves it to the end of the
 * text, where every loop stops and every call returns something harmless; so a parser checks `failed` only before
 * it relies on what it has read. */
#ifndef KILN_COMPILER_SYNTAX_SCANNER_H
#define KILN_COMPILER_SYNTAX_SCANNER_H

#include "compiler/syntax/tree.h"

typedef struct Cursor {
    const char *at, *line_start;
    int line;
} Cursor;

typedef struct Scanner {
    const KilnSource *source;
    KilnDiagnostics *diagnostics;
    KilnArena *arena;   /* For the tree. */
    KilnArena *lasting; /* For what the module keeps: locations and the data of constants. */
    Cursor cursor;
    const char *token_end; /* Of the last token taken. */
    int depth;
    bool failed;
} Scanner;

Scanner scan_start(const KilnSource *source, KilnArena *arena, KilnArena *lasting, KilnDiagnostics *diagnostics);
void scan_fail_at(Scanner *s, Cursor where, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Reports "expected `wanted`, found ..." here. */
void scan_expected(Scanner *s, const char *wanted);
KilnLocation *scan_location(Scanner *s);

/* Brackets a recursive call. On false the nesting limit has been reported, and there is nothing to leave. */
bool scan_enter(Scanner *s);
void scan_leave(Scanner *s);

static inline char scan_peek(const Scanner *s)
{
    return *s->cursor.at;
}

static inline bool scan_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool scan_at_end(const Scanner *s);
bool scan_at_word(const Scanner *s);
bool scan_at_number(const Scanner *s);
/* Whether no space or comment precedes the next token. */
bool scan_is_attached(const Scanner *s);
/* Moves to a later place on the same line, and on to the next token. */
void scan_move(Scanner *s, const char *to);
void scan_restore(Scanner *s, Cursor cursor);

/* Punctuation matches any prefix of the text; a keyword only a whole word. */
bool scan_sees(const Scanner *s, const char *punctuation);
bool scan_accept(Scanner *s, const char *punctuation);
void scan_expect(Scanner *s, const char *punctuation);
bool scan_keyword(Scanner *s, const char *keyword);
void scan_expect_keyword(Scanner *s, const char *keyword);

/* Letters, digits and `_.$-`. `wanted` describes it for the error. */
const char *scan_word(Scanner *s, const char *wanted);
const char *scan_string(Scanner *s);
int64_t scan_integer(Scanner *s);

/* Skips one token, or one bracketed group with all that it holds. */
void scan_skip(Scanner *s);
/* The source from `start` to the end of the last token. */
const char *scan_text_since(Scanner *s, Cursor start);

/* Runs its body for each item of a list with commas, and takes the closing bracket. */
#define SCAN_LIST(s, close) for (bool first_ = true; scan_next_item(s, close, first_); first_ = false)
bool scan_next_item(Scanner *s, const char *close, bool first);

#endif
