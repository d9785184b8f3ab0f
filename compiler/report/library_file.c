#include "compiler/report/library_file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "backends/routines/list.h"
#include "compiler/mapping.h"
#include "compiler/report/stored_description.h"

#define LAPACK_ROUTINES (KILN_LAPACK_PREFIX "[sdcz]*")

static void add_name(KilnArena *arena, KilnNames *names, const char *name)
{
    KILN_EACH(known, *names)
        if (strcmp(*known, name) == 0)
            return;
    KILN_PUSH(arena, names, kiln_format(arena, "%s", name));
}

static bool is_routine(const char *name)
{
#define QUOTED(routine) #routine,
    static const char *const patterns[] = {KILN_OWN_ROUTINES(QUOTED) LAPACK_ROUTINES};
#undef QUOTED
    for (int i = 0; i < KILN_COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static void read_tables(KilnArena *arena, const KilnElfFile *file, KilnLibraryFile *library)
{
    for (int t = 0; t < file->header.e_shnum; t++) {
        Elf64_Shdr table = kiln_elf_section(file, t);
        Elf64_Dyn tag;
        for (uint64_t i = 0; table.sh_type == SHT_DYNAMIC && kiln_elf_entry(file, &table, i, &tag, sizeof tag); i++)
            if (tag.d_tag == DT_NEEDED)
                add_name(arena, &library->needs, kiln_elf_name(file, &table, tag.d_un.d_val));
        Elf64_Sym symbol;
        for (uint64_t i = 0; table.sh_type == SHT_SYMTAB && kiln_elf_entry(file, &table, i, &symbol, sizeof symbol);
             i++) {
            const char *name = symbol.st_shndx != SHN_UNDEF ? kiln_elf_name(file, &table, symbol.st_name) : "";
            if (is_routine(name))
                add_name(arena, &library->routines, name);
            library->calls_on_host |= strcmp(name, "kiln_cuda_call_on_host") == 0;
        }
    }
}

/* An object records no libraries, so these are the ones to link it with. */
static void add_needs_of_object(KilnArena *arena, KilnLibraryFile *library)
{
    KILN_EACH(routine, library->routines)
        if (fnmatch(LAPACK_ROUTINES, *routine, 0) == 0)
            add_name(arena, &library->needs, KILN_LAPACK_LIBRARY);
    add_name(arena, &library->needs, "libm.so.6");
    add_name(arena, &library->needs, "libc.so.6");
}

/* The linker keeps the code that opens cuBLAS, and with it the name, only if there is a product for it. */
static void add_needs_of_cuda(KilnArena *arena, const KilnElfFile *file, KilnLibraryFile *library)
{
    static const char cublas[] = "libcublas.so";
    add_name(arena, &library->needs, "libcuda.so.1");
    if (memmem(file->bytes, file->size, cublas, strlen(cublas)))
        add_name(arena, &library->needs, cublas);
}

static const char *architecture_of_ptx(KilnArena *arena, const KilnElfFile *file)
{
    static const char directive[] = "\n.target sm_";
    /* The PTX of kiln's own support code is for the oldest. */
    int newest = 0;
    const char *end = file->bytes + file->size;
    for (const char *at = file->bytes; (at = memmem(at, (size_t)(end - at), directive, strlen(directive)));) {
        at += strlen(directive);
        int number = (int)strtol(kiln_format(arena, "%.*s", end - at < 3 ? (int)(end - at) : 3, at), NULL, 10);
        newest = number > newest ? number : newest;
    }
    return newest ? kiln_format(arena, "sm_%d", newest) : NULL;
}

static KilnResult read_bytes(const char *path, const char *bytes, size_t size, KilnArena *arena,
                             KilnLibraryFile *library, KilnDiagnostics *diagnostics)
{
    KilnElfFile file;
    if (!kiln_open_elf(&file, bytes, size))
        return kiln_fail(diagnostics, NULL, "cannot read %s: it is not a library", path);
    if (!kiln_elf_is_whole(&file))
        return kiln_fail(diagnostics, NULL, "cannot read %s: the file is truncated", path);
    *library = (KilnLibraryFile){.info = kiln_find_stored_description(arena, &file)};
    if (!library->info)
        return kiln_fail(diagnostics, NULL, "%s was not compiled by kiln, or is damaged", path);
    read_tables(arena, &file, library);
    if (file.header.e_type == ET_REL)
        add_needs_of_object(arena, library);
    if (library->info->device == KILN_DEVICE_CUDA) {
        add_needs_of_cuda(arena, &file, library);
        library->gpu_arch = architecture_of_ptx(arena, &file);
    }
    return KILN_DONE;
}

KilnResult kiln_read_library_file(const char *path, KilnArena *arena, KilnLibraryFile *library,
                                  KilnDiagnostics *diagnostics)
{
    KilnMapping file;
    KILN_TRY(kiln_map_file(path, &file, diagnostics));
    KilnResult result = read_bytes(path, file.bytes, file.size, arena, library, diagnostics);
    kiln_unmap_file(file);
    return result;
}
