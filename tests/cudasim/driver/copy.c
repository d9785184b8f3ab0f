/* Copies and fills. All host memory counts as pageable. */
#include "driver/driver.h"

#include <stdlib.h>

/* Each end is a host pointer or, if that is NULL, a device address. */
typedef struct Copy {
    Work work;
    DeviceAddress device_to, device_from;
    void *to;
    const void *from;
    size_t bytes;
    void *staged;
} Copy;

typedef struct Fill {
    Work work;
    DeviceAddress address;
    size_t pitch, width, height; /* In bytes and rows. */
    uint32_t pattern;
} Fill;

static CUresult run_copy(Work *work, Context *context, bool is_replayed)
{
    (void)context, (void)is_replayed;
    const Copy *copy = (Copy *)work;
    uint8_t *to = copy->to, *from = (uint8_t *)copy->from;
    if (!to)
        TRY(reach_range(copy->device_to, copy->bytes, &to));
    if (!from)
        TRY(reach_range(copy->device_from, copy->bytes, &from));
    memcpy(to, from, copy->bytes);
    return CUDA_SUCCESS;
}

static void release_copy(Work *work)
{
    free(((Copy *)work)->staged);
}

static CUresult check_end(const void *host, DeviceAddress device, size_t bytes)
{
    if (is_device_address((uintptr_t)host))
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "%p is a device address, where a host one is wanted", host);
    return host ? CUDA_SUCCESS : check_range(device, bytes);
}

/* An upload reads the host's bytes at once, but a graph reads them at each replay. */
static CUresult submit_copy(Copy copy, Stream *stream, bool waits)
{
    TRY(find_stream(&stream));
    if (!copy.bytes)
        return CUDA_SUCCESS;
    TRY(check_end(copy.to, copy.device_to, copy.bytes));
    TRY(check_end(copy.from, copy.device_from, copy.bytes));
    if (!copy.to && !copy.from && copy.device_to < copy.device_from + copy.bytes &&
        copy.device_from < copy.device_to + copy.bytes)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the source and the destination overlap");
    if (copy.from && !stream->capture && !waits)
        copy.from = copy.staged = duplicate(copy.from, copy.bytes);
    copy.work = (Work){run_copy, .release = release_copy};
    TRY(submit(stream, duplicate(&copy, sizeof copy)));
    return waits ? wait_for_stream(stream, UINT64_MAX) : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD_v2(DeviceAddress to, const void *from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return submit_copy((Copy){.device_to = to, .from = from, .bytes = bytes}, NULL, true);
}

CUresult cuMemcpyDtoH_v2(void *to, DeviceAddress from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return submit_copy((Copy){.to = to, .device_from = from, .bytes = bytes}, NULL, true);
}

CUresult cuMemcpyHtoDAsync_v2(DeviceAddress to, const void *from, size_t bytes, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    return submit_copy((Copy){.device_to = to, .from = from, .bytes = bytes}, stream, false);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, DeviceAddress from, size_t bytes, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    return submit_copy((Copy){.to = to, .device_from = from, .bytes = bytes}, stream, false);
}

CUresult cuMemcpyDtoDAsync_v2(DeviceAddress to, DeviceAddress from, size_t bytes, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    return submit_copy((Copy){.device_to = to, .device_from = from, .bytes = bytes}, stream, false);
}

static size_t extent_of(const Fill *fill)
{
    return (fill->height - 1) * fill->pitch + fill->width;
}

static CUresult run_fill(Work *work, Context *context, bool is_replayed)
{
    (void)context, (void)is_replayed;
    const Fill fill = *(Fill *)work;
    uint8_t *bytes;
    TRY(reach_range(fill.address, extent_of(&fill), &bytes));
    for (size_t line = 0; line < fill.height; line++, bytes += fill.pitch) {
        for (size_t word = 0; word < fill.width / 4; word++)
            memcpy(bytes + 4 * word, &fill.pattern, 4);
        memcpy(bytes + fill.width / 4 * 4, &fill.pattern, fill.width % 4);
    }
    return CUDA_SUCCESS;
}

static CUresult submit_fill(Fill fill, Stream *stream)
{
    TRY(find_stream(&stream));
    if (!fill.width || !fill.height)
        return CUDA_SUCCESS;
    if (fill.height > 1 && fill.pitch < fill.width)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the pitch is less than the width");
    TRY(check_range(fill.address, extent_of(&fill)));
    fill.work.run = run_fill;
    return submit(stream, duplicate(&fill, sizeof fill));
}

CUresult cuMemsetD8Async(DeviceAddress to, unsigned char value, size_t count, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    return submit_fill((Fill){.address = to, .width = count, .height = 1, .pattern = value * 0x01010101U}, stream);
}

CUresult cuMemsetD32Async(DeviceAddress to, unsigned value, size_t count, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    if (to % 4)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "0x%llx is misaligned", to);
    return submit_fill((Fill){.address = to, .width = 4 * count, .height = 1, .pattern = value}, stream);
}

CUresult cuMemsetD2D8Async(DeviceAddress to, size_t pitch, unsigned char value, size_t width, size_t height,
                           Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    return submit_fill((Fill){.address = to, pitch, width, height, value * 0x01010101U}, stream);
}
