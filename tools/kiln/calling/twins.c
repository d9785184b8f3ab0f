#include "tools/kiln/calling/twins.h"

#include "runtime/options.h"

typedef struct Twin {
    void *host, *on_device;
    size_t bytes;
} Twin;

int add_twin(Twins *twins, void *host, size_t bytes, void **on_device)
{
    size_t before = twins->margin ? twins->margin + (uintptr_t)host % KILN_WORKSPACE_ALIGNMENT : 0;
    Twin twin = {(char *)host - before, NULL, before + bytes + twins->margin};
    KILN_PASS_STATUS(twins->device->allocate(0, twin.bytes, &twin.on_device, twins->options));
    KILN_PUSH(twins->arena, &twins->list, twin);
    *on_device = twin.on_device ? (char *)twin.on_device + before : NULL;
    return twins->device->upload(0, twin.on_device, twin.host, twin.bytes, twins->options);
}

int fetch_twins(const Twins *twins)
{
    KILN_EACH(twin, twins->list)
        KILN_PASS_STATUS(twins->device->download(0, twin->host, twin->on_device, twin->bytes, twins->options));
    return KILN_OK;
}

/* A device that fails now has failed before, and that was reported. */
void release_twins(const Twins *twins)
{
    KILN_EACH(twin, twins->list)
        twins->device->release(0, twin->on_device, NULL);
}
