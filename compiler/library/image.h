/* C structures that are valid where they are built, and can also be written into an object file. Kiln and its targets
 * lay structures out alike: little-endian, with 64-bit pointers. */
#ifndef KILN_COMPILER_LIBRARY_IMAGE_H
#define KILN_COMPILER_LIBRARY_IMAGE_H

#include <stdint.h>

#include "ir/table.h"

/* The pointer at `offset` is the address of `symbol`, or without one that of the image, plus `addend`. */
typedef struct KilnImagePointer {
    size_t offset;
    const char *symbol;
    size_t addend;
} KilnImagePointer;

typedef struct KilnImage {
    KilnArena *arena;
    size_t size;
    KILN_LIST(struct KilnImageBlock *) blocks;
    KilnTable blocks_by_address, pointers_by_address;
} KilnImage;

typedef struct KilnFlatImage {
    const char *bytes; /* The first block stands first. */
    size_t size;
    KILN_LIST(KilnImagePointer) pointers;
} KilnFlatImage;

KilnImage kiln_image(KilnArena *arena);
/* A zeroed block. */
void *kiln_image_alloc(KilnImage *image, size_t count, size_t size);
const char *kiln_image_text(KilnImage *image, const char *text);
/* Every pointer within a block is set by one of these. A target is the start of a block, or NULL. */
void kiln_image_point(KilnImage *image, void *pointer, const void *target);
void kiln_image_name(KilnImage *image, void *pointer, const char *symbol);

KilnFlatImage kiln_flatten_image(const KilnImage *image);

#endif
