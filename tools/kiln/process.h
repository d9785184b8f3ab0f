/* Sees to it that the process ends with an exit status, never a signal, and leaves no temporary file. */
#ifndef KILN_TOOLS_PROCESS_H
#define KILN_TOOLS_PROCESS_H

/* Calls `body` on a stack that suits the deepest graph, whatever the shell's limit, and returns its status. */
int run_guarded(int (*body)(int count, char **words), int count, char **words);
/* Makes Ctrl-C and its like call `stop`, from a signal handler, so that the command can end in its own time. A further
 * one, a second or more later, ends it at once. NULL undoes this; once that returns, `stop` is not running. */
void defer_interrupts(void (*stop)(void *context), void *context);

#endif
