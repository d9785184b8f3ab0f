/* The files that a command line names. */
#ifndef KILN_TOOLS_PATHS_H
#define KILN_TOOLS_PATHS_H

#include "tools/kiln/options.h"

/* "-" is standard input. */
const char *input_path(const char *word);
/* An INPUT without its `ARG=`. */
const char *file_of_input(const char *word);
/* Refuses to write over another of the command's files, and to read standard input for two purposes. */
KilnResult check_paths(const Options *options, KilnDiagnostics *diagnostics);
/* The same for the header that goes with a library, which may be NULL. */
KilnResult check_header_path(const Options *options, const char *header, KilnDiagnostics *diagnostics);

#endif
