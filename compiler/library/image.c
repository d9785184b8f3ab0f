#include "compiler/library/image.h"

#include <assert.h>
#include <string.h>

enum { WORD = sizeof(void *) };

typedef struct KilnImageBlock {
    char *data;
    size_t offset, size;
} KilnImageBlock;

KilnImage kiln_image(KilnArena *arena)
{
    return (KilnImage){.arena = arena, .blocks_by_address.arena = arena, .pointers_by_address.arena = arena};
}

void *kiln_image_alloc(KilnImage *image, size_t count, size_t size)
{
    size_t words = count * size == 0 ? 1 : (count * size + WORD - 1) / WORD;
    KilnImageBlock *block = KILN_NEW(image->arena, KilnImageBlock);
    *block = (KilnImageBlock){kiln_alloc(image->arena, words, WORD), image->size, words * WORD};
    image->size += block->size;
    KILN_PUSH(image->arena, &image->blocks, block);
    *kiln_table_slot_of(&image->blocks_by_address, block->data) = block;
    return block->data;
}

const char *kiln_image_text(KilnImage *image, const char *text)
{
    return text ? memcpy(kiln_image_alloc(image, strlen(text) + 1, 1), text, strlen(text) + 1) : NULL;
}

static void record(KilnImage *image, void *pointer, KilnImagePointer meaning)
{
    *kiln_table_slot_of(&image->pointers_by_address, pointer) = KILN_COPY(image->arena, KilnImagePointer, &meaning, 1);
}

void kiln_image_point(KilnImage *image, void *pointer, const void *target)
{
    if (!target)
        return;
    const KilnImageBlock *block = kiln_table_get(&image->blocks_by_address, target);
    assert(block);
    memcpy(pointer, (const void *)&target, WORD);
    record(image, pointer, (KilnImagePointer){.addend = block->offset});
}

void kiln_image_name(KilnImage *image, void *pointer, const char *symbol)
{
    record(image, pointer, (KilnImagePointer){.symbol = symbol});
}

KilnFlatImage kiln_flatten_image(const KilnImage *image)
{
    char *bytes = kiln_alloc(image->arena, image->size, 1);
    KilnFlatImage flat = {.bytes = bytes, .size = image->size};
    for (int i = 0; i < image->blocks.count; i++) {
        const KilnImageBlock *block = image->blocks.items[i];
        for (size_t at = 0; at < block->size; at += WORD) {
            const KilnImagePointer *pointer = kiln_table_get(&image->pointers_by_address, block->data + at);
            if (pointer)
                KILN_PUSH(image->arena, &flat.pointers,
                          (KilnImagePointer){block->offset + at, pointer->symbol, pointer->addend});
            else
                memcpy(bytes + block->offset + at, block->data + at, WORD);
        }
    }
    return flat;
}
