#include "compiler/library/link.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/llvm/embedded.h"
#include "compiler/library/static_library.h"
#include "compiler/mapping.h"
#include "compiler/spawn.h"
#include "runtime/abi.h"

/* Code finds its constants at 32-bit distances, so both must fit in 2 GiB. */
enum { MAX_WEIGHT_BYTES = INT32_MAX };

typedef struct Linker {
    const KilnLink *link;
    const KilnSupport *embedded;
    KilnDiagnostics *diagnostics;
    KilnArena arena;
    KilnTemporaryFolder folder;
    KILN_LIST(const char *) command;
} Linker;

static void add(Linker *l, const char *argument)
{
    KILN_PUSH(&l->arena, &l->command, argument);
}

/* Makes a file in the folder the command's next argument, and gives its path. */
static const char *add_path(Linker *l, const char *name)
{
    const char *path = kiln_format(&l->arena, "%s/%s", l->folder.path, name);
    add(l, path);
    return path;
}

static KilnResult add_bytes(Linker *l, const char *name, const char *bytes, size_t size)
{
    return kiln_write_file(add_path(l, name), bytes, size, l->diagnostics);
}

static KilnResult add_embedded(Linker *l, const char *name, const KilnEmbedded *file)
{
    return add_bytes(l, name, file->begin, kiln_embedded_size(file));
}

static KilnResult add_own_objects(Linker *l)
{
    const KilnLink *link = l->link;
    for (int unit = 0; unit < link->unit_count; unit++) {
        for (int part = 0; part < link->code[unit].count; part++) {
            LLVMMemoryBufferRef object = link->code[unit].code[part].forms[KILN_FORM_OBJECT];
            KILN_TRY(add_bytes(l, kiln_format(&l->arena, "code%d-%d.o", unit, part), LLVMGetBufferStart(object),
                               LLVMGetBufferSize(object)));
        }
    }
    KilnStagedFile data;
    KILN_TRY(kiln_stage_file(&data, add_path(l, "data.o"), false, l->diagnostics));
    kiln_write_data_object(data.stream, &l->arena, link->target, link->weights, link->description);
    KILN_TRY(kiln_commit_file(&data, l->diagnostics));
    return add_embedded(l, "support.o", l->embedded->support);
}

static bool is_shared_library(const char *path)
{
    Elf64_Ehdr header;
    FILE *file = fopen(path, "re");
    bool is_shared = file && fread(&header, sizeof header, 1, file) == 1 &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_DYN;
    if (file)
        fclose(file);
    return is_shared;
}

/* A user's shared library is found again where it lies now, unless it is for another machine. An object or archive
 * cannot record one, so whoever links those names it again. */
static KilnResult add_user_file(Linker *l, const char *name)
{
    char *path = kiln_alloc(&l->arena, PATH_MAX, 1);
    if (!realpath(name, path))
        return kiln_fail(l->diagnostics, NULL, "cannot link %s: %s", name, strerror(errno));
    bool is_shared = is_shared_library(path);
    if (is_shared && l->link->kind != KILN_SHARED_LIBRARY)
        return KILN_DONE;
    add(l, path);
    if (is_shared && l->link->target->is_native)
        add(l, kiln_format(&l->arena, "--rpath=%.*s/", (int)(strrchr(path, '/') - path), path));
    return KILN_DONE;
}

/* The copy that kiln itself has loaded, or where Debian and its like keep one for cross-compiling. May be NULL. */
static const char *find_system_library(Linker *l, const char *name)
{
    if (!l->link->target->is_native) {
        const char *path =
            kiln_format(&l->arena, "/usr/%s-linux-gnu/lib/%s", l->link->target->is_x86 ? "x86_64" : "aarch64", name);
        return access(path, R_OK) == 0 ? path : NULL;
    }
    void *handle = dlopen(name, RTLD_LAZY);
    struct link_map *library;
    bool found = handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&library) == 0;
    const char *path = found ? kiln_format(&l->arena, "%s", library->l_name) : NULL;
    if (handle)
        dlclose(handle);
    return path;
}

/* The stubs have only what kiln's own code calls, so a user's files need the real libraries. Those then come first,
 * and lld passes over a second library of the same name. The dynamic linker defines what thread-local variables use. */
static KilnResult add_system_libraries(Linker *l)
{
    const char *const names[] = {"libm.so.6", "libc.so.6",
                                 l->link->target->is_x86 ? "ld-linux-x86-64.so.2" : "ld-linux-aarch64.so.1"};
    for (int i = 0; l->link->file_count && i < KILN_COUNT_OF(names); i++) {
        const char *path = find_system_library(l, names[i]);
        if (path)
            add(l, path);
    }
    KILN_TRY(add_embedded(l, "libm.so", l->embedded->libm));
    KILN_TRY(add_embedded(l, "libc.so", l->embedded->libc));
    return add_embedded(l, "blas.so", l->embedded->blas);
}

