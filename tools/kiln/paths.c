#include "tools/kiln/paths.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_dash(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

const char *input_path(const char *word)
{
    return is_dash(word) ? "/dev/stdin" : word;
}

const char *file_of_input(const char *word)
{
    /* A path may hold an `=` of its own. */
    const char *equals = access(word, F_OK) == 0 ? NULL : strchr(word, '=');
    return equals ? equals + 1 : word;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat x, y;
    if (stat(a, &x) != 0 || stat(b, &y) != 0)
        return strcmp(a, b) == 0 && !is_dash(a);
    return S_ISREG(x.st_mode) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static KilnResult check_apart(const char *option, const char *written, const char *other, KilnDiagnostics *diagnostics)
{
    if (written && other && is_same_file(written, other))
        return kiln_fail(diagnostics, NULL, "%s would overwrite %s", option, other);
    return KILN_DONE;
}

/* Nothing may replace what is linked or streamed. */
static KilnResult check_sources(const Options *options, const char *option, const char *written,
                                KilnDiagnostics *diagnostics)
{
    KILN_EACH(path, options->link_files)
        KILN_TRY(check_apart(option, written, *path, diagnostics));
    KILN_EACH(path, options->data_files)
        KILN_TRY(check_apart(option, written, *path, diagnostics));
    return KILN_DONE;
}

/* It may replace an input, as a new state does an old one, and a graph's IR may replace that graph. */
static KilnResult check_output(const Options *options, KilnDiagnostics *diagnostics)
{
    if (options->emit != KILN_EMIT_IR)
        KILN_TRY(check_apart("-o", options->output, options->file, diagnostics));
    return check_sources(options, "-o", options->output, diagnostics);
}

static KilnResult check_side_output(const Options *options, const char *option, const char *written,
                                    KilnDiagnostics *diagnostics)
{
    KILN_TRY(check_apart(option, written, options->file, diagnostics));
    KILN_TRY(check_apart(option, written, options->output, diagnostics));
    KILN_EACH(word, options->inputs)
        KILN_TRY(check_apart(option, written, file_of_input(*word), diagnostics));
    if (is_dash(written) && is_dash(options->output))
        return kiln_fail(diagnostics, NULL, "-o and %s cannot both go to standard output", option);
    return check_sources(options, option, written, diagnostics);
}

static KilnResult check_standard_input(const Options *options, KilnDiagnostics *diagnostics)
{
    /* Each input opens it afresh, so one redirected file can give several. */
    int readers = 0;
    KILN_EACH(word, options->inputs)
        readers |= is_dash(file_of_input(*word));
    KILN_EACH(path, options->data_files)
        readers += is_dash(*path);
    readers += is_dash(options->file);
    if (readers > 1)
        return kiln_fail(diagnostics, NULL, "standard input can be read only once, but - is given more often");
    return KILN_DONE;
}

KilnResult check_paths(const Options *options, KilnDiagnostics *diagnostics)
{
    KILN_TRY(check_output(options, diagnostics));
    KILN_TRY(check_side_output(options, "--depfile", options->depfile, diagnostics));
    KILN_TRY(check_side_output(options, "--trace", options->trace, diagnostics));
    return check_standard_input(options, diagnostics);
}

KilnResult check_header_path(const Options *options, const char *header, KilnDiagnostics *diagnostics)
{
    KILN_TRY(check_apart("--depfile", options->depfile, header, diagnostics));
    return check_side_output(options, "the header", header, diagnostics);
}
