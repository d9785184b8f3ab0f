/* A view of an ELF file that checks every offset, since the file may be damaged. */
#ifndef KILN_COMPILER_REPORT_ELF_FILE_H
#define KILN_COMPILER_REPORT_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>

#include "ir/arena.h"

typedef struct KilnElfFile {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
} KilnElfFile;

/* Where a relocation puts a pointer, and what that points to, as offsets into one section. */
typedef struct KilnElfPointer {
    uint64_t place, target;
} KilnElfPointer;

typedef KILN_LIST(KilnElfPointer) KilnElfPointers;

/* Takes a 64-bit little-endian file, or the first that an archive holds. False for anything else. */
bool kiln_open_elf(KilnElfFile *file, const char *bytes, size_t size);
bool kiln_elf_is_whole(const KilnElfFile *file);
/* An empty section where there is none, or where its bytes are not all in the file. */
Elf64_Shdr kiln_elf_section(const KilnElfFile *file, uint64_t index);
/* Copies out an entry of a section that is a table. False past its end. */
bool kiln_elf_entry(const KilnElfFile *file, const Elf64_Shdr *table, uint64_t index, void *entry, size_t size);
/* A string that a table's entry refers to, or "". */
const char *kiln_elf_name(const KilnElfFile *file, const Elf64_Shdr *table, uint64_t offset);
/* Those that lead from a section into the same section. */
KilnElfPointers kiln_elf_inner_pointers(KilnArena *arena, const KilnElfFile *file, uint64_t index);

#endif
