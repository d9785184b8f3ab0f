/* What StableHLO and HLO text have in common above the lexical layer: functions, shapes' limits, the data of constants,
 * and the axis labels of a convolution. */
#ifndef KILN_COMPILER_SYNTAX_COMMON_H
#define KILN_COMPILER_SYNTAX_COMMON_H

#include "compiler/syntax/scanner.h"

/* Refuses a second function of one name, and blames `start`. */
void scan_add_function(Scanner *s, Cursor start, SyntaxProgram *program, SyntaxFunction *function);

/* TensorFlow gives every op the same line of its own source, so there the op's name is the better origin, as in
 * "model.dense.MatMul". Either may be NULL. */
const char *scan_telling_origin(Scanner *s, const char *origin, const char *op_name);

/* A shape while it is being read. */
typedef struct ShapeDraft {
    int rank;
    int64_t sizes[KILN_MAX_SOURCE_RANK], bounds[KILN_MAX_SOURCE_RANK];
} ShapeDraft;

void scan_add_axis(Scanner *s, ShapeDraft *shape, int64_t size, int64_t bound);
/* Checks the size limit, and blames `start`. */
SyntaxType *scan_finish_type(Scanner *s, Cursor start, KilnElement element, const ShapeDraft *shape);
void scan_refuse_element(Scanner *s, Cursor start, const char *spelling);

/* One element for the whole tensor, or lists in `open` and `close` nested as deeply as its rank. */
Dense scan_elements(Scanner *s, const SyntaxType *type, const char *open, const char *close);
/* A string of little-endian bytes in hexadecimal, of which the first `header_bytes` are no data. */
Dense scan_hex_elements(Scanner *s, const SyntaxType *type, int header_bytes);

/* Adds a convolution's dimension numbers, from a character for each axis of its input, kernel and output: a digit
 * for a spatial axis, else `b` or `f`, or in the kernel `i` or `o`. */
void scan_label_convolution(Scanner *s, Cursor start, const char *const labels[3], Attributes *attributes);

#endif
