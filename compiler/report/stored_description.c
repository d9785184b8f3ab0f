/* The description is one block of data that holds all that it points to, its strings too. It is known by the pointer
 * to the compiler's name, so a library that has been stripped of its symbols reads as well as any. */
#include "compiler/report/stored_description.h"

#include <string.h>

#include "backends/support/exports.h"
#include "backends/support/processor.h"

#define COMPILER_PREFIX "kiln "

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

/* A relocated copy of a section. Zeros follow it, which end any string and stand for fields that came later. */
typedef struct Copy {
    char *bytes;
    size_t size;
} Copy;

enum { SPARE_BYTES = 1024 };

static bool holds(const Copy *copy, const void *items, int64_t count, size_t size)
{
    uintptr_t offset = (uintptr_t)items - (uintptr_t)copy->bytes;
    return count == 0 || (count > 0 && offset % sizeof(void *) == 0 && offset < copy->size &&
                          (uint64_t)count <= (copy->size - offset) / size);
}

static bool is_text(const Copy *copy, const char *text)
{
    return holds(copy, text, 1, 1);
}

static bool is_sound_tensor(const Copy *copy, const KilnFunctionInfo *function, const KilnTensorInfo *tensor)
{
    if (!holds(copy, tensor, 1, sizeof *tensor) || !is_text(copy, tensor->name) ||
        (tensor->source_name && !is_text(copy, tensor->source_name)) ||
        !holds(copy, tensor->axes, tensor->rank, sizeof *tensor->axes) || tensor->donor >= function->argument_count)
        return false;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!is_text(copy, tensor->axes[axis].text))
            return false;
    if (tensor->view != KILN_VIEW_OF_ARGUMENT && tensor->view != KILN_VIEW_OF_RESULT)
        return true;
    int bases = tensor->view == KILN_VIEW_OF_ARGUMENT ? function->argument_count : function->result_count;
    return tensor->view_base >= 0 && tensor->view_base < bases;
}

static bool are_sound_tensors(const Copy *copy, const KilnFunctionInfo *function, int count,
                              const KilnTensorInfo *const *tensors)
{
    bool sound = holds(copy, (const void *)tensors, count, sizeof *tensors);
    for (int i = 0; sound && i < count; i++)
        sound = is_sound_tensor(copy, function, tensors[i]);
    return sound;
}

static bool is_sound_function(const Copy *copy, const KilnFunctionInfo *function)
{
    bool sound = holds(copy, function, 1, 1) && is_text(copy, function->name) &&
                 is_text(copy, function->shared_workspace.text) && is_text(copy, function->per_thread_workspace.text) &&
                 holds(copy, (const void *)function->size_names, function->size_count, sizeof(char *));
    for (int i = 0; sound && i < function->size_count; i++)
        sound = is_text(copy, function->size_names[i]);
    return sound && are_sound_tensors(copy, function, function->argument_count, function->arguments) &&
           are_sound_tensors(copy, function, function->result_count, function->results);
}

static const KilnLibraryInfo *checked(KilnArena *arena, const Copy *copy, const KilnLibraryInfo *stored)
{
    if (!holds(copy, stored, 1, 1))
        return NULL;
    KilnLibraryInfo *library = KILN_COPY(arena, KilnLibraryInfo, stored, 1);
    if (library->struct_size <= offsetof(KilnLibraryInfo, cpus) || !library->cpus)
        library->cpus = library->cpu;
    bool sound = is_text(copy, library->name) && is_text(copy, library->compiler) && is_text(copy, library->triple) &&
                 is_text(copy, library->cpu) && is_text(copy, library->cpus) &&
                 holds(copy, (const void *)library->functions, library->function_count, sizeof(void *));
    for (int i = 0; sound && i < library->function_count; i++)
        sound = is_sound_function(copy, library->functions[i]);
    return sound ? library : NULL;
}

/* The one that a call would take here. A description of another size is not followed by more. */
static const KilnVariant *serving(const Copy *copy, const KilnVariant *variant)
{
    while (variant->info.struct_size == sizeof variant->info && !variant->is_last &&
           holds(copy, variant + 1, 1, sizeof *variant) && kiln_missing_feature(variant->features))
        variant++;
    return variant;
}

static const KilnLibraryInfo *find_in_section(KilnArena *arena, const KilnElfFile *file, int index)
{
    Elf64_Shdr section = kiln_elf_section(file, index);
    if (section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_WRITE))
        return NULL;
    KilnElfPointers pointers = kiln_elf_inner_pointers(arena, file, index);
    Copy copy = {kiln_alloc(arena, section.sh_size + SPARE_BYTES, 1), section.sh_size};
    memcpy(copy.bytes, file->bytes + section.sh_offset, copy.size);
    uint64_t first = UINT64_MAX;
    KILN_EACH(pointer, pointers) {
        const char *target = copy.bytes + pointer->target;
        memcpy(copy.bytes + pointer->place, (const void *)&target, sizeof target);
    }
    KILN_EACH(pointer, pointers) {
        uint64_t start = pointer->place - offsetof(KilnLibraryInfo, compiler);
        if (start < first && start < copy.size &&
            strncmp(copy.bytes + pointer->target, COMPILER_PREFIX, strlen(COMPILER_PREFIX)) == 0 &&
            checked(arena, &copy, (const void *)(copy.bytes + start)))
            first = start;
    }
    if (first >= copy.size)
        return NULL;
    const KilnVariant *variant = (const void *)(copy.bytes + first);
    return checked(arena, &copy, &(file->header.e_machine == OWN_MACHINE ? serving(&copy, variant) : variant)->info);
}

const KilnLibraryInfo *kiln_find_stored_description(KilnArena *arena, const KilnElfFile *file)
{
    const KilnLibraryInfo *library = NULL;
    for (int i = 0; !library && i < file->header.e_shnum; i++)
        library = find_in_section(arena, file, i);
    return library;
}
