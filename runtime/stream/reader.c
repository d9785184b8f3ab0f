#include "runtime/stream/reader.h"

#include <stdlib.h>
#include <sys/param.h>

/* Waking a thread takes some microseconds, which a chunk of this size hides. The limit on its rows keeps a few numbers
 * from each of many large records from making it slow to come. */
enum { CHUNK_BYTES = 1 << 20, CHUNK_ROWS = 8192 };

static int64_t choose_chunk_rows(const KilnReader *reader)
{
    size_t row_bytes = 1;
    for (int i = 0; i < reader->columns.count; i++)
        row_bytes += MIN(reader->columns.items[i].row_bytes, CHUNK_BYTES);
    /* A pipe may have nothing more to give for a long time. */
    int64_t wanted = reader->shards->pipe ? 0 : (int64_t)MIN(CHUNK_BYTES / row_bytes, CHUNK_ROWS);
    return MAX(wanted / reader->batch, 1) * reader->batch;
}

bool kiln_open_reader(KilnReader *reader)
{
    reader->chunk_rows = choose_chunk_rows(reader);
    reader->arrays = kiln_side_alloc(reader->side, (size_t)reader->columns.count, sizeof *reader->arrays);
    return reader->arrays && kiln_open_decoder(&reader->decoder, reader->columns, reader->side);
}

static void close_shard(KilnReader *reader)
{
    kiln_close_flow(&reader->records);
    for (int i = 0; reader->arrays && i < reader->columns.count; i++)
        kiln_close_array_rows(&reader->arrays[i]);
    reader->is_in_shard = false;
    reader->shard_rows = 0;
}

void kiln_close_reader(KilnReader *reader)
{
    close_shard(reader);
    kiln_close_decoder(&reader->decoder);
    free(reader->arrays);
}

static bool open_records(KilnReader *reader, KilnDataFile *file)
{
    reader->records = file->pipe;
    file->pipe = (KilnFlow){0};
    return ((reader->records.side || kiln_open_flow(&reader->records, file->path, reader->side)) &&
            kiln_start_records(&reader->records)) ||
           kiln_side_blame(reader->side, "%s", file->path);
}

static bool open_shard(KilnReader *reader, const KilnShard *shard)
{
    reader->is_in_shard = true;
    if (shard->records)
        return open_records(reader, shard->records);
    for (int i = 0; i < reader->columns.count; i++) {
        if (!kiln_open_shard_column(shard, i, &reader->columns.items[i], &reader->arrays[i], reader->side))
            return false;
        reader->arrays[i].verifies &= reader->epoch == 0;
    }
    return true;
}

/* The most rows that a chunk can get, which a small table may make far fewer than a batch. */
static int64_t most_rows(const KilnReader *reader)
{
    return reader->shards->rows < 0 ? reader->chunk_rows : MIN(reader->chunk_rows, reader->shards->rows);
}

static bool provide_buffer(const KilnReader *reader, KilnChunk *chunk, int column)
{
    if (!chunk->buffers[column])
        chunk->buffers[column] =
            kiln_side_alloc(reader->side, (size_t)most_rows(reader), reader->columns.items[column].row_bytes);
    return chunk->buffers[column];
}

static void count_rows(KilnReader *reader, KilnChunk *chunk, int64_t count)
{
    chunk->rows += count;
    reader->shard_rows += count;
    reader->epoch_rows += count;
}

static bool read_records(KilnReader *reader, const KilnShard *shard, KilnChunk *chunk, bool *ended)
{
    for (int i = 0; i < reader->columns.count; i++)
        if (!provide_buffer(reader, chunk, i))
            return false;
    const char *path = shard->records->path;
    bool defers = reader->defers && chunk->rows == 0;
    if (defers) {
        chunk->backlog.path = path;
        chunk->backlog.first_record = reader->shard_rows;
    }
    while (chunk->rows < reader->chunk_rows) {
        KilnBytes record;
        if (!kiln_take_record(&reader->records, &record))
            return kiln_blame_record(reader->side, path, reader->shard_rows);
        *ended = record.size == 0;
        if (*ended)
            break;
        defers = defers && kiln_add_to_backlog(&chunk->backlog, record);
        if (!defers && !kiln_decode_record(&reader->decoder, record, chunk->buffers, chunk->rows))
            return kiln_blame_record(reader->side, path, reader->shard_rows);
        count_rows(reader, chunk, 1);
    }
    return true;
}

static bool read_column(KilnReader *reader, KilnChunk *chunk, int index, int64_t count)
{
    const KilnColumn *column = &reader->columns.items[index];
    KilnArrayRows *rows = &reader->arrays[index];
    bool is_whole_chunk =
        chunk->rows == 0 && (count == reader->chunk_rows || reader->shard == reader->shards->count - 1);
    if (is_whole_chunk && kiln_array_rows_suit(rows, column))
        return kiln_view_array_rows(rows, count, &chunk->views[index]);
    return provide_buffer(reader, chunk, index) &&
           kiln_copy_array_rows(rows, count, column, chunk->buffers[index] + (size_t)chunk->rows * column->row_bytes);
}

