/* usage: pipe LIBRARY [FUNCTION]
 * Calls a library through the loader, on machines where the kiln command cannot run. It reads each argument's shape
 * and elements, and writes a line that names the chosen processor, and then for each result a line and its elements. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader.h"

static char message[256];
static const KilnCallOptions options = {
    .struct_size = sizeof options, .message = message, .message_size = sizeof message};

static void check(int status)
{
    if (status == KILN_OK)
        return;
    fprintf(stderr, "status %d: %s\n", status, message);
    exit(1);
}

/* Filled with rubbish, and aligned to nothing more than an element. */
static void *allocate(size_t count, size_t size)
{
    char *block = malloc((count + 1) * size);
    check(block ? KILN_OK : KILN_NO_MEMORY);
    return memset(block + size, 0xA5, count * size);
}

static void *read_items(size_t count, size_t size)
{
    void *items = allocate(count, size);
    check(fread(items, size, count, stdin) == count ? KILN_OK : KILN_BAD_ARGUMENT);
    return items;
}

static size_t element_count(int rank, const int64_t *shape)
{
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= (size_t)shape[axis];
    return count;
}

static KilnTensor read_argument(const KilnTensorInfo *info)
{
    const int64_t *shape = read_items((size_t)info->rank, sizeof *shape);
    const void *data = read_items(element_count(info->rank, shape), kiln_data_type_bytes(info->type));
    return (KilnTensor){.data = data, .shape = shape, .rank = info->rank, .type = info->type};
}

static void write_result(const KilnTensorInfo *info, const KilnResultSlot *slot)
{
    printf("%s", kiln_data_type_name(info->type));
    for (int axis = 0; axis < info->rank; axis++)
        printf(" %lld", (long long)slot->shape[axis]);
    putchar('\n');
    fwrite(slot->data, kiln_data_type_bytes(info->type), element_count(info->rank, slot->shape), stdout);
}

int main(int count, char **words)
{
    KilnLibrary *library;
    check(kiln_library_open(words[1], &library, &options));
    const KilnFunctionInfo *function = kiln_library_function(library, count > 2 ? words[2] : NULL);
    check(function ? KILN_OK : KILN_BAD_LIBRARY);

    KilnTensor *arguments = allocate((size_t)function->argument_count, sizeof *arguments);
    for (int i = 0; i < function->argument_count; i++)
        arguments[i] = read_argument(function->arguments[i]);
    int64_t *sizes = allocate((size_t)function->size_count, sizeof *sizes);
    check(kiln_solve_sizes(function, arguments, sizes, &options));

    KilnResultSlot *slots = allocate((size_t)function->result_count, sizeof *slots);
    for (int i = 0; i < function->result_count; i++) {
        slots[i] = (KilnResultSlot){.shape = allocate(KILN_MAX_TENSOR_RANK, sizeof(int64_t))};
        check(kiln_result_shape(function, sizes, i, NULL, &slots[i].buffer_bytes, &options));
        size_t size = kiln_data_type_bytes(function->results[i]->type);
        slots[i].buffer = allocate(slots[i].buffer_bytes / size, size);
    }
    check(kiln_invoke(function, arguments, slots, &options));

    puts(kiln_library_info(library)->cpu);
    for (int i = 0; i < function->result_count; i++)
        write_result(function->results[i], &slots[i]);
    kiln_library_close(library);
    return 0;
}
