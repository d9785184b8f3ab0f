#include "tools/kiln/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/stream/stream.h"
#include "tools/kiln/command.h"

enum { MAX_THREADS = 1024, MAX_PREFETCH = 1024, MAX_BENCH_SECONDS = 3600 };

typedef struct Option Option;

typedef struct Parser {
    Options *options;
    KilnArena *arena;
    KilnDiagnostics *diagnostics;
    const Option *option; /* The one being read. */
} Parser;

struct Option {
    unsigned groups;
    const char *name, *short_name;
    const char *value; /* What help calls its value; NULL for a switch. */
    KilnResult (*read)(Parser *parser, const char *value);
    size_t field; /* For the readers that serve several options. */
    bool repeats;
    bool takes_several; /* All the words up to the next option. */
    const char *help;
};

bool has_suffix(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

static void *field(const Parser *parser)
{
    return (char *)parser->options + parser->option->field;
}

static KilnResult expected(const Parser *parser, const char *wanted, const char *value)
{
    return kiln_fail(parser->diagnostics, NULL, "%s expects %s, found '%s'", parser->option->name, wanted, value);
}

static const char *prefix(const Parser *parser, const char *text, const char *end)
{
    return kiln_format(parser->arena, "%.*s", (int)(end - text), text);
}

/* Returns what follows the digits, or NULL. */
static const char *read_digits(const char *text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

static KilnResult read_switch(Parser *parser, const char *value)
{
    (void)value;
    *(bool *)field(parser) = true;
    return KILN_DONE;
}

static KilnResult read_text(Parser *parser, const char *value)
{
    *(const char **)field(parser) = value;
    return *value ? KILN_DONE : expected(parser, parser->option->value, value);
}

static KilnResult read_word(Parser *parser, const char *value)
{
    KILN_PUSH(parser->arena, (Words *)field(parser), value);
    return *value ? KILN_DONE : expected(parser, parser->option->value, value);
}

static KilnResult read_list(Parser *parser, const char *value)
{
    while (*value) {
        const char *end = strchrnul(value, ',');
        KILN_TRY(read_word(parser, prefix(parser, value, end)));
        value = *end ? end + 1 : end;
    }
    return KILN_DONE;
}

static KilnResult read_passes(Parser *parser, const char *value)
{
    parser->options->has_passes = true;
    return read_list(parser, value);
}

static KilnResult read_emit(Parser *parser, const char *value)
{
    static const char *const kinds[] = {[KILN_EMIT_IR] = "ir",    [KILN_EMIT_MLIR] = "mlir", [KILN_EMIT_LLVM] = "llvm",
                                        [KILN_EMIT_ASM] = "asm",  [KILN_EMIT_PTX] = "ptx",   [KILN_EMIT_DOT] = "dot",
                                        [KILN_EMIT_HTML] = "html"};
    for (int kind = 0; kind < KILN_COUNT_OF(kinds); kind++) {
        if (kinds[kind] && strcmp(kinds[kind], value) == 0) {
            parser->options->emit = (KilnEmit)kind;
            return KILN_DONE;
        }
    }
    return expected(parser, "ir, mlir, llvm, asm, ptx, dot or html", value);
}

static KilnResult read_target(Parser *parser, const char *value)
{
    bool is_cuda = strcmp(value, "cuda") == 0;
    parser->options->device = is_cuda ? KILN_DEVICE_CUDA : KILN_DEVICE_CPU;
    return is_cuda || strcmp(value, "cpu") == 0 ? KILN_DONE : expected(parser, "cpu or cuda", value);
}

static KilnResult read_shape(Parser *parser, const char *value)
{
    static const char wanted[] = "an argument and its sizes, as in arg0=32x20x64";
    const char *at = strrchr(value, '=');
    if (!at || at == value)
        return expected(parser, wanted, value);
    int64_t *sizes = KILN_ARRAY(parser->arena, int64_t, strlen(at));
    KilnFixedShape shape = {.argument = prefix(parser, value, at), .shape = sizes};
    for (at += !at[1]; *at;) {
        at = read_digits(at + 1, &sizes[shape.rank++]);
        if (!at || (*at && *at != 'x'))
            return expected(parser, wanted, value);
    }
    KILN_PUSH(parser->arena, &parser->options->shapes, shape);
    return KILN_DONE;
}

static KilnResult read_custom_call(Parser *parser, const char *value)
{
    const char *end = strchrnul(value, '=');
    KilnCustomTarget target = {prefix(parser, value, end), *end ? end + 1 : value};
    if (!*target.target || !*target.symbol)
        return expected(parser, parser->option->value, value);
    KILN_PUSH(parser->arena, &parser->options->custom_targets, target);
    return KILN_DONE;
}

static KilnResult read_pair(Parser *parser, const char *value)
{
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return expected(parser, parser->option->value, value);
    KILN_PUSH(parser->arena, (Pairs *)field(parser), (Pair){prefix(parser, value, equals), equals + 1});
    return KILN_DONE;
}

static KilnResult read_number(Parser *parser, const char *value, int64_t least, int64_t most)
{
    int64_t *number = field(parser);
    const char *end = read_digits(value, number);
    if (end && !*end && *number >= least && *number <= most)
        return KILN_DONE;
    const char *limit = most < INT64_MAX ? kiln_format(parser->arena, "to %" PRId64, most) : "up";
    return expected(parser, kiln_format(parser->arena, "a number from %" PRId64 " %s", least, limit), value);
}

static KilnResult read_count(Parser *parser, const char *value)
{
    return read_number(parser, value, 1, INT64_MAX);
}

static KilnResult read_threads(Parser *parser, const char *value)
{
    return read_number(parser, value, 1, MAX_THREADS);
}

static KilnResult read_prefetch(Parser *parser, const char *value)
{
    KILN_TRY(read_number(parser, value, 0, MAX_PREFETCH));
    if (parser->options->prefetch == 0)
        parser->options->prefetch = KILN_NO_PREFETCH;
    return KILN_DONE;
}

static KilnResult read_seconds(Parser *parser, const char *value)
{
    char *end;
    double seconds = parser->options->seconds = strtod(value, &end);
    if (*end || !(seconds > 0 && seconds <= MAX_BENCH_SECONDS))
        return expected(parser, kiln_format(parser->arena, "a positive number up to %d", MAX_BENCH_SECONDS), value);
    return KILN_DONE;
}

#define FIELD(name) offsetof(Options, name)

/* clang-format off */
static const Option table[] = {
    {FOR_COMPILE, "--output", "-o", "OUTPUT", read_text, FIELD(output),
     .help = "the library to write, with NAME.h beside it"},
    {FOR_COMPILE, "--name", NULL, "NAME", read_text, FIELD(name),
     .help = "the prefix of its symbols (default: OUTPUT's stem without lib)"},
    {FOR_COMPILE, "--emit", NULL, "KIND", read_emit,
     .help = "write ir, mlir, llvm, asm, ptx, dot or html instead; -o - prints it"},
    {FOR_COMPILE, "--depfile", NULL, "FILE", read_text, FIELD(depfile),
     .help = "list the files that were read, for Make or Ninja"},
    {FOR_STREAM, "--data", NULL, "FILE...", read_word, FIELD(data_files), .repeats = true, .takes_several = true,
     .help = ".npy, .npz and TFRecord files (plain, gzip or zlib), in order"},
    {FOR_STREAM, "--batch", NULL, "N", read_count, FIELD(batch),
     .help = "the rows in a step"},
    {FOR_STREAM, "--feed", NULL, "ARG=COLUMN", read_pair, FIELD(feeds), .repeats = true, .takes_several = true,
     .help = "give an argument an .npy stem, an .npz key or a record's feature"},
    {FOR_STREAM, "--carry", NULL, "OUT=ARG", read_pair, FIELD(carries), .repeats = true, .takes_several = true,
     .help = "pass a result to the next step; -i gives the first value"},
    {FOR_CALLING, "--input", "-i", "INPUT", read_word, FIELD(inputs), .repeats = true,
     .help = "x.npy (the next argument), ARG=x.npy, or an .npz keyed by argument"},
    {FOR_RUN | FOR_STREAM, "--output", "-o", "FILE.npz", read_text, FIELD(output),
     .help = "save the results as out0, out1, ... instead of printing them"},
    {FOR_STREAM, "--epochs", NULL, "N", read_count, FIELD(epochs),
     .help = "the passes over the files (default: 1)"},
    {FOR_STREAM, "--prefetch", NULL, "N", read_prefetch, FIELD(prefetch),
     .help = "the batches to read ahead (default: 3); 0 uses no thread"},
    {FOR_STREAM, "--drop-remainder", NULL, NULL, read_switch, FIELD(drop_remainder),
     .help = "leave out a short last batch"},
    {FOR_RUN, "--interpret", NULL, NULL, read_switch, FIELD(interpret),
     .help = "use the slow reference evaluator instead of compiling"},
    {FOR_RUN, "--verify", NULL, NULL, read_switch, FIELD(verify),
     .help = "check the compiled results against the reference evaluator"},
    {FOR_BENCH, "--profile", NULL, NULL, read_switch, FIELD(profile),
     .help = "print a table of where the time goes"},
    {FOR_BENCH, "--seconds", NULL, "S", read_seconds,
     .help = "how long to measure (default: 1)"},
    {FOR_CALLING, "--threads", NULL, "N", read_threads, FIELD(thread_count),
     .help = "default: KILN_NUM_THREADS, or every core that kiln may use"},
    {FOR_CALLING, "--trace", NULL, "FILE.json", read_text, FIELD(trace),
     .help = "write a Chrome trace, which Perfetto opens"},
    {FOR_INSPECT, "--json", NULL, NULL, read_switch, FIELD(json),
     .help = "print the description as versioned JSON"},
    {FOR_OPT, "--output", "-o", "FILE", read_text, FIELD(output),
     .help = "write the IR there instead of printing it"},
    {FOR_OPT, "--passes", NULL, "A,B", read_passes, FIELD(passes), .repeats = true,
     .help = "run these passes in this order (default: the whole pipeline)"},
    {FOR_OPT, "--list-passes", NULL, NULL, read_switch, FIELD(list_passes),
     .help = "list the passes and exit"},
    {FOR_COMPILE | FOR_INSPECT, "--entry", NULL, "FUNCTION", read_word, FIELD(entries), .repeats = true,
     .help = "default: main, or an HLO module's ENTRY; repeat it for several"},
    {FOR_CALLING | FOR_OPT, "--entry", NULL, "FUNCTION", read_word, FIELD(entries),
     .help = "default: main, or an HLO module's ENTRY"},
    {FOR_READING, "--shape", NULL, "ARG=32x20x64", read_shape, .repeats = true,
     .help = "fix an argument's symbolic sizes; ARG may be FUNCTION:ARG"},
    {FOR_READING, "--custom-call", NULL, "TARGET[=SYMBOL]", read_custom_call, .repeats = true,
     .help = "let the graph call a C function of yours"},
    {FOR_LINKING, "--link", NULL, "FILE", read_word, FIELD(link_files), .repeats = true,
     .help = "an object or library that defines such functions"},
    {FOR_GENERATING, "--target", NULL, "cpu|cuda", read_target,
     .help = "the kind of device (default: cpu)"},
    {FOR_GENERATING, "--cpu", NULL, "NAME[,NAME]...", read_text, FIELD(cpu),
     .help = "processors, such as x86-64-v3 (default: this machine's)"},
    {FOR_GENERATING, "--triple", NULL, "TRIPLE", read_text, FIELD(triple),
     .help = "the system, such as aarch64-linux-gnu (default: this machine's)"},
    {FOR_GENERATING, "--gpu-arch", NULL, "ARCH", read_text, FIELD(gpu_arch),
     .help = "the oldest GPU to run on, such as sm_80"},
    {FOR_GENERATING, "--strided", NULL, "ARG", read_word, FIELD(strided_arguments), .repeats = true,
     .help = "read this argument where it lies, whatever its strides"},
    {FOR_GENERATING, "--dump-ir", NULL, "FOLDER", read_text, FIELD(dump_folder),
     .help = "write each stage and its time there"},
    {FOR_OPTIMISING, "--disable-pass", NULL, "NAME", read_list, FIELD(disabled_passes), .repeats = true,
     .help = "skip a pass; see kiln opt --list-passes"},
    {FOR_ANY, "--help", "-h", NULL, read_switch, FIELD(help), .repeats = true,
     .help = "print this help"},
};
/* clang-format on */
_Static_assert(KILN_COUNT_OF(table) <= 64, "Options.given has a bit for each row");

static uint64_t bit_of(const Option *option)
{
    return UINT64_C(1) << (option - table);
}

static bool takes(const Command *command, const Option *option)
{
    return option->groups & (command->option_groups | FOR_ANY);
}

/* `attached` receives the value of `--name=value` or `-nvalue`. */
static const Option *find_option(const Command *command, const char *word, const char **attached)
{
    for (const Option *option = table; option < table + KILN_COUNT_OF(table); option++) {
        const char *name = word[1] == '-' ? option->name : option->short_name;
        if (!name || !takes(command, option) || strncmp(word, name, strlen(name)) != 0)
            continue;
        const char *rest = word + strlen(name);
        *attached = *rest ? rest + (*rest == '=') : NULL;
        if (!*rest || *rest == '=' || name == option->short_name)
            return option;
    }
    return NULL;
}

static KilnResult read_option(Parser *parser, const char *value)
{
    const Option *option = parser->option;
    if (option->value && !value)
        return kiln_fail(parser->diagnostics, NULL, "%s expects %s after it", option->name, option->value);
    if (!option->value && value)
        return expected(parser, "no value", value);
    if (!option->repeats && parser->options->given & bit_of(option))
        return kiln_fail(parser->diagnostics, NULL, "%s is given twice", option->name);
    parser->options->given |= bit_of(option);
    return option->read(parser, value);
}

static KilnResult read_operand(Parser *parser, const char *word)
{
    Options *options = parser->options;
    if (!options->file) {
        options->file = word;
        parser->option = NULL;
        return KILN_DONE;
    }
    if (parser->option && parser->option->takes_several)
        return read_option(parser, word);
    bool is_input = has_suffix(word, ".npy") || has_suffix(word, ".npz");
    return kiln_fail(parser->diagnostics, NULL, "expected one file, found '%s' and '%s'%s", options->file, word,
                     is_input ? "; each input needs an -i before it" : "");
}

KilnResult parse_options(const Command *command, int count, char *const *words, Options *options, KilnArena *arena,
                         KilnDiagnostics *diagnostics)
{
    Parser parser = {.options = options, .arena = arena, .diagnostics = diagnostics};
    bool options_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *value = NULL;
        if (options_ended || word[0] != '-' || !word[1]) {
            KILN_TRY(read_operand(&parser, word));
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if ((parser.option = find_option(command, word, &value))) {
            if (parser.option->value && !value && i + 1 < count && strncmp(words[i + 1], "--", 2) != 0)
                value = words[++i];
            KILN_TRY(read_option(&parser, value));
        } else {
            return kiln_fail(diagnostics, NULL, "kiln %s has no option '%s'", command->name, word);
        }
    }
    options->entry = options->entries.count ? options->entries.items[0] : NULL;
    if (!options->file && !options->help && !options->list_passes)
        return kiln_fail(diagnostics, NULL, "expected a file: kiln %s %s", command->name, command->operands);
    return KILN_DONE;
}

void print_options(const Command *command)
{
    enum { HELP_COLUMN = 33 };
    for (const Option *option = table; option < table + KILN_COUNT_OF(table); option++) {
        if (!takes(command, option))
            continue;
        int column = option->short_name ? printf("  %s, ", option->short_name) : printf("  ");
        column += printf("%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", HELP_COLUMN - column, "", option->help);
    }
}

void note_unused_options(const Options *options, unsigned groups, const char *when, KilnDiagnostics *diagnostics)
{
    for (const Option *option = table; option < table + KILN_COUNT_OF(table); option++)
        if (option->groups & groups && options->given & bit_of(option))
            kiln_note(diagnostics, NULL, "%s has no effect %s", option->name, when);
}
