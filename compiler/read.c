/* Reads a file, decodes it, tells what kind of graph it holds, and hands it to that front end. */
#include "compiler/read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/hlo/parse.h"
#include "compiler/import/import.h"
#include "compiler/stablehlo/parse.h"
#include "compiler/syntax/encoding.h"
#include "ir/text.h"
#include "ir/verify.h"

enum { FIRST_READ_BYTES = 1 << 16 };

static KilnResult import_functions(const SyntaxProgram *program, KilnReadOptions options, KilnEntryPoints functions,
                                   KilnArena *scratch, KilnDiagnostics *diagnostics)
{
    bool *shapes_used = functions.count > 1 ? KILN_ARRAY(scratch, bool, options.shape_count) : NULL;
    KILN_EACH(function, functions) {
        options.entry = function->name;
        KILN_TRY(import_program(program, &options, shapes_used, scratch, function->module, diagnostics));
    }
    for (int i = 0; shapes_used && i < options.shape_count; i++)
        if (!shapes_used[i])
            return kiln_fail(diagnostics, &(KilnLocation){.source = program->source},
                             "--shape names '%s', but none of the %d functions has such an argument with open sizes",
                             options.shapes[i].argument, functions.count);
    return KILN_DONE;
}

static KilnResult read_source(const KilnSource *source, const KilnReadOptions *options, KilnEntryPoints functions,
                              KilnDiagnostics *diagnostics)
{
    KilnArena scratch = {0};
    Scanner s = scan_start(source, &scratch, &functions.items->module->arena, diagnostics);
    SyntaxProgram program = {.source = source, .functions_by_name.arena = &scratch};
    KilnResult status;
    if (scan_at_end(&s))
        status = kiln_fail(diagnostics, &(KilnLocation){.source = source}, "expected a graph, found an empty file");
    else if (scan_keyword(&s, "import") || scan_keyword(&s, "from") || scan_keyword(&s, "def") || scan_sees(&s, "#!") ||
             scan_sees(&s, "# ") || scan_sees(&s, "\"\"\""))
        status = kiln_fail(diagnostics, &(KilnLocation){source, s.cursor.line, 1, NULL},
                           "expected a graph, found what looks like a Python script; run it, and save the text that "
                           "jax.jit(f).lower(...).as_text() returns");
    else if (scan_sees(&s, "HloModule") || scan_sees(&s, "ENTRY"))
        status = hlo_parse(&s, &program);
    else
        status = stablehlo_parse(&s, &program);
    if (status == KILN_DONE)
        status = import_functions(&program, *options, functions, &scratch, diagnostics);
    kiln_arena_release(&scratch);
    return status;
}

/* `bytes` is the first module's, with room for a NUL after it. */
static KilnResult read_owned(const char *name, char *bytes, size_t size, const KilnReadOptions *options,
                             KilnEntryPoints functions, KilnDiagnostics *diagnostics)
{
    static const KilnReadOptions defaults;
    if (!options)
        options = &defaults;
    KilnModule *module = functions.items->module;
    KilnSource *source = KILN_NEW(&module->arena, KilnSource);
    source->path = kiln_format(&module->arena, "%s", name);
    KILN_TRY(syntax_decode(&module->arena, bytes, size, source, diagnostics));
    if (!kiln_is_ir_text(source))
        return read_source(source, options, functions, diagnostics);
    if (functions.items->name || options->shape_count)
        return kiln_fail(diagnostics, &(KilnLocation){.source = source},
                         "--entry and --shape apply to StableHLO and HLO; kiln's IR has both settled already");
    KILN_TRY(kiln_read_ir(source, module, diagnostics));
    return kiln_guard_sizes(module, diagnostics);
}

KilnResult kiln_read_graph(const char *name, const void *bytes, size_t size, const KilnReadOptions *options,
                           KilnModule *module, KilnDiagnostics *diagnostics)
{
    char *copy = kiln_try_alloc(&module->arena, size + 1, 1);
    if (!copy)
        return kiln_fail(diagnostics, NULL, "out of memory reading %s", name);
    if (size)
        memcpy(copy, bytes, size);
    KilnEntryPoint function = {options ? options->entry : NULL, module};
    return read_owned(name, copy, size, options, (KilnEntryPoints){&function, 1, 1}, diagnostics);
}

/* Sets errno and returns NULL on failure. A regular file is read in place, into a buffer of its size. */
static char *read_all(int descriptor, KilnArena *arena, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return NULL;
    size_t capacity = (size_t)status.st_size + FIRST_READ_BYTES;
    char *bytes = kiln_try_alloc(arena, capacity, 1);
    for (*size = 0; bytes;) {
        ssize_t count = read(descriptor, bytes + *size, capacity - *size);
        if (count == 0)
            return bytes;
        if (count < 0 && errno != EINTR)
            return NULL;
        *size += count > 0 ? (size_t)count : 0;
        if (*size == capacity) {
            char *larger = kiln_try_alloc(arena, capacity *= 2, 1);
            bytes = larger ? memcpy(larger, bytes, *size) : NULL;
        }
    }
    errno = ENOMEM;
    return NULL;
}

KilnResult kiln_read_functions(const char *path, const KilnReadOptions *options, KilnEntryPoints functions,
                               KilnDiagnostics *diagnostics)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    char *bytes = descriptor < 0 ? NULL : read_all(descriptor, &functions.items->module->arena, &size);
    int error = errno;
    if (descriptor >= 0 && !is_stdin)
        close(descriptor);
    if (!bytes)
        return kiln_fail(diagnostics, NULL, "cannot read %s: %s", path, strerror(error));
    return read_owned(is_stdin ? "<stdin>" : path, bytes, size, options, functions, diagnostics);
}

KilnResult kiln_read_graph_file(const char *path, const KilnReadOptions *options, KilnModule *module,
                                KilnDiagnostics *diagnostics)
{
    KilnEntryPoint function = {options ? options->entry : NULL, module};
    return kiln_read_functions(path, options, (KilnEntryPoints){&function, 1, 1}, diagnostics);
}
