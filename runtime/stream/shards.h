/* What the files hold, as far as their headers tell. A shard is one file of records, or the array files that together
 * give every column the same rows. Files are opened again when their turn comes, so there may be any number. */
#ifndef KILN_STREAM_SHARDS_H
#define KILN_STREAM_SHARDS_H

#include "runtime/stream/array_rows.h"

typedef struct KilnDataFile {
    char *path;
    bool is_used;
    KilnFlow pipe;        /* A pipe of records stays open. */
    KilnMapping *spooled; /* A pipe of arrays is read whole. */
} KilnDataFile;

typedef struct KilnShard {
    KilnDataFile *records; /* NULL for arrays. */
    KilnDataFile **arrays; /* The file of each column. */
    int64_t rows;          /* Of arrays. */
    int64_t bytes;         /* Of its files, or 0 for a pipe. */
} KilnShard;

typedef struct KilnShards {
    int file_count, count;
    KilnDataFile *files;
    KilnShard *items;
    int64_t rows;             /* In all; -1 where some are records. */
    int64_t bytes;            /* In all. */
    const KilnDataFile *pipe; /* One that can be read only once, or NULL. */
} KilnShards;

/* Fills zeroed `shards`, which must be freed whatever the outcome, and measures the columns. */
bool kiln_survey_shards(KilnShards *shards, const char *const *paths, KilnColumns columns, KilnSide *side);
void kiln_free_shards(KilnShards *shards);

/* Opens a column of a shard of arrays. It must be closed whatever the outcome. */
bool kiln_open_shard_column(const KilnShard *shard, int index, KilnColumn *column, KilnArrayRows *rows, KilnSide *side);
/* Says that the fault lies there, and returns false. */
bool kiln_blame_column(const KilnDataFile *file, const KilnColumn *column, KilnSide *side);

#endif
