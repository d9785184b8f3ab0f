#define ZLIB_CONST
#include "runtime/stream/flow.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* A buffer starts small, so that a look at a header is cheap, and doubles up to what stays in a core's cache. */
enum { FIRST_CAPACITY = 16 << 10, USUAL_CAPACITY = 256 << 10, PACKED_CAPACITY = 64 << 10 };
enum { DETECT_GZIP_OR_ZLIB = 32 };

typedef struct KilnInflater {
    z_stream stream;
    KilnPacking packing;
    bool is_between_streams;
    size_t capacity;
    unsigned char packed[];
} Inflater;

static bool adopt(KilnFlow *flow, int descriptor, int64_t offset, KilnSide *side)
{
    struct stat status;
    if (descriptor < 0)
        return kiln_side_fail_to(side, "open it");
    bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    *flow = (KilnFlow){
        .side = side, .descriptor = descriptor, .file_size = is_regular ? status.st_size : -1, .offset = offset};
    return true;
}

bool kiln_open_flow(KilnFlow *flow, const char *path, KilnSide *side)
{
    return adopt(flow, open(path, O_RDONLY | O_CLOEXEC), 0, side);
}

bool kiln_open_flow_within(KilnFlow *flow, int descriptor, int64_t offset, KilnSide *side)
{
    return adopt(flow, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), offset, side);
}

void kiln_close_flow(KilnFlow *flow)
{
    if (flow->side)
        close(flow->descriptor);
    if (flow->inflater)
        inflateEnd(&flow->inflater->stream);
    free(flow->inflater);
    free(flow->buffer);
    *flow = (KilnFlow){0};
}

bool kiln_inflate_flow(KilnFlow *flow, KilnPacking packing)
{
    size_t capacity = MAX(flow->ready.size, PACKED_CAPACITY);
    Inflater *inflater = flow->inflater = kiln_side_alloc(flow->side, 1, sizeof *inflater + capacity);
    if (!inflater)
        return false;
    inflater->packing = packing;
    inflater->capacity = capacity;
    inflater->stream.next_in = inflater->packed;
    inflater->stream.avail_in = (uInt)flow->ready.size;
    if (flow->ready.size)
        memcpy(inflater->packed, flow->ready.data, flow->ready.size);
    flow->ready.size = 0;
    flow->ended = false;
    return inflateInit2(&inflater->stream, packing == KILN_DEFLATED ? -MAX_WBITS : MAX_WBITS + DETECT_GZIP_OR_ZLIB) ==
               Z_OK ||
           kiln_side_fail(flow->side, KILN_NO_MEMORY, "out of memory");
}

int64_t kiln_flow_position(const KilnFlow *flow)
{
    return flow->offset - (int64_t)(flow->inflater ? flow->inflater->stream.avail_in : flow->ready.size);
}

/* Fails with EINTR where the stream is stopped while the pipe is silent. */
static ssize_t read_pipe(const KilnFlow *flow, unsigned char *room, size_t size)
{
    struct pollfd watched[] = {{flow->descriptor, POLLIN, 0}, {flow->side->stop->event, POLLIN, 0}};
    if (poll(watched, 2, -1) < 0)
        return -1;
    errno = EINTR;
    return watched[0].revents ? read(flow->descriptor, room, size) : -1;
}

/* Gets at least one byte, unless the file has ended. */
static bool read_file(KilnFlow *flow, unsigned char *room, size_t size, size_t *got)
{
    ssize_t count;
    do {
        if (!kiln_side_may_continue(flow->side))
            return false;
        count = flow->file_size < 0 ? read_pipe(flow, room, size) : pread(flow->descriptor, room, size, flow->offset);
    } while (count < 0 && errno == EINTR);
    if (count < 0)
        return kiln_side_fail_to(flow->side, "read it");
    if (count == 0 && flow->offset < flow->file_size)
        return kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA,
                              "the file shrank from %" PRId64 " bytes while it was being read", flow->file_size);
    flow->offset += count;
    *got = (size_t)count;
    return true;
}

/* Likewise. zlib repeats an error, so the good bytes before one are handed over first. */
static bool read_inflated(KilnFlow *flow, unsigned char *room, size_t size, size_t *got)
{
    Inflater *inflater = flow->inflater;
    z_stream *stream = &inflater->stream;
    stream->next_out = room;
    stream->avail_out = (uInt)MIN(size, UINT_MAX);
    for (;;) {
        if (inflater->is_between_streams && stream->avail_in && inflater->packing == KILN_WRAPPED)
            inflateReset(stream);
        int status = inflate(stream, Z_NO_FLUSH);
        inflater->is_between_streams = status == Z_STREAM_END;
        *got = (size_t)(stream->next_out - room);
        if (*got || (status == Z_STREAM_END && inflater->packing == KILN_DEFLATED))
            return true;
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA, "the compressed data is corrupt: %s",
                                  stream->msg ? stream->msg : zError(status));
        if (stream->avail_in)
            continue;
        size_t packed_size = 0;
        if (!read_file(flow, inflater->packed, inflater->capacity, &packed_size))
            return false;
        if (!packed_size)
            return inflater->is_between_streams ||
                   kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA, "the compressed data is truncated");
        stream->next_in = inflater->packed;
        stream->avail_in = (uInt)packed_size;
    }
}

/* Growing only as bytes arrive, the buffer is not misled by a false length. */
static bool make_room(KilnFlow *flow)
{
    if (flow->ready.size && flow->ready.data != flow->buffer)
        memmove(flow->buffer, flow->ready.data, flow->ready.size);
    flow->ready.data = flow->buffer;
    if (flow->capacity >= USUAL_CAPACITY && flow->ready.size <= flow->capacity / 2)
        return true;
    size_t capacity = MAX(2 * flow->capacity, FIRST_CAPACITY);
    unsigned char *larger = realloc(flow->buffer, capacity);
    if (!larger)
        return kiln_side_fail(flow->side, KILN_NO_MEMORY, "out of memory for a buffer of %zu bytes", capacity);
    flow->ready.data = flow->buffer = larger;
    flow->capacity = capacity;
    return true;
}

static bool read_more(KilnFlow *flow)
{
    size_t held = flow->ready.size, got = 0;
    if (!make_room(flow) ||
        !(flow->inflater ? read_inflated : read_file)(flow, flow->buffer + held, flow->capacity - held, &got))
        return false;
    flow->ready.size += got;
    flow->ended = got == 0;
    return true;
}

bool kiln_refill_flow(KilnFlow *flow, size_t size)
{
    KilnPhase before = kiln_side_enter(flow->side, KILN_READING);
    bool filled = true;
    while (filled && flow->ready.size < size && !flow->ended)
        filled = read_more(flow);
    kiln_side_enter(flow->side, before);
    return filled;
}
