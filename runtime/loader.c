#include "loader.h"

#include <ar.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layout.h"
#include "options.h"

_Static_assert(sizeof(KilnTensor) == 40 && sizeof(KilnResultSlot) == 48 && sizeof(KilnAxisInfo) == 24,
               "these structures are passed in arrays, so their sizes are frozen");

enum { INODE_BITS = 64 };

struct KilnLibrary {
    void *handle;
    const KilnLibraryInfo *info;
};

#if defined(__aarch64__)
enum { OWN_MACHINE = EM_AARCH64 };
#else
enum { OWN_MACHINE = EM_X86_64 };
#endif

/* dlopen maps what a file's headers promise, and dies of SIGBUS if the file has been cut short. */
static bool is_cut_short(int file, const Elf64_Ehdr *header, uint64_t size)
{
    for (int i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (pread(file, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) != sizeof segment ||
            segment.p_filesz > size || segment.p_offset > size - segment.p_filesz)
            return true;
    }
    return false;
}

/* What dlopen would not survive, or would explain badly. NULL leaves the file to it. */
static const char *find_fault(int file, uint64_t size)
{
    static const char only_shared[] = "only a shared library (.so) can be loaded: link this one into a program";
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header)
        return NULL;
    if (memcmp(header.e_ident, ARMAG, SARMAG) == 0)
        return only_shared;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_machine != OWN_MACHINE)
        return header.e_machine == EM_AARCH64  ? "it was compiled for another architecture (AArch64)"
               : header.e_machine == EM_X86_64 ? "it was compiled for another architecture (x86-64)"
                                               : "it was compiled for another architecture";
    if (header.e_type == ET_REL)
        return only_shared;
    return is_cut_short(file, &header, size) ? "the file is truncated" : NULL;
}

/* dlopen goes by name before it looks at the file, so it would give the old code of a library that was rebuilt while
 * open. This spells the same path in a way that only this inode has: a "/." or "//" for each of its bits. */
static void spell_for_inode(char *path, uint64_t inode)
{
    char *at = strrchr(path, '/');
    memmove(at + 2 * INODE_BITS, at, strlen(at) + 1);
    for (int bit = 0; bit < INODE_BITS; bit++) {
        *at++ = '/';
        *at++ = inode >> bit & 1 ? '.' : '/';
    }
}

static int open_handle(const char *path, void **handle, const KilnCallOptions *options)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return kiln_report(options, KILN_BAD_LIBRARY, "cannot open %s: %s", path, strerror(errno));
    struct stat status = {0};
    const char *fault = fstat(file, &status) == 0 ? find_fault(file, (uint64_t)status.st_size) : NULL;
    close(file);
    if (fault)
        return kiln_report(options, KILN_BAD_LIBRARY, "cannot load %s: %s", path, fault);

    char local[PATH_MAX + 2 + 2 * INODE_BITS]; /* Without a slash, dlopen would search the system's folders. */
    snprintf(local, PATH_MAX + 2, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *namesake = dlopen(local, RTLD_NOW | RTLD_NOLOAD);
    if (namesake) {
        dlclose(namesake);
        spell_for_inode(local, status.st_ino);
    }
    *handle = dlopen(local, RTLD_NOW | RTLD_LOCAL);
    return *handle ? KILN_OK : kiln_report(options, KILN_BAD_LIBRARY, "cannot load %s: %s", path, dlerror());
}

static int describe(const char *path, KilnLibrary *library, const KilnCallOptions *options)
{
    KilnDescribe query = (KilnDescribe)dlsym(library->handle, KILN_DESCRIBE_SYMBOL);
    if (!query)
        return kiln_report(options, KILN_BAD_LIBRARY, "%s was not compiled by kiln", path);
    library->info = query(KILN_ABI_VERSION);
    if (!library->info)
        return kiln_report(options, KILN_BAD_LIBRARY, "%s does not speak version %d of kiln's interface: recompile it",
                           path, KILN_ABI_VERSION);
    return KILN_OK;
}

int kiln_library_open(const char *path, KilnLibrary **library, const KilnCallOptions *options)
{
    *library = calloc(1, sizeof **library);
    if (!*library)
        return kiln_report(options, KILN_NO_MEMORY, "out of memory opening %s", path);
    int status = open_handle(path, &(*library)->handle, options);
    if (status == KILN_OK)
        status = describe(path, *library, options);
    if (status != KILN_OK) {
        kiln_library_close(*library);
        *library = NULL;
    }
    return status;
}

void kiln_library_close(KilnLibrary *library)
{
    if (library && library->handle)
        dlclose(library->handle);
    free(library);
}

const KilnLibraryInfo *kiln_library_info(const KilnLibrary *library)
{
    return library->info;
}

const KilnFunctionInfo *kiln_library_function(const KilnLibrary *library, const char *name)
{
    for (int i = 0; i < library->info->function_count; i++)
        if (!name || strcmp(library->info->functions[i]->name, name) == 0)
            return library->info->functions[i];
    return NULL;
}

/* A position's own name wins over the same name from the source. */
static int find_tensor(const KilnTensorInfo *const *tensors, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (strcmp(tensors[i]->name, name) == 0)
            return i;
    for (int i = 0; i < count; i++)
        if (tensors[i]->source_name && strcmp(tensors[i]->source_name, name) == 0)
            return i;
    return -1;
}

int kiln_find_argument(const KilnFunctionInfo *function, const char *name)
{
    return find_tensor(function->arguments, function->argument_count, name);
}

int kiln_find_result(const KilnFunctionInfo *function, const char *name)
{
    return find_tensor(function->results, function->result_count, name);
}

int kiln_solve_sizes(const KilnFunctionInfo *function, const KilnTensor *arguments, int64_t *sizes,
                     const KilnCallOptions *options)
{
    return function->solve(function, arguments, sizes, options);
}

int kiln_result_shape(const KilnFunctionInfo *function, const int64_t *sizes, int result, int64_t *shape, size_t *bytes,
                      const KilnCallOptions *options)
{
    int64_t own_shape[KILN_MAX_TENSOR_RANK];
    if (!shape)
        shape = own_shape;
    KILN_PASS_STATUS(function->measure(function, sizes, result, shape, NULL, options));
    const KilnTensorInfo *info = function->results[result];
    if (bytes && !kiln_dense_bytes(info->type, info->rank, shape, bytes))
        return kiln_report(options, KILN_BAD_SIZES, "%s would be too large", info->name);
    return KILN_OK;
}

int kiln_workspace_bytes(const KilnFunctionInfo *function, const int64_t *sizes, size_t *bytes,
                         const KilnCallOptions *options)
{
    return function->measure(function, sizes, 0, NULL, bytes, options);
}

const char *kiln_data_type_name(int type)
{
    return kiln_data_type_info(type)->name;
}

size_t kiln_data_type_bytes(int type)
{
    return kiln_data_type_info(type)->bytes;
}
