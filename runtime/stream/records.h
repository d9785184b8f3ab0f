/* A TFRecord file: each record is a length, its checksum, that many bytes and their checksum. */
#ifndef KILN_STREAM_RECORDS_H
#define KILN_STREAM_RECORDS_H

#include "runtime/stream/example.h"
#include "runtime/stream/flow.h"

enum { KILN_RECORD_HEADER_BYTES = 12 };

/* As it is stored: CRC-32C, rotated and offset. */
uint32_t kiln_record_checksum(const unsigned char *bytes, size_t size);
/* Whether the bytes start with a length and its checksum. Such a file may look like any other by its first few. */
bool kiln_starts_with_record(KilnBytes bytes);
/* At the start of a file, finds whether it is compressed. */
bool kiln_start_records(KilnFlow *flow);
/* Gives the next record with its framing, until the flow is used again. It is empty where the file has ended. */
bool kiln_take_record(KilnFlow *flow, KilnBytes *record);
/* The record that starts there, as kiln_take_record gave it. */
KilnBytes kiln_record_at(const unsigned char *start);
/* Checks its data, and fills row number `row` of each column's buffer. */
bool kiln_decode_record(KilnDecoder *decoder, KilnBytes record, unsigned char *const *buffers, int64_t row);
/* Says in the side's message where the fault lies, and returns false. */
bool kiln_blame_record(KilnSide *side, const char *path, int64_t number);

#endif
