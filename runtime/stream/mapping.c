#include "runtime/stream/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pages are given back in blocks of this size, since each time interrupts the process's other cores. */
enum { FORGOTTEN_BLOCK = 2 << 20 };
/* With one page, Linux maps the aligned block around it. Asking for each page as well takes about twice as long. */
enum { FAULTED_BLOCK = 64 << 10 };

static bool map_whole_file(KilnMapping *mapping)
{
    struct stat status;
    if (mapping->descriptor < 0 || fstat(mapping->descriptor, &status) != 0)
        return false;
    mapping->modified = status.st_mtim;
    if (status.st_size == 0)
        return true;
    void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, mapping->descriptor, 0);
    if (start == MAP_FAILED)
        return false;
    mapping->bytes = (KilnBytes){start, (size_t)status.st_size};
    return true;
}

KilnMapping *kiln_map_descriptor(int descriptor, KilnSide *side)
{
    KilnMapping *mapping = kiln_side_alloc(side, 1, sizeof *mapping);
    if (!mapping)
        return NULL;
    *mapping = (KilnMapping){.descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0), .holders = 1};
    if (map_whole_file(mapping))
        return mapping;
    kiln_side_fail_to(side, "map it");
    kiln_release_mapping(mapping);
    return NULL;
}

KilnMapping *kiln_map_path(const char *path, KilnSide *side)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        kiln_side_fail_to(side, "open it");
        return NULL;
    }
    KilnMapping *mapping = kiln_map_descriptor(descriptor, side);
    close(descriptor);
    return mapping;
}

KilnMapping *kiln_hold_mapping(KilnMapping *mapping)
{
    mapping->holders++;
    return mapping;
}

void kiln_release_mapping(KilnMapping *mapping)
{
    if (!mapping || --mapping->holders > 0)
        return;
    if (mapping->bytes.size)
        munmap((void *)mapping->bytes.data, mapping->bytes.size);
    if (mapping->descriptor >= 0)
        close(mapping->descriptor);
    free(mapping);
}

bool kiln_check_mapping(const KilnMapping *mapping, KilnSide *side)
{
    struct stat status;
    if (fstat(mapping->descriptor, &status) != 0)
        return kiln_side_fail_to(side, "read it");
    bool shrank = (size_t)status.st_size < mapping->bytes.size;
    if (shrank || status.st_mtim.tv_sec != mapping->modified.tv_sec ||
        status.st_mtim.tv_nsec != mapping->modified.tv_nsec)
        return kiln_side_fail(side, KILN_STREAM_BAD_DATA, "the file %s while it was being read",
                              shrank ? "shrank" : "changed");
    return true;
}

bool kiln_fetch_pages(const KilnMapping *mapping, KilnBytes part, KilnSide *side)
{
    size_t page = (size_t)getpagesize();
    for (size_t done = 0; done < part.size; done += FAULTED_BLOCK - (uintptr_t)(part.data + done) % FAULTED_BLOCK) {
        const unsigned char *at = part.data + done;
        /* Before Linux 5.14 this is refused, and pages come when they are touched. */
        if (madvise((void *)(at - (uintptr_t)at % page), page, MADV_POPULATE_READ) != 0 && errno == EFAULT)
            return kiln_check_mapping(mapping, side) &&
                   kiln_side_fail(side, KILN_STREAM_FILE_FAILED, "cannot read it: its device failed");
    }
    return true;
}

void kiln_forget_pages(const KilnMapping *mapping, KilnBytes part)
{
    size_t offset = (size_t)(part.data - mapping->bytes.data);
    size_t start = offset / FORGOTTEN_BLOCK * FORGOTTEN_BLOCK;
    size_t end = (offset + part.size) / FORGOTTEN_BLOCK * FORGOTTEN_BLOCK;
    if (end > start)
        madvise((void *)(mapping->bytes.data + start), end - start, MADV_DONTNEED);
}
