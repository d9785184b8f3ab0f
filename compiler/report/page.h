/* One self-contained HTML page about a compilation. The files in page/ make it of the data that page.c writes. */
#ifndef KILN_COMPILER_REPORT_PAGE_H
#define KILN_COMPILER_REPORT_PAGE_H

#include "compiler/observer.h"

/* For one unit. It writes the page when the compilation ends. */
KilnObserver kiln_page_observer(KilnArena *arena, FILE *stream, KilnDiagnostics *diagnostics);

#endif
