#include "runtime/stream/records.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/stream/crc32c.h"

enum { LENGTH_BYTES = sizeof(uint64_t), FRAME_BYTES = KILN_RECORD_HEADER_BYTES + sizeof(uint32_t) };
/* The limit of protocol buffers. */
enum { LONGEST_RECORD = INT32_MAX };

uint32_t kiln_record_checksum(const unsigned char *bytes, size_t size)
{
    uint32_t crc = kiln_crc32c(bytes, size);
    return (crc >> 15 | crc << 17) + UINT32_C(0xa282ead8);
}

/* Whether the bytes are followed by their checksum. */
static bool is_intact(const unsigned char *bytes, size_t size)
{
    uint32_t stored;
    memcpy(&stored, bytes + size, sizeof stored);
    return stored == kiln_record_checksum(bytes, size);
}

bool kiln_starts_with_record(KilnBytes bytes)
{
    return bytes.size >= KILN_RECORD_HEADER_BYTES && is_intact(bytes.data, LENGTH_BYTES);
}

/* After RFC 1952 and RFC 1950. */
static bool starts_as_gzip_or_zlib(KilnBytes bytes)
{
    unsigned start = bytes.size >= 2 ? (unsigned)bytes.data[0] << 8 | bytes.data[1] : 0;
    return start == 0x1f8b || ((start & 0x8f00) == 0x0800 && start % 31 == 0);
}

bool kiln_start_records(KilnFlow *flow)
{
    if (!kiln_fill_flow(flow, KILN_RECORD_HEADER_BYTES))
        return false;
    return kiln_starts_with_record(flow->ready) || !starts_as_gzip_or_zlib(flow->ready) ||
           kiln_inflate_flow(flow, KILN_WRAPPED);
}

static bool require(KilnFlow *flow, size_t size)
{
    return kiln_fill_flow(flow, size) &&
           (flow->ready.size >= size ||
            kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA, "it is truncated: expected %zu bytes, found %zu", size,
                           flow->ready.size));
}

static uint64_t length_at(const unsigned char *start)
{
    uint64_t length;
    memcpy(&length, start, sizeof length);
    return length;
}

KilnBytes kiln_record_at(const unsigned char *start)
{
    return (KilnBytes){start, FRAME_BYTES + length_at(start)};
}

bool kiln_take_record(KilnFlow *flow, KilnBytes *record)
{
    *record = (KilnBytes){0};
    if (!kiln_fill_flow(flow, 1))
        return false;
    if (flow->ready.size == 0)
        return true;
    if (!require(flow, KILN_RECORD_HEADER_BYTES))
        return false;
    if (!kiln_starts_with_record(flow->ready))
        return kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA,
                              "the checksum of its length is wrong: the file is corrupt, or is no TFRecord file");
    uint64_t length = length_at(flow->ready.data);
    if (length > LONGEST_RECORD)
        return kiln_side_fail(flow->side, KILN_STREAM_BAD_DATA, "its length of %" PRIu64 " bytes is over 2 GiB",
                              length);
    if (!require(flow, FRAME_BYTES + length))
        return false;
    *record = kiln_record_at(flow->ready.data);
    kiln_take_from_flow(flow, record->size);
    return true;
}

bool kiln_decode_record(KilnDecoder *decoder, KilnBytes record, unsigned char *const *buffers, int64_t row)
{
    KilnBytes example = {record.data + KILN_RECORD_HEADER_BYTES, record.size - FRAME_BYTES};
    if (!is_intact(example.data, example.size))
        return kiln_side_fail(decoder->side, KILN_STREAM_BAD_DATA, "it is corrupt: the checksum of its data is wrong");
    return kiln_decode_example(decoder, example, buffers, row);
}

bool kiln_blame_record(KilnSide *side, const char *path, int64_t number)
{
    return kiln_side_blame(side, "%s: record %" PRId64, path, number);
}
