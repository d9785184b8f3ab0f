/* The tokens of a PTX module, what its names mean, and the syntax that all its parts share. */
#ifndef CUDASIM_PTX_READER_H
#define CUDASIM_PTX_READER_H

#include "machine/kernel.h"

#include <setjmp.h>

typedef struct Symbol Symbol;

/* Each spelling is stored once. */
typedef struct Name {
    struct Name *next_in_bucket;
    struct Name *stem; /* Of a name that ends in digits: %r for %r12, whose `index` is 12. */
    uint64_t index;
    Symbol *symbol; /* The innermost declaration. */
    char text[];
} Name;

typedef enum TokenKind { TOKEN_END, TOKEN_WORD, TOKEN_MARK, TOKEN_INTEGER, TOKEN_SINGLE, TOKEN_DOUBLE } TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t line;
    Name *name;    /* Directives, punctuation and strings are all marks. */
    uint64_t bits; /* Of a number. */
} Token;

typedef enum TypeKind { BITS, UNSIGNED, SIGNED, FLOAT, BFLOAT, PREDICATE } TypeKind;

typedef struct Type {
    const char *name;
    TypeKind kind;
    uint32_t bits;
    const struct Type *half; /* Of a pair such as f16x2. */
} Type;

#define TYPE(name, ...) extern const Type type_##name;
#include "ptx/types.def"
#undef TYPE

static inline bool is_real(const Type *type)
{
    return type->kind == FLOAT || type->kind == BFLOAT;
}

typedef enum SymbolKind { SYMBOL_REGISTER, SYMBOL_VARIABLE, SYMBOL_LABEL, SYMBOL_TABLE, SYMBOL_FUNCTION } SymbolKind;

struct Symbol {
    SymbolKind kind;
    Name *name;
    Symbol *hidden, *older; /* What the name meant before, and the declaration before this one. */
    uint32_t depth;         /* Of inlining: 0 in the module, 1 in a kernel. */
    uint32_t first, count;  /* The values of a register or a range of them; the stretch of a label. */
    const Type *type;
    const Token *definition; /* The list of a table, or what follows .func. */
    Space space;
    bool is_argument; /* Declared .param, but kept in local memory. */
    uint64_t alignment;
    Variable variable;
    const Kernel *placed_in; /* A shared variable of the module has an address of its own in each kernel. */
};

enum { NAME_BUCKETS = 1 << 13 };

typedef struct Reader {
    LIST(Token) tokens;
    const Token *token; /* The next one. */
    Name *names[NAME_BUCKETS];
    Symbol *newest;
    uint32_t depth;
    char error[512];
    jmp_buf on_error;
} Reader;

/* lexer.c */
void read_tokens(Reader *reader, const char *text);
void free_reader(Reader *reader);
PRINTF(2) _Noreturn void refuse(Reader *reader, const char *format, ...);

/* reader.c */
_Noreturn void refuse_token(Reader *reader, const char *wanted);
bool is_next(const Reader *reader, const char *text);
bool accept(Reader *reader, const char *text);
void expect(Reader *reader, const char *text);
Name *expect_word(Reader *reader);
uint64_t expect_integer(Reader *reader);
uint64_t read_offset(Reader *reader); /* Such as +8 or +-8, or nothing. */
uint64_t read_literal(Reader *reader, const Type *type);
bool skip_annotation(Reader *reader);
const Token *end_of_brackets(Reader *reader, const Token *opening);

const Type *find_type(const char *name);
/* What follows a state space, up to any initialiser. A size of 0 stands for empty brackets. */
Symbol read_declaration(Reader *reader);
Symbol *declare(Reader *reader, Symbol symbol);
void forget_symbols_after(Reader *reader, const Symbol *last);
Symbol *find_symbol(const Reader *reader, const Name *name);

#endif
