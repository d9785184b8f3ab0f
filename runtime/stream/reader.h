/* Runs through the shards, epoch after epoch, and hands their rows over in chunks. */
#ifndef KILN_STREAM_READER_H
#define KILN_STREAM_READER_H

#include "runtime/stream/backlog.h"
#include "runtime/stream/shards.h"

/* One batch, or enough small ones to be worth handing to another thread. It holds a part of a batch only at the end of
 * an epoch or before a fault. A zeroed one is ready to be filled. */
typedef struct KilnChunk {
    int64_t rows;
    int status;                       /* What follows the rows: KILN_OK, KILN_STREAM_ENDED or a fault. */
    const KilnSide *witness;          /* The side that holds the message of that fault. */
    double share_before, share_after; /* Of all epochs. */
    KilnRowView *views;               /* Each column is in its view if it has one, and else in its buffer. */
    unsigned char **buffers;
    KilnBacklog backlog; /* Its first rows, until they are decoded. */
} KilnChunk;

typedef struct KilnReader {
    /* The caller sets these. */
    KilnShards *shards;
    KilnColumns columns;
    int64_t batch, epochs;
    KilnSide *side;

    int64_t chunk_rows;
    int64_t epoch, epoch_rows, epoch_bytes; /* The bytes are those of finished shards. */
    int shard;
    bool is_in_shard;
    int64_t shard_rows; /* Read so far. */
    bool defers;
    KilnFlow records;
    KilnDecoder decoder;
    KilnArrayRows *arrays;
} KilnReader;

/* It must be closed whatever the outcome. */
bool kiln_open_reader(KilnReader *reader);
void kiln_close_reader(KilnReader *reader);

/* If it `defers`, records may be left in the chunk's backlog. */
void kiln_fill_chunk(KilnReader *reader, KilnChunk *chunk, bool defers);
void kiln_free_chunk(const KilnReader *reader, KilnChunk *chunk);
const void *kiln_chunk_row(const KilnReader *reader, const KilnChunk *chunk, int column, int64_t row);

#endif
