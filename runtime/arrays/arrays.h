/* NumPy's .npy and .npz files. Any bytes may be given: what is not a valid file is an error with a message. */
#ifndef KILN_ARRAYS_H
#define KILN_ARRAYS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "runtime/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KILN_ARRAY_MAX_RANK = 64 };

/* Filled in by a function that returns false. The text does not name the file. */
typedef struct KilnArrayError {
    char text[256];
} KilnArrayError;

/* An element type as NumPy spells it: `f4` is {'f', 4}. Kind 'V' is bare bytes, which is how it saves bf16, f8
 * and 4-bit integers. */
typedef struct KilnDtype {
    char kind;
    int bytes;
} KilnDtype;

/* An array as it lies in its file. kiln_copy_array makes it fit for use. */
typedef struct KilnArray {
    const char *name; /* Its key in an archive, else NULL. */
    KilnDtype dtype;
    bool column_major, big_endian;
    int rank;
    int64_t shape[KILN_ARRAY_MAX_RANK];
    const void *data; /* Of any alignment. */
} KilnArray;

typedef struct KilnArrayFile {
    bool is_archive;
    size_t count;
    KilnArray *arrays;
    struct KilnArrayMemory *memory;
} KilnArrayFile;

/* Both tell the formats apart by content and verify an archive's checksums. Arrays that are stored plainly are views
 * of the mapped file or of `bytes`. After a failure there is nothing to close. */
bool kiln_open_arrays(const char *path, KilnArrayFile *file, KilnArrayError *error);
bool kiln_parse_arrays(const void *bytes, size_t size, KilnArrayFile *file, KilnArrayError *error);
void kiln_close_arrays(KilnArrayFile *file);

size_t kiln_array_count(const KilnArray *array);
/* How NumPy saves elements of this type. */
KilnDtype kiln_dtype_of(KilnDataType type);
/* As in "float32"; NULL for a dtype that kiln does not read. */
const char *kiln_dtype_name(KilnDtype dtype);
/* Whether the array's elements are of this type already, so that a copy converts nothing. */
bool kiln_array_has_type(const KilnArray *array, KilnDataType type);

/* Writes the elements densely, row-major, in this machine's byte order and as `type`. Floats round to nearest.
 * A value out of range, a fraction for an integer and a complex array for a real type are errors. */
bool kiln_copy_array(const KilnArray *array, KilnDataType type, void *destination, KilnArrayError *error);

/* The same arrays give the same bytes. Neither seeks, and a failure to write shows in the stream's error flag. */
void kiln_write_npy(FILE *stream, const KilnArray *array);
bool kiln_write_npz(FILE *stream, size_t count, const KilnArray *arrays, KilnArrayError *error);

#ifdef __cplusplus
}
#endif

#endif