static KilnResult add_shared_library_arguments(Linker *l)
{
    static const char *const flags[] = {"-shared", "-zdefs", "-znow", "--eh-frame-hdr", "--hash-style=gnu"};
    for (int i = 0; i < KILN_COUNT_OF(flags); i++)
        add(l, flags[i]);
    if (strcmp(l->link->exports.items[0].name, KILN_DESCRIBE_SYMBOL) != 0)
        add(l, kiln_format(&l->arena, "--defsym=" KILN_DESCRIBE_SYMBOL "=\"%s\"", l->link->exports.items[0].name));
    const char *script = "{ global: " KILN_DESCRIBE_SYMBOL ";";
    KILN_EACH(export, l->link->exports)
        script = kiln_format(&l->arena, "%s %s;", script, export->name);
    script = kiln_format(&l->arena, "%s local: *; };", script);
    add(l, "--version-script");
    KILN_TRY(add_bytes(l, "exports", script, strlen(script)));
    KILN_TRY(add_embedded(l, "startup.o", l->embedded->startup));
    add(l, "--as-needed");
    return add_system_libraries(l);
}

static void add_object_arguments(Linker *l)
{
    add(l, "--relocatable");
    add(l, "--force-group-allocation");
    KILN_EACH(export, l->link->exports)
        add(l, kiln_format(&l->arena, "--undefined=%s", export->name));
}

static KilnResult run_command(Linker *l)
{
    add(l, NULL);
    KilnOutcome outcome = kiln_spawn(l->command.items, &l->folder);
    if (outcome.start_error)
        return kiln_fail(l->diagnostics, NULL, "cannot run the linker, " KILN_LLD " or ld.lld: %s",
                         strerror(outcome.start_error));
    const char *advice = "";
    if (strstr(outcome.log, "undefined symbol"))
        advice = l->link->file_count ? "; name each file that custom calls need with --link"
                                     : "; name the file that defines a custom call with --link";
    return outcome.failed ? kiln_fail(l->diagnostics, NULL, "linking failed%s\n%s", advice, outcome.log) : KILN_DONE;
}

static KilnResult deliver(Linker *l, const char *path, FILE *output)
{
    const KilnLink *link = l->link;
    KilnMapping linked;
    KILN_TRY(kiln_map_file(path, &linked, l->diagnostics));
    if (!linked.bytes)
        return kiln_fail(l->diagnostics, NULL, "the linker wrote an empty file");
    if (link->kind != KILN_SHARED_LIBRARY)
        kiln_localise_symbols(&l->arena, linked.bytes, link->exports);
    if (link->kind == KILN_STATIC_LIBRARY)
        kiln_write_archive_header(output, link->name, linked.size, link->exports);
    fwrite(linked.bytes, 1, linked.size, output);
    kiln_unmap_file(linked);
    return KILN_DONE;
}

static KilnResult link_in_folder(Linker *l, FILE *output)
{
    add(l, access(KILN_LLD, X_OK) == 0 ? KILN_LLD : "ld.lld"); /* Where kiln was built, or else on the PATH. */
    add(l, "--threads=1");
    add(l, "--no-mmap-output-file"); /* A full disk is then an error, and not a bus error. */
    add(l, "--gc-sections");
    add(l, "-znoexecstack");
    add(l, "-o");
    const char *linked = add_path(l, "linked");
    KILN_TRY(add_own_objects(l));
    for (int i = 0; i < l->link->file_count; i++)
        KILN_TRY(add_user_file(l, l->link->files[i]));
    if (l->link->kind == KILN_SHARED_LIBRARY)
        KILN_TRY(add_shared_library_arguments(l));
    else
        add_object_arguments(l);
    KILN_TRY(run_command(l));
    return deliver(l, linked, output);
}

KilnResult kiln_link(const KilnLink *link, FILE *output, KilnDiagnostics *diagnostics)
{
    if (link->weights->bytes > MAX_WEIGHT_BYTES)
        return kiln_fail(diagnostics, NULL,
                         "a library holds at most %d bytes of constants, but this needs %" PRId64
                         "; pass the largest as arguments",
                         MAX_WEIGHT_BYTES, link->weights->bytes);
    Linker l = {
        .link = link, .embedded = link->target->is_x86 ? &kiln_x86_64 : &kiln_aarch64, .diagnostics = diagnostics};
    KILN_TRY(kiln_make_temporary_folder(&l.folder, diagnostics));
    KilnResult result = link_in_folder(&l, output);
    kiln_remove_temporary_folder(&l.folder);
    kiln_arena_release(&l.arena);
    return result;
}
