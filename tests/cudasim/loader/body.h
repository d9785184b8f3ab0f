#ifndef CUDASIM_LOADER_BODY_H
#define CUDASIM_LOADER_BODY_H

#include "ptx/decoder.h"

/* Reads the statements in braces of a kernel or a function. A call reads those of its callee again, in its place. */
void read_body(Decoder *decoder);

#endif
