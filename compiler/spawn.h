/* Runs the programs that a compilation needs: the linker, and ptxas. */
#ifndef KILN_COMPILER_SPAWN_H
#define KILN_COMPILER_SPAWN_H

#include "compiler/files.h"

typedef struct KilnOutcome {
    int start_error; /* An errno, where the program could not be started. */
    bool failed;
    char log[2000]; /* The beginning of its standard error. */
} KilnOutcome;

/* `arguments` ends with NULL. The log passes through the folder. */
KilnOutcome kiln_spawn(const char *const *arguments, const KilnTemporaryFolder *folder);

#endif
