/* The words in a drawing, in Graphviz's HTML-like labels. */
#ifndef KILN_COMPILER_REPORT_DOT_LABELS_H
#define KILN_COMPILER_REPORT_DOT_LABELS_H

#include "compiler/report/summary.h"
#include "passes/kernel/program.h"

/* Any bytes as plain text, cut short where they would make a box too wide. */
const char *kiln_dot_escaped(KilnArena *arena, const char *text);
/* Whether all elements of the value are one constant, which its users' labels show in place of an edge. */
bool kiln_dot_spells_out(KilnValue *value);

const char *kiln_dot_node_label(KilnArena *arena, const KilnNode *node);
const char *kiln_dot_value_label(KilnArena *arena, const char *title, const KilnType *type);
/* For a box that repeats one far away, which is in that kernel or else in none. */
const char *kiln_dot_echo_label(KilnArena *arena, const char *label, int kernel);
const char *kiln_dot_copy_label(KilnArena *arena, const KilnProgram *program, const KilnLeaf *copy);
const char *kiln_dot_kernel_label(KilnArena *arena, const KilnKernelSummary *kernel);

#endif
