/* A column of the data, in the form that the argument which it feeds wants. */
#ifndef KILN_STREAM_COLUMN_H
#define KILN_STREAM_COLUMN_H

#include "runtime/arrays/internal.h"
#include "runtime/stream/side.h"

typedef struct KilnColumn {
    char *name;
    size_t name_size;
    int argument;
    const KilnTensorInfo *info; /* Of the argument. */
    int64_t *shape; /* The argument's, of which the first axis is not the column's to touch. -1 is not settled yet. */
    size_t row_elements, row_bytes;
} KilnColumn;

typedef struct KilnColumns {
    int count;
    KilnColumn *items;
} KilnColumns;

/* Checks an array's type and the shape of its rows, and settles any sizes that are open. */
bool kiln_column_accept_array(KilnColumn *column, const KilnArray *array, KilnSide *side);
/* Finds the size of a row, once every array has had its say. */
bool kiln_column_measure(KilnColumn *column, KilnSide *side);
/* Returns false. */
bool kiln_column_misfit(const KilnColumn *column, const KilnMisfit *misfit, KilnSide *side);

#endif
