/* Copies of host memory on a function's device. These return a KilnStatus. */
#ifndef KILN_TOOLS_TWINS_H
#define KILN_TOOLS_TWINS_H

#include "ir/arena.h"
#include "runtime/abi.h"

typedef struct Twins {
    const KilnDeviceOps *device;
    const KilnCallOptions *options;
    KilnArena *arena;
    size_t margin; /* Where not 0, a twin includes so many bytes on either side, and is no better aligned. */
    KILN_LIST(struct Twin) list;
} Twins;

int add_twin(Twins *twins, void *host, size_t bytes, void **on_device);
/* Copies each back to the host. */
int fetch_twins(const Twins *twins);
void release_twins(const Twins *twins);

#endif
