/* Tells dlclose from the end of the process. At the end, what a library would call to tidy up may have shut down
 * already, other threads may still be calling, and nothing needs giving back. */
#ifndef KILN_BACKENDS_SUPPORT_CLOSING_H
#define KILN_BACKENDS_SUPPORT_CLOSING_H

#include <stdbool.h>

/* Sets the library's one handler, which runs at dlclose but not at exit. False if memory is short. */
bool kiln_when_closed(void (*handler)(void));

#endif
