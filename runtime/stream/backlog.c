#include "runtime/stream/backlog.h"

#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 2 << 20 }; /* Records may be far larger than the features that are fed. */

bool kiln_add_to_backlog(KilnBacklog *backlog, KilnBytes record)
{
    if (!backlog->bytes)
        backlog->bytes = malloc(CAPACITY);
    if (!backlog->bytes || record.size > CAPACITY - backlog->size)
        return false;
    memcpy(backlog->bytes + backlog->size, record.data, record.size);
    backlog->size += record.size;
    backlog->count++;
    return true;
}

bool kiln_decode_backlog(KilnBacklog *backlog, KilnDecoder *decoder, unsigned char *const *buffers, int64_t *decoded)
{
    KilnBacklog taken = *backlog;
    *backlog = (KilnBacklog){.bytes = taken.bytes};
    const unsigned char *next = taken.bytes;
    for (*decoded = 0; *decoded < taken.count; ++*decoded) {
        KilnBytes record = kiln_record_at(next);
        if (!kiln_decode_record(decoder, record, buffers, *decoded))
            return kiln_blame_record(decoder->side, taken.path, taken.first_record + *decoded);
        next += record.size;
    }
    return true;
}
