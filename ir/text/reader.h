/* What the parts of the text reader share. */
#ifndef KILN_IR_TEXT_READER_H
#define KILN_IR_TEXT_READER_H

#include "ir/text/scanner.h"

typedef struct KilnTextReader {
    KilnScanner scanner;
    KilnModule *module;
    KilnArena scratch;
    KilnTable sizes, functions, values; /* By name. */
    KILN_LIST(void **) scope;           /* The places in `values` that are filled, innermost last. */
    int depth;                          /* Of regions and of brackets in sizes. */
} KilnTextReader;

typedef KILN_LIST(KilnExpr) KilnSizeList;
typedef KILN_LIST(const KilnType *) KilnTypeList;

KilnResult kiln_text_enter(KilnTextReader *r);
KilnResult kiln_text_read_size(KilnTextReader *r, KilnExpr *size);
/* As in `[n, 4]`. */
KilnResult kiln_text_read_sizes(KilnTextReader *r, KilnSizeList *sizes);
/* A size plus multiples of i0, i1, ...: `strides` has KILN_MAX_RANK places, which stay NULL for absent indices. */
KilnResult kiln_text_read_index(KilnTextReader *r, KilnExpr *start, KilnExpr *strides);
KilnResult kiln_text_read_type(KilnTextReader *r, const KilnType **type);

KilnResult kiln_text_read_known_function(KilnTextReader *r, KilnFunction **function);
KilnResult kiln_text_read_function_body(KilnTextReader *r, KilnRegion **body);
KilnResult kiln_text_end_line(KilnTextReader *r);

#endif
