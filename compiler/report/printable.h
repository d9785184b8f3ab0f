/* Names from a graph may hold any bytes. */
#ifndef KILN_COMPILER_REPORT_PRINTABLE_H
#define KILN_COMPILER_REPORT_PRINTABLE_H

#include "ir/arena.h"

/* The text with `\xNN` for each byte that a terminal would obey or XML refuse. */
const char *kiln_printable(KilnArena *arena, const char *text);

#endif
