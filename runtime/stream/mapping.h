/* A file in memory, for as long as anyone holds it. All of its holders are on one thread. */
#ifndef KILN_STREAM_MAPPING_H
#define KILN_STREAM_MAPPING_H

#include <time.h>

#include "runtime/arrays/internal.h"
#include "runtime/stream/side.h"

typedef struct KilnMapping {
    KilnBytes bytes;
    int descriptor;
    struct timespec modified;
    int holders;
} KilnMapping;

/* Keeps a descriptor of its own. */
KilnMapping *kiln_map_descriptor(int descriptor, KilnSide *side);
KilnMapping *kiln_map_path(const char *path, KilnSide *side);
KilnMapping *kiln_hold_mapping(KilnMapping *mapping);
/* NULL is ignored. */
void kiln_release_mapping(KilnMapping *mapping);
/* Fails if the file has been written to since it was mapped. */
bool kiln_check_mapping(const KilnMapping *mapping, KilnSide *side);

/* Reads a part of the file now, so that whoever uses it waits neither for the disk nor for page faults. */
bool kiln_fetch_pages(const KilnMapping *mapping, KilnBytes part, KilnSide *side);
/* Says that the file has been used up to the end of `part`, so that the process does not grow with it. */
void kiln_forget_pages(const KilnMapping *mapping, KilnBytes part);

#endif
