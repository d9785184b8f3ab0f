#include "compiler/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

KilnResult kiln_map_file(const char *path, KilnMapping *mapping, KilnDiagnostics *diagnostics)
{
    *mapping = (KilnMapping){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return kiln_fail(diagnostics, NULL, "cannot open %s: %s", path, strerror(errno));
    struct stat status;
    size_t size = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    void *bytes = size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) : NULL;
    int error = errno;
    close(file);
    if (bytes == MAP_FAILED)
        return kiln_fail(diagnostics, NULL, "cannot read %s: %s", path, strerror(error));
    *mapping = (KilnMapping){bytes, size};
    return KILN_DONE;
}

void kiln_unmap_file(KilnMapping mapping)
{
    if (mapping.bytes)
        munmap(mapping.bytes, mapping.size);
}
