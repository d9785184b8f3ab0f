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
/* Decodes the next record into a row, or sets `*ended`. */
bool kiln_read_record(KilnFlow *flow, KilnDecoder *decoder, unsigned char *const *buffers, int64_t row, bool *ended);

#endif
