/* Finds the array that the command line gives for each argument. */
#ifndef KILN_TOOLS_INPUTS_H
#define KILN_TOOLS_INPUTS_H

#include "runtime/arrays/arrays.h"
#include "tools/kiln/options.h"

/* After a result's name, the key of its shape in each step of a stream. */
#define SHAPES_SUFFIX "_shapes"

typedef struct Input {
    const KilnArray *array; /* NULL where none is given. */
    const char *path;
} Input;

typedef struct Inputs {
    /* A stream sets these. Unnamed inputs pass over what is fed, and an earlier output gives what is carried. */
    const Pairs *feeds, *carries;

    Input *of_argument;
    KILN_LIST(KilnArrayFile) files;
} Inputs;

/* Fills zeroed `inputs`, which must be closed whatever the outcome. */
KilnResult open_inputs(const Words *words, const KilnFunctionInfo *function, Inputs *inputs, KilnArena *arena,
                       KilnDiagnostics *diagnostics);
void close_inputs(Inputs *inputs);
/* Writes an input's elements as its argument wants them, with a note if they are converted. */
KilnResult convert_input(const Input *input, const KilnTensorInfo *argument, void *data, KilnArena *arena,
                         KilnDiagnostics *diagnostics);

#endif
