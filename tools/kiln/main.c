/* The kiln command: finds the subcommand, and turns its outcome into an exit status. */
#include <errno.h>
#include <string.h>

#include "tools/kiln/command.h"
#include "tools/kiln/process.h"

static const Command *const commands[] = {&compile_command, &run_command,     &bench_command,
                                          &stream_command,  &inspect_command, &opt_command};

static void print_overview(FILE *stream)
{
    fputs("kiln compiles tensor graphs ahead of time into native libraries.\n\n"
          "usage: kiln COMMAND FILE [OPTION]...\n\n",
          stream);
    for (int i = 0; i < KILN_COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nA graph is StableHLO text, XLA HLO text or kiln's own IR; - is standard input.\n"
          "`kiln COMMAND --help` lists a command's options, and `kiln --version` gives the version.\n",
          stream);
}

static ExitStatus print_help(const Command *command)
{
    printf("usage: kiln %s %s [OPTION]...\n\n%s.\n%s\n", command->name, command->operands, command->summary,
           command->details);
    print_options(command);
    return EXIT_DONE;
}

static const Command *find_command(const char *name, KilnDiagnostics *diagnostics)
{
    for (int i = 0; i < KILN_COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    kiln_fail(diagnostics, NULL, "this version of kiln has no command '%s'\n", name);
    print_overview(stderr);
    return NULL;
}

static ExitStatus execute(const Command *command, int count, char **words, KilnArena *arena,
                          KilnDiagnostics *diagnostics)
{
    Options options = {0};
    if (parse_options(command, count, words, &options, arena, diagnostics) == KILN_DONE) {
        if (options.help)
            return print_help(command);
        if (!command->check || command->check(&options, diagnostics) == KILN_DONE)
            return command->run(&options, arena, diagnostics) == KILN_DONE ? EXIT_DONE : EXIT_FAILED;
    }
    fprintf(stderr, "Try `kiln %s --help`.\n", command->name);
    return EXIT_USAGE;
}

static ExitStatus dispatch(int count, char **words, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    if (count == 0) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("kiln " KILN_VERSION);
        return EXIT_DONE;
    }
    bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0;
    if (wants_help && count == 1) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    const Command *command = find_command(words[wants_help], diagnostics);
    if (!command)
        return EXIT_USAGE;
    return wants_help ? print_help(command) : execute(command, count - 1, words + 1, arena, diagnostics);
}

static int run_main(int count, char **words)
{
    KilnArena arena = {0};
    KilnDiagnostics diagnostics = {.stream = stderr};
    ExitStatus status = dispatch(count - 1, words + 1, &arena, &diagnostics);
    kiln_arena_release(&arena);
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != EXIT_DONE)
        return status;
    /* A reader that has seen enough, such as `head`, needs no message. */
    if (errno != EPIPE)
        kiln_fail(&diagnostics, NULL, "cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILED;
}

int main(int count, char **words)
{
    return run_guarded(run_main, count, words);
}
