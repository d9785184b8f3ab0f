/* The optimised graph in Graphviz's language, with its kernels and loops as clusters. */
#ifndef KILN_COMPILER_REPORT_DOT_H
#define KILN_COMPILER_REPORT_DOT_H

#include "passes/kernel/kernels.h"

/* The program must be scheduled. */
void kiln_write_dot(FILE *stream, const char *name, const KilnProgram *program);

#endif
