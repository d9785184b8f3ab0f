/* Cuts a scheduled program into the sections that a traced call times. */
#ifndef KILN_PASSES_KERNEL_MARKS_H
#define KILN_PASSES_KERNEL_MARKS_H

#include "passes/kernel/program.h"

/* A large kernel, a run of small ones, or a loop or branch around other sections. They are listed outer ones first. */
typedef struct KilnSection {
    const char *name;
    int kernel;
    int parent;   /* An index, or KILN_NONE; as is the next. */
    int threaded; /* The section around it that threads share. */
    int end;      /* The first section that is not within it. */
} KilnSection;

/* Fills the program's `sections`. Section 0 starts with the program, and any other at the statement whose `mark` is
 * its index. It lasts until a section starts that is not within it. */
void kiln_mark_sections(KilnProgram *program);

#endif
