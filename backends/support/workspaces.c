#include "backends/support/workspaces.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/abi.h"

enum {
    SHELF_COUNT = 256, /* Calls beyond so many at once allocate and free. */
    HUGE_PAGE = 2 << 20,
};

typedef struct KilnShelf {
    _Alignas(64) atomic_bool lent;
    char *memory;
    size_t bytes;
} KilnShelf;

static KilnShelf shelves[SHELF_COUNT];

static bool claim(KilnShelf *shelf)
{
    return !atomic_load_explicit(&shelf->lent, memory_order_relaxed) &&
           !atomic_exchange_explicit(&shelf->lent, true, memory_order_acquire);
}

static void release(KilnShelf *shelf)
{
    atomic_store_explicit(&shelf->lent, false, memory_order_release);
}

/* Huge pages spare a large workspace most of its page faults and TLB misses. */
static char *allocate(size_t bytes)
{
    bool is_large = bytes >= HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : KILN_WORKSPACE_ALIGNMENT, bytes) != 0)
        return NULL;
    if (is_large)
        madvise(memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

KilnLoan kiln_borrow_workspace(size_t bytes)
{
    for (KilnShelf *shelf = shelves; shelf < shelves + SHELF_COUNT; shelf++) {
        if (!claim(shelf))
            continue;
        if (shelf->bytes < bytes) {
            free(shelf->memory);
            shelf->memory = allocate(bytes);
            shelf->bytes = shelf->memory ? bytes : 0;
        }
        return (KilnLoan){shelf->memory, shelf};
    }
    return (KilnLoan){allocate(bytes), NULL};
}

void kiln_return_workspace(KilnLoan loan)
{
    if (loan.shelf)
        release(loan.shelf);
    else
        free(loan.memory);
}

/* At exit other threads may still be calling, so a lent workspace is left alone. */
__attribute__((destructor)) static void free_workspaces(void)
{
    for (KilnShelf *shelf = shelves; shelf < shelves + SHELF_COUNT; shelf++) {
        if (!claim(shelf))
            continue;
        free(shelf->memory);
        shelf->memory = NULL;
        shelf->bytes = 0;
        release(shelf);
    }
}
