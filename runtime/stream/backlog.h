/* Records that were read but not decoded. Where the steps would only wait for input, their thread decodes these while
 * the reading thread goes on to the next. */
#ifndef KILN_STREAM_BACKLOG_H
#define KILN_STREAM_BACKLOG_H

#include "runtime/stream/records.h"

/* Consecutive records of one file. A zeroed one is empty, and `bytes` is for free. */
typedef struct KilnBacklog {
    const char *path;
    int64_t first_record, count;
    unsigned char *bytes;
    size_t size;
} KilnBacklog;

/* Returns false where it has no room, which is no fault. */
bool kiln_add_to_backlog(KilnBacklog *backlog, KilnBytes record);
/* Decodes them into the first rows, and empties the backlog. `decoded` counts the rows before a fault. */
bool kiln_decode_backlog(KilnBacklog *backlog, KilnDecoder *decoder, unsigned char *const *buffers, int64_t *decoded);

#endif
