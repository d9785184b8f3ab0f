/* Reads one array of an .npy or .npz file, some rows at a time and in order. */
#ifndef KILN_STREAM_ARRAY_ROWS_H
#define KILN_STREAM_ARRAY_ROWS_H

#include "runtime/stream/column.h"
#include "runtime/stream/flow.h"
#include "runtime/stream/mapping.h"

/* A zeroed one is closed. */
typedef struct KilnArrayRows {
    KilnSide *side;
    KilnMapping *mapping;
    KilnMember member; /* A whole .npy file counts as a stored member. */
    KilnArray array;   /* Its data is of use only where the member is stored. */
    KilnFlow inflated; /* Where it is not. */
    size_t header_bytes;
    int64_t next_row;
    bool verifies; /* The caller may clear this for a member that has been read before. */
    uint32_t checksum;
    uint64_t summed_bytes;
} KilnArrayRows;

/* Rows that lie in a mapped file. A zeroed one holds nothing. */
typedef struct KilnRowView {
    KilnMapping *mapping;
    KilnBytes bytes;
} KilnRowView;

/* Reads the header of an .npy file, or of the member of an archive that is called `key`. Where there is none, it fails
 * with `*is_missing` set. It must be closed whatever the outcome. */
bool kiln_open_array_rows(KilnArrayRows *rows, KilnMapping *file, const char *key, bool *is_missing, KilnSide *side);
void kiln_close_array_rows(KilnArrayRows *rows);

/* Whether the rows can be used where they lie. */
bool kiln_array_rows_suit(const KilnArrayRows *rows, const KilnColumn *column);
bool kiln_view_array_rows(KilnArrayRows *rows, int64_t count, KilnRowView *view);
void kiln_release_row_view(KilnRowView *view);
bool kiln_copy_array_rows(KilnArrayRows *rows, int64_t count, const KilnColumn *column, unsigned char *destination);
/* After the last row, checks that what was read is what had been written. */
bool kiln_finish_array_rows(KilnArrayRows *rows);

#endif
