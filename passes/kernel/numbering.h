/* The kernels of a program, by which traces, profiles and reports name its parts. */
#ifndef KILN_PASSES_KERNEL_NUMBERING_H
#define KILN_PASSES_KERNEL_NUMBERING_H

#include "passes/kernel/program.h"

/* A statement as it was before scheduling: a fused leaf, a call, or a loop or branch around other kernels. */
struct KilnKernel {
    int number; /* From 1, in the order of the program's text. */
    const char *label;
    const KilnKernel *parent; /* The loop or branch around it, or NULL. */
    KilnStatement fused;      /* A copy that scheduling leaves alone, apart from what is in its blocks. */
};

/* Comes just before a back end's schedule, which sets the program's `scheduling` to the kernel that it works on. */
void kiln_number_kernels(KilnProgram *program);

#endif
