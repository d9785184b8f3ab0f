/* The instruction set. Each file holds a family: its handlers, and the decoders that emit them. */
#ifndef CUDASIM_INSTRUCTIONS_INSTRUCTIONS_H
#define CUDASIM_INSTRUCTIONS_INSTRUCTIONS_H

#include "machine/lanewise.h"
#include "ptx/decoder.h"

#include <math.h>

#define BIT_TYPES "b16 b32 b64 "
#define INTEGER_TYPES "u16 u32 u64 s16 s32 s64 "
#define BYTE_TYPES "u8 s8 "
#define REAL_TYPES "f16 bf16 f32 f64 "
#define REAL_PAIRS "f16x2 bf16x2 "

/* Each decodes the instruction whose opcode has just been read, or returns false if it is of another family. */
bool decode_integer(Decoder *decoder);
bool decode_bits(Decoder *decoder);
bool decode_real(Decoder *decoder);
bool decode_approximation(Decoder *decoder);
bool decode_comparison(Decoder *decoder);
bool decode_conversion(Decoder *decoder);
bool decode_move(Decoder *decoder);
bool decode_transfer(Decoder *decoder);
bool decode_atomic(Decoder *decoder);
bool decode_collective(Decoder *decoder);

/* move.c */
Value half_of_pair(Decoder *decoder, Value pair, int index);
Value make_pair(Decoder *decoder, Value low, Value high);

/* bits.c: and, or, xor, in this order. */
Value apply_logic(Decoder *decoder, int operation, uint32_t bits, Value left, Value right);

/* convert.c */
typedef enum Rounding { UNSTATED = -1, NEAREST, TOWARD_ZERO, DOWN, UP } Rounding;
#define ROUNDINGS "rn rz rm rp"
Value compute_rounded(Decoder *decoder, uint32_t bits, Rounding rounding, Step step);
Value convert_real(Decoder *decoder, Value value, const Type *from, const Type *to, Rounding rounding);

/* real.c: what .ftz, .sat and .relu do to an input or a result. */
typedef struct Limits {
    bool flushes, saturates, rectifies;
} Limits;
Limits take_limits(Decoder *decoder);
Value flush_if(Decoder *decoder, bool flushes, Value value, const Type *type);
Value apply_limits(Decoder *decoder, Limits limits, Value value, const Type *type);

/* transfer.c: takes the modifiers that loads, stores and atomics share, and gives the type of an element. */
const Type *take_access_modifiers(Decoder *decoder, const char *types, Step *step);
/* Returns the variable that the address names, if any. */
const Symbol *read_address(Decoder *decoder, Step *step);

#endif
