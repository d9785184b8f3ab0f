/* The long texts of a page, which its script unpacks only when they are looked at. */
#ifndef KILN_COMPILER_REPORT_PAGE_TEXT_H
#define KILN_COMPILER_REPORT_PAGE_TEXT_H

#include "ir/arena.h"

typedef struct KilnPageText {
    const char *packed; /* Deflated, and then in base 64. NULL where memory ran out. */
    int line_count;
} KilnPageText;

/* Lines that are too long to read, such as those of weights, lose their middle. */
KilnPageText kiln_pack_text(KilnArena *arena, const char *text, size_t size);

#endif
