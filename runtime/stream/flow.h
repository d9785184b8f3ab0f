/* The bytes of a file or a pipe in order, inflated if need be, through a buffer that is as small as they allow. */
#ifndef KILN_STREAM_FLOW_H
#define KILN_STREAM_FLOW_H

#include "runtime/arrays/internal.h"
#include "runtime/stream/side.h"

typedef enum KilnPacking {
    KILN_DEFLATED, /* One bare stream, as in a zip archive. */
    KILN_WRAPPED   /* Any number of gzip or zlib streams, up to the end of the file. */
} KilnPacking;

/* A zeroed one is closed. */
typedef struct KilnFlow {
    KilnBytes ready; /* The next bytes. */
    KilnSide *side;
    int descriptor;
    int64_t file_size; /* -1 for a pipe. */
    int64_t offset;    /* Of the next read. */
    bool ended;
    unsigned char *buffer;
    size_t capacity;
    struct KilnInflater *inflater;
} KilnFlow;

bool kiln_open_flow(KilnFlow *flow, const char *path, KilnSide *side);
/* Reads from `offset` on, with a descriptor of its own. */
bool kiln_open_flow_within(KilnFlow *flow, int descriptor, int64_t offset, KilnSide *side);
void kiln_close_flow(KilnFlow *flow);
/* Takes all that follows, and the bytes that are ready, as compressed. */
bool kiln_inflate_flow(KilnFlow *flow, KilnPacking packing);
/* About how much of the file has been taken. */
int64_t kiln_flow_position(const KilnFlow *flow);

bool kiln_refill_flow(KilnFlow *flow, size_t size);

/* Makes at least `size` bytes ready, or else all that are left. */
static inline bool kiln_fill_flow(KilnFlow *flow, size_t size)
{
    return flow->ready.size >= size || kiln_refill_flow(flow, size);
}

static inline void kiln_take_from_flow(KilnFlow *flow, size_t size)
{
    flow->ready.data += size;
    flow->ready.size -= size;
}

#endif
