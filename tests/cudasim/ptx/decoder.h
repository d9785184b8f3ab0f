/* Builds a kernel as its instructions are read. Until registers are allocated, the slots of steps hold values. */
#ifndef CUDASIM_PTX_DECODER_H
#define CUDASIM_PTX_DECODER_H

#include "ptx/reader.h"

/* A register, a temporary or a constant; 0 is none. A register of 128 bits is two values, the low one first. */
typedef int32_t Value;

typedef struct ValueInfo {
    uint32_t bits;
    bool is_constant, is_temporary;
    uint64_t constant;
} ValueInfo;

enum { MOST_MODIFIERS = 12, LONGEST_OPCODE = 96 };

typedef struct Decoder {
    Reader *reader;
    Kernel *kernel;
    LIST(ValueInfo) values;
    uint32_t stretch, return_stretch;
    uint64_t space_used[SPACE_GLOBAL];
    Value carry;
    /* The instruction being read. A modifier becomes NULL once it is understood. */
    const Token *start;
    char opcode[LONGEST_OPCODE];
    const char *modifiers[MOST_MODIFIERS];
    bool needs_comma;
} Decoder;

/* builder.c */
Value new_register(Decoder *decoder, uint32_t bits);
Value new_temporary(Decoder *decoder, uint32_t bits);
Value constant(Decoder *decoder, uint32_t bits, uint64_t number);
uint32_t width_of(const Decoder *decoder, Value value);

/* The lists in `step` end at their first 0. */
void emit(Decoder *decoder, Step step);
/* Emits a step whose one result is a new temporary. */
Value compute(Decoder *decoder, uint32_t bits, Step step);
#define APPLY(decoder, handler, bits, ...) compute(decoder, bits, (Step){.run = (handler), .in = {__VA_ARGS__}})
/* If `value` is a temporary, this must be its last use. */
void assign(Decoder *decoder, Value destination, Value value);
/* Takes the low bits of a value as a `type`, and extends or cuts that to `bits`. */
Value resize(Decoder *decoder, Value value, const Type *type, uint32_t bits);

uint32_t new_stretch(Decoder *decoder);
void add_target(Decoder *decoder, uint32_t stretch);
/* Ends the current stretch, whose targets have been added, and goes on in `next`. */
void end_stretch(Decoder *decoder, Ending ending, Value selector, uint32_t next);
void fall_into(Decoder *decoder, uint32_t next);
/* Gives a shared, local or parameter variable its address. */
void place_variable(Decoder *decoder, Symbol *symbol);

/* opcode.c. Lists of words are separated by spaces. */
void read_opcode(Decoder *decoder);
void end_instruction(Decoder *decoder);
_Noreturn void refuse_instruction(Decoder *decoder);
int find_word(const char *words, const char *word); /* Its index, or -1. */
bool opcode_is(const Decoder *decoder, const char *words);
/* The row of a table for the opcode, or NULL. A row starts with its list of opcodes. */
const void *find_row(const Decoder *decoder, const void *table, size_t count, size_t row_size);
#define FIND_ROW(decoder, table) find_row(decoder, table, COUNT(table), sizeof *(table))
int choose(Decoder *decoder, const char *words); /* Takes the first modifier among them, and gives its index or -1. */
int require(Decoder *decoder, const char *words);
bool take(Decoder *decoder, const char *words);
const Type *take_type(Decoder *decoder, const char *words);
const Type *last_type(const Decoder *decoder); /* Or NULL. */

/* operand.c: each reads the next operand. Only ld, st and cvt allow a register that is wider than their type. */
void start_operand(Decoder *decoder);
Value read_result(Decoder *decoder, const Type *type);
Value read_second_predicate(Decoder *decoder); /* The q of p|q, or 0. */
Value read_source(Decoder *decoder, const Type *type);
Value read_wider_result(Decoder *decoder, const Type *type);
Value read_wider_source(Decoder *decoder, const Type *type);
/* A list in braces, or one operand if `count` is 1. */
void read_vector(Decoder *decoder, Value (*read)(Decoder *, const Type *), const Type *type, int count, Value *values);
Symbol *read_symbol(Decoder *decoder, SymbolKind kind);

/* order.c and registers.c */
void order_stretches(Kernel *kernel);
void allocate_registers(Decoder *decoder);

#endif
