#include "runtime/stream/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20 };

static FILE *open_nameless_file(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.kiln-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(descriptor, "w");
    if (!file)
        close(descriptor);
    return file;
}

/* Moves the buffer to the file, and `size` further bytes after it. */
static bool spill(KilnSpool *spool, const void *bytes, size_t size, KilnSide *side)
{
    if (!spool->file)
        spool->file = open_nameless_file(side->temporary_folder);
    if (!spool->file || (spool->buffered && !fwrite(spool->buffer, spool->buffered, 1, spool->file)) ||
        (size && !fwrite(bytes, size, 1, spool->file)) || fflush(spool->file) != 0)
        return kiln_side_fail_to(side, "write a temporary file") || kiln_side_blame(side, "%s", side->temporary_folder);
    spool->buffered = 0;
    return true;
}

bool kiln_spool_append(KilnSpool *spool, const void *bytes, size_t size, KilnSide *side)
{
    kiln_release_mapping(spool->mapping);
    spool->mapping = NULL;
    if (size > BUFFER_BYTES - spool->buffered)
        return spill(spool, bytes, size, side);
    if (!spool->buffer && !(spool->buffer = kiln_side_alloc(side, BUFFER_BYTES, 1)))
        return false;
    if (size)
        memcpy(spool->buffer + spool->buffered, bytes, size);
    spool->buffered += size;
    return true;
}

static KilnMapping *map(KilnSpool *spool, KilnSide *side)
{
    return spill(spool, NULL, 0, side) ? kiln_map_descriptor(fileno(spool->file), side) : NULL;
}

bool kiln_spool_contents(KilnSpool *spool, const void **contents, KilnSide *side)
{
    if (spool->file && !spool->mapping && !(spool->mapping = map(spool, side)))
        return false;
    *contents = spool->file ? spool->mapping->bytes.data : spool->buffer;
    return true;
}

void kiln_spool_clear(KilnSpool *spool)
{
    kiln_release_mapping(spool->mapping);
    if (spool->file)
        fclose(spool->file);
    free(spool->buffer);
    *spool = (KilnSpool){0};
}

static bool drain(KilnFlow *flow, KilnSpool *spool)
{
    while (kiln_fill_flow(flow, 1) && kiln_spool_append(spool, flow->ready.data, flow->ready.size, flow->side)) {
        if (!flow->ready.size)
            return true;
        kiln_take_from_flow(flow, flow->ready.size);
    }
    return false;
}

KilnMapping *kiln_spool_flow(KilnFlow *flow)
{
    KilnSpool spool = {0};
    KilnMapping *mapping = drain(flow, &spool) ? map(&spool, flow->side) : NULL;
    kiln_spool_clear(&spool);
    return mapping;
}
