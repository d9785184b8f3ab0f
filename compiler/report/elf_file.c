#include "compiler/report/elf_file.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

static bool holds(const KilnElfFile *file, uint64_t offset, uint64_t size)
{
    return size <= file->size && offset <= file->size - size;
}

static bool open_member(KilnElfFile *file, const char *bytes, size_t size)
{
    if (size < sizeof file->header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    *file = (KilnElfFile){.bytes = bytes, .size = size};
    memcpy(&file->header, bytes, sizeof file->header);
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 && file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

bool kiln_open_elf(KilnElfFile *file, const char *bytes, size_t size)
{
    if (size < SARMAG || memcmp(bytes, ARMAG, SARMAG) != 0)
        return open_member(file, bytes, size);
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= size;) {
        struct ar_hdr member;
        memcpy(&member, bytes + at, sizeof member);
        at += sizeof member;
        member.ar_fmag[0] = '\0'; /* It follows the size, which has no end of its own. */
        size_t length = strtoul((const char *)&member + offsetof(struct ar_hdr, ar_size), NULL, 10);
        length = length < size - at ? length : size - at;
        if (open_member(file, bytes + at, length))
            return true;
        at += length + length % 2;
    }
    return false;
}

bool kiln_elf_is_whole(const KilnElfFile *file)
{
    return holds(file, file->header.e_shoff, file->header.e_shnum * sizeof(Elf64_Shdr));
}

Elf64_Shdr kiln_elf_section(const KilnElfFile *file, uint64_t index)
{
    Elf64_Shdr section = {0};
    if (index < file->header.e_shnum && kiln_elf_is_whole(file))
        memcpy(&section, file->bytes + file->header.e_shoff + index * sizeof section, sizeof section);
    return holds(file, section.sh_offset, section.sh_size) ? section : (Elf64_Shdr){0};
}

bool kiln_elf_entry(const KilnElfFile *file, const Elf64_Shdr *table, uint64_t index, void *entry, size_t size)
{
    if (index >= table->sh_size / size)
        return false;
    memcpy(entry, file->bytes + table->sh_offset + index * size, size);
    return true;
}

const char *kiln_elf_name(const KilnElfFile *file, const Elf64_Shdr *table, uint64_t offset)
{
    Elf64_Shdr names = kiln_elf_section(file, table->sh_link);
    const char *first = file->bytes + names.sh_offset;
    return offset < names.sh_size && memchr(first + offset, '\0', names.sh_size - offset) ? first + offset : "";
}

/* In a shared library both ends are addresses. In an object they count from their sections, which lie at address 0. */
KilnElfPointers kiln_elf_inner_pointers(KilnArena *arena, const KilnElfFile *file, uint64_t index)
{
    Elf64_Shdr section = kiln_elf_section(file, index);
    bool is_object = file->header.e_type == ET_REL;
    KilnElfPointers pointers = {0};
    for (int t = 0; t < file->header.e_shnum && section.sh_size >= sizeof(void *); t++) {
        Elf64_Shdr table = kiln_elf_section(file, t);
        if (table.sh_type != SHT_RELA || (is_object && table.sh_info != index))
            continue;
        Elf64_Shdr symbols = kiln_elf_section(file, table.sh_link);
        Elf64_Rela entry;
        for (uint64_t i = 0; kiln_elf_entry(file, &table, i, &entry, sizeof entry); i++) {
            Elf64_Sym symbol = {0};
            kiln_elf_entry(file, &symbols, ELF64_R_SYM(entry.r_info), &symbol, sizeof symbol);
            KilnElfPointer pointer = {entry.r_offset - section.sh_addr,
                                      symbol.st_value + (uint64_t)entry.r_addend - section.sh_addr};
            if ((!is_object || symbol.st_shndx == index) && pointer.place <= section.sh_size - sizeof(void *) &&
                pointer.target < section.sh_size)
                KILN_PUSH(arena, &pointers, pointer);
        }
    }
    return pointers;
}
