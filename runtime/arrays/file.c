/* Opening an array file, and the memory that lives as long as it does. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/arrays/internal.h"

typedef struct KilnArrayMemory {
    struct KilnArrayMemory *older;
    void *start;
    size_t mapped_size; /* 0 for memory from malloc. */
} Memory;

bool kiln_array_fail(KilnArrayError *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

static Memory *add_memory(KilnArrayFile *file)
{
    Memory *memory = calloc(1, sizeof *memory);
    if (memory) {
        memory->older = file->memory;
        file->memory = memory;
    }
    return memory;
}

void *kiln_array_alloc(KilnArrayFile *file, size_t count, size_t size)
{
    Memory *memory = add_memory(file);
    return memory ? memory->start = calloc(count ? count : 1, size) : NULL;
}

void kiln_close_arrays(KilnArrayFile *file)
{
    for (Memory *memory = file->memory, *older; memory; memory = older) {
        older = memory->older;
        if (memory->mapped_size)
            munmap(memory->start, memory->mapped_size);
        else
            free(memory->start);
        free(memory);
    }
    *file = (KilnArrayFile){0};
}

static bool parse(KilnBytes bytes, KilnArrayFile *file, KilnArrayError *error)
{
    if (kiln_is_npz(bytes))
        return kiln_parse_npz(bytes, file, error);
    if (!kiln_is_npy(bytes))
        return kiln_array_fail(error, "expected an .npy or .npz file, as numpy.save and numpy.savez write, but %s",
                               bytes.size ? "it starts like neither" : "it is empty");
    file->count = 1;
    file->arrays = kiln_array_alloc(file, 1, sizeof(KilnArray));
    return file->arrays ? kiln_parse_npy(bytes, bytes.size, file->arrays, error)
                        : kiln_array_fail(error, "out of memory");
}

bool kiln_parse_arrays(const void *bytes, size_t size, KilnArrayFile *file, KilnArrayError *error)
{
    *file = (KilnArrayFile){0};
    bool parsed = parse((KilnBytes){bytes, size}, file, error);
    if (!parsed)
        kiln_close_arrays(file);
    return parsed;
}

/* For pipes and whatever else cannot be mapped. A failure leaves its reason in errno. */
static bool read_to_end(int descriptor, Memory *memory, size_t *size)
{
    for (size_t capacity = 0;;) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : 1 << 16;
            void *larger = realloc(memory->start, capacity);
            if (!larger)
                return false;
            memory->start = larger;
        }
        ssize_t got = read(descriptor, (char *)memory->start + *size, capacity - *size);
        if (got > 0)
            *size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
}

static bool load(int descriptor, Memory *memory, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (mapping != MAP_FAILED) {
            memory->start = mapping;
            *size = memory->mapped_size = (size_t)status.st_size;
            return true;
        }
    }
    return read_to_end(descriptor, memory, size);
}

bool kiln_open_arrays(const char *path, KilnArrayFile *file, KilnArrayError *error)
{
    *file = (KilnArrayFile){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return kiln_array_fail(error, "cannot open it: %s", strerror(errno));
    Memory *memory = add_memory(file);
    size_t size = 0;
    bool opened = memory && load(descriptor, memory, &size)
                      ? parse((KilnBytes){memory->start, size}, file, error)
                      : kiln_array_fail(error, "cannot read it: %s", strerror(errno));
    close(descriptor);
    if (!opened)
        kiln_close_arrays(file);
    return opened;
}
