#include "compiler/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_log(const char *path, KilnOutcome *outcome)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    size_t size = fread(outcome->log, 1, sizeof outcome->log - 1, file);
    outcome->log[size > 0 && outcome->log[size - 1] == '\n' ? size - 1 : size] = '\0';
    fclose(file);
}

KilnOutcome kiln_spawn(const char *const *arguments, const KilnTemporaryFolder *folder)
{
    char log[sizeof folder->path + sizeof "/log"];
    snprintf(log, sizeof log, "%s/log", folder->path);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    KilnOutcome outcome = {.start_error =
                               posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ)};
    posix_spawn_file_actions_destroy(&actions);
    /* Where the process ignores SIGCHLD the status is lost, and a failure shows as a missing output. */
    int status = 0;
    while (!outcome.start_error && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    outcome.failed = outcome.start_error || status;
    read_log(log, &outcome);
    return outcome;
}
