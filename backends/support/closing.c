/* exit runs exit handlers and then destructors. dlclose runs them in the other order. */
#include "backends/support/closing.h"

#include <stdlib.h>

static void (*pending)(void);

static void cancel(void)
{
    pending = NULL;
}

bool kiln_when_closed(void (*handler)(void))
{
    if (atexit(cancel) != 0)
        return false;
    pending = handler;
    return true;
}

__attribute__((destructor)) static void run_handler(void)
{
    if (pending)
        pending();
}
