/* The workspaces that a library keeps for callers who bring none. They are freed when it is unloaded. */
#ifndef KILN_BACKENDS_SUPPORT_WORKSPACES_H
#define KILN_BACKENDS_SUPPORT_WORKSPACES_H

#include <stddef.h>

typedef struct KilnLoan {
    char *memory; /* NULL where memory ran out. */
    struct KilnShelf *shelf;
} KilnLoan;

KilnLoan kiln_borrow_workspace(size_t bytes);
/* Every loan is returned, with memory or without. */
void kiln_return_workspace(KilnLoan loan);

#endif
