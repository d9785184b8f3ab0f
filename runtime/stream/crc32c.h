/* The Castagnoli checksum, which guards TFRecord files. */
#ifndef KILN_STREAM_CRC32C_H
#define KILN_STREAM_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* By the processor's instruction where it has one, and else by table. */
uint32_t kiln_crc32c(const unsigned char *bytes, size_t size);
uint32_t kiln_crc32c_by_table(const unsigned char *bytes, size_t size);

#endif
