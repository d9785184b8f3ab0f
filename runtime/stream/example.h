/* Decodes a tf.train.Example straight into rows. A general protobuf library would first build every feature of it. */
#ifndef KILN_STREAM_EXAMPLE_H
#define KILN_STREAM_EXAMPLE_H

#include "runtime/arrays/internal.h"
#include "runtime/stream/column.h"
#include "runtime/stream/side.h"

typedef struct KilnDecoder {
    KilnColumns columns;
    KilnSide *side;
    KilnBytes *entries; /* For each column, the entry of the feature map that holds it. */
    int64_t *values;    /* Room for the longest row. */
} KilnDecoder;

/* It must be closed whatever the outcome. */
bool kiln_open_decoder(KilnDecoder *decoder, KilnColumns columns, KilnSide *side);
void kiln_close_decoder(KilnDecoder *decoder);
/* Fills row number `row` of each column's buffer. */
bool kiln_decode_example(KilnDecoder *decoder, KilnBytes example, unsigned char *const *buffers, int64_t row);

#endif