static bool read_arrays(KilnReader *reader, const KilnShard *shard, KilnChunk *chunk, bool *ended)
{
    int64_t count = MIN(reader->chunk_rows - chunk->rows, shard->rows - reader->shard_rows);
    *ended = reader->shard_rows + count == shard->rows;
    for (int i = 0; i < reader->columns.count; i++)
        if ((count && !read_column(reader, chunk, i, count)) || (*ended && !kiln_finish_array_rows(&reader->arrays[i])))
            return kiln_blame_column(shard->arrays[i], &reader->columns.items[i], reader->side);
    count_rows(reader, chunk, count);
    return true;
}

/* Reads until the chunk is full or the epoch has ended. */
static bool read_rows(KilnReader *reader, KilnChunk *chunk)
{
    while (chunk->rows < reader->chunk_rows && reader->shard < reader->shards->count) {
        const KilnShard *shard = &reader->shards->items[reader->shard];
        bool ended = false;
        if (!reader->is_in_shard && !open_shard(reader, shard))
            return false;
        if (!(shard->records ? read_records : read_arrays)(reader, shard, chunk, &ended))
            return false;
        if (ended) {
            close_shard(reader);
            reader->epoch_bytes += shard->bytes;
            reader->shard++;
        }
    }
    return true;
}

/* By rows where their number is known, and else by bytes. */
static double share_read(const KilnReader *reader)
{
    const KilnShards *shards = reader->shards;
    const KilnShard *shard = &shards->items[reader->shard];
    double bytes = (double)reader->epoch_bytes;
    if (reader->is_in_shard && shard->records)
        bytes += (double)kiln_flow_position(&reader->records);
    else if (reader->shard_rows)
        bytes += (double)shard->bytes * (double)reader->shard_rows / (double)shard->rows;
    double share =
        shards->rows > 0 ? (double)reader->epoch_rows / (double)shards->rows : bytes / (double)MAX(shards->bytes, 1);
    return ((double)reader->epoch + MIN(share, 1)) / (double)reader->epochs;
}

static bool empty_chunk(const KilnReader *reader, KilnChunk *chunk)
{
    size_t count = (size_t)reader->columns.count;
    chunk->rows = 0;
    if (!chunk->views) {
        chunk->views = kiln_side_alloc(reader->side, count, sizeof *chunk->views);
        chunk->buffers = kiln_side_alloc(reader->side, count, sizeof *chunk->buffers);
        return chunk->views && chunk->buffers;
    }
    KilnPhase before = reader->side->phase;
    for (size_t i = 0; i < count; i++) {
        /* Giving pages back is part of the cost of reading them. */
        if (chunk->views[i].mapping)
            kiln_side_enter(reader->side, KILN_READING);
        kiln_release_row_view(&chunk->views[i]);
    }
    kiln_side_enter(reader->side, before);
    return true;
}

/* Returns the status of the chunk that ended the epoch. */
static int start_next_epoch(KilnReader *reader)
{
    if (reader->epoch + 1 == reader->epochs || reader->epoch_rows == 0)
        return KILN_STREAM_ENDED;
    reader->epoch++;
    reader->epoch_rows = reader->epoch_bytes = reader->shard = 0;
    return KILN_OK;
}

void kiln_fill_chunk(KilnReader *reader, KilnChunk *chunk, bool defers)
{
    kiln_side_enter(reader->side, KILN_DECODING);
    reader->defers = defers;
    chunk->witness = reader->side;
    chunk->share_before = share_read(reader);
    chunk->status = empty_chunk(reader, chunk) && read_rows(reader, chunk) ? KILN_OK : reader->side->status;
    chunk->share_after = share_read(reader);
    if (reader->shard == reader->shards->count)
        chunk->status = start_next_epoch(reader);
    kiln_side_enter(reader->side, KILN_IDLE);
}

void kiln_free_chunk(const KilnReader *reader, KilnChunk *chunk)
{
    for (int i = 0; chunk->views && chunk->buffers && i < reader->columns.count; i++) {
        kiln_release_row_view(&chunk->views[i]);
        free(chunk->buffers[i]);
    }
    free(chunk->backlog.bytes);
    free(chunk->views);
    free(chunk->buffers);
}

const void *kiln_chunk_row(const KilnReader *reader, const KilnChunk *chunk, int column, int64_t row)
{
    const KilnRowView *view = &chunk->views[column];
    return (view->mapping ? view->bytes.data : chunk->buffers[column]) +
           (size_t)row * reader->columns.items[column].row_bytes;
}
