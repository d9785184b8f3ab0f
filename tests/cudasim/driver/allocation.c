/* Device memory, allocated at once or in the order of a stream. */
#include "driver/driver.h"

#include <inttypes.h>

enum { ALIGNMENT = 256 };

/* Allocates or frees in a stream's order. A graph does so at each replay, always at the same address. */
typedef struct Turn {
    Work work;
    DeviceAddress address;
    bool allocates;
} Turn;

static uint64_t last_id;

static Region *allocation_at(DeviceAddress address)
{
    Region *region = region_near(address);
    return region && region->address == address && !region->is_variable ? region : NULL;
}

static void free_allocation(Region *region)
{
    counts.live_objects--;
    destroy_region(region);
}

void free_allocations_of(const Context *context)
{
    counts.live_objects -= destroy_regions_of(context);
}

static CUresult make_allocation(DeviceAddress *address, size_t bytes)
{
    if (!bytes)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the size is 0");
    Region *region = create_region(SPACE_GLOBAL, bytes, ALIGNMENT, current_context());
    if (!region)
        return CUDA_ERROR_OUT_OF_MEMORY;
    region->id = ++last_id;
    counts.allocations++;
    counts.live_objects++;
    *address = region->address;
    return CUDA_SUCCESS;
}

static CUresult check_allocation(DeviceAddress address)
{
    return allocation_at(address) ? CUDA_SUCCESS
                                  : refuse_call(CUDA_ERROR_INVALID_VALUE, "no allocation starts at 0x%llx", address);
}

CUresult cuMemAlloc_v2(DeviceAddress *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_unsafe_call());
    return make_allocation(address, bytes);
}

CUresult cuMemFree_v2(DeviceAddress address)
{
    ENTER(NEEDS_CONTEXT);
    if (!address)
        return CUDA_SUCCESS;
    TRY(check_unsafe_call());
    TRY(wait_for_context(current_context()));
    TRY(check_allocation(address));
    free_allocation(allocation_at(address));
    return CUDA_SUCCESS;
}

int cudasim_reallocate(unsigned long long address)
{
    ENTER(NEEDS_CONTEXT);
    TRY(wait_for_context(current_context()));
    TRY(check_allocation(address));
    Region *region = allocation_at(address);
    region->id = ++last_id;
    fill_with_garbage(region->bytes, region->size);
    return CUDA_SUCCESS;
}

static CUresult run_turn(Work *work, Context *context, bool is_replayed)
{
    (void)context, (void)is_replayed;
    const Turn *turn = (Turn *)work;
    Region *region = allocation_at(turn->address);
    if (!region || region->is_dormant != turn->allocates)
        return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "0x%llx is %s out of turn", turn->address,
                        turn->allocates ? "allocated" : "freed");
    region->is_dormant = !turn->allocates;
    fill_with_garbage(region->bytes, region->size);
    return CUDA_SUCCESS;
}

static void release_turn(Work *work)
{
    const Turn *turn = (Turn *)work;
    if (allocation_at(turn->address))
        free_allocation(allocation_at(turn->address));
}

/* The addresses are given back with the work that frees them, which a graph keeps for as long as it lives. */
static CUresult submit_turn(Stream *stream, DeviceAddress address, bool allocates)
{
    Turn turn = {{run_turn, .release = allocates ? NULL : release_turn}, address, allocates};
    return submit(stream, duplicate(&turn, sizeof turn));
}

CUresult cuMemAllocAsync(DeviceAddress *address, size_t bytes, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(find_stream(&stream));
    TRY(make_allocation(address, bytes));
    allocation_at(*address)->is_dormant = true;
    return submit_turn(stream, *address, true);
}

CUresult cuMemFreeAsync(DeviceAddress address, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(find_stream(&stream));
    TRY(check_allocation(address));
    return submit_turn(stream, address, false);
}

/* Programs ask this to tell host from device addresses, so a host address is no cause for complaint. */
CUresult cuPointerGetAttribute(void *value, int attribute, DeviceAddress address)
{
    enum { CONTEXT = 1, MEMORY_TYPE = 2, DEVICE_POINTER = 3, BUFFER_ID = 7, DEVICE_ORDINAL = 9, TYPE_DEVICE = 2 };
    ENTER(attribute == DEVICE_POINTER ? NEEDS_CONTEXT : NEEDS_DRIVER);
    if (!device_bytes(address, 1))
        return CUDA_ERROR_INVALID_VALUE;
    const Context *context = region_near(address)->owner;
    if (attribute == DEVICE_POINTER && context->device != current_context()->device)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CONTEXT)
        *(const Context **)value = context;
    else if (attribute == DEVICE_POINTER || attribute == BUFFER_ID)
        *(unsigned long long *)value = attribute == BUFFER_ID ? region_near(address)->id : address;
    else if (attribute == MEMORY_TYPE || attribute == DEVICE_ORDINAL)
        *(int *)value = attribute == MEMORY_TYPE ? TYPE_DEVICE : context->device;
    else
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the attribute %d is unknown", attribute);
    return CUDA_SUCCESS;
}

CUresult check_range(DeviceAddress address, uint64_t bytes)
{
    if (bytes && !device_bytes(address, bytes))
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "%" PRIu64 " bytes at 0x%llx are %s", bytes, address,
                           is_device_address(address) ? "out of bounds" : "not in device memory");
    return CUDA_SUCCESS;
}

CUresult reach_range(DeviceAddress address, uint64_t bytes, uint8_t **found)
{
    *found = device_bytes(address, bytes);
    if (bytes && (!*found || region_near(address)->is_dormant))
        return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "a stream uses 0x%llx while it is not allocated", address);
    return CUDA_SUCCESS;
}
