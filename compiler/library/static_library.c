#include "compiler/library/static_library.h"

#include <ar.h>
#include <arpa/inet.h>
#include <elf.h>
#include <string.h>

static bool stays_global(const Elf64_Sym *symbol, const char *names, KilnExports exports)
{
    KILN_EACH(export, exports)
        if (strcmp(names + symbol->st_name, export->name) == 0)
            return true;
    return ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_COMMON);
}

/* Local symbols must stand first. Returns the new number of each symbol. */
static uint32_t *localise_table(KilnArena *arena, char *object, Elf64_Shdr *table, const char *names,
                                KilnExports exports)
{
    Elf64_Sym *symbols = (void *)(object + table->sh_offset);
    size_t symbol_count = table->sh_size / sizeof *symbols;
    const Elf64_Sym *old = KILN_COPY(arena, Elf64_Sym, symbols, symbol_count);
    uint32_t *numbers = KILN_ARRAY(arena, uint32_t, symbol_count), next = 0;
    for (int global = 0; global <= 1; global++) {
        table->sh_info = next;
        for (size_t i = 0; i < symbol_count; i++) {
            if (stays_global(&old[i], names, exports) != global)
                continue;
            numbers[i] = next;
            symbols[next] = old[i];
            if (!global)
                symbols[next].st_info = ELF64_ST_INFO(STB_LOCAL, ELF64_ST_TYPE(old[i].st_info));
            next++;
        }
    }
    return numbers;
}

void kiln_localise_symbols(KilnArena *arena, void *object, KilnExports exports)
{
    char *bytes = object;
    const Elf64_Ehdr *header = object;
    Elf64_Shdr *sections = (void *)(bytes + header->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB)
        table++;
    const uint32_t *numbers = localise_table(arena, bytes, table, bytes + sections[table->sh_link].sh_offset, exports);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type != SHT_RELA)
            continue;
        Elf64_Rela *relocations = (void *)(bytes + section->sh_offset);
        for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++)
            relocations[i].r_info =
                ELF64_R_INFO(numbers[ELF64_R_SYM(relocations[i].r_info)], ELF64_R_TYPE(relocations[i].r_info));
    }
}

static void write_member_header(FILE *stream, const char *name, size_t size)
{
    fprintf(stream, "%-16s%-12d%-6d%-6d%-8o%-10zu" ARFMAG, name, 0, 0, 0, 0644, size);
}

static void write_big_endian(FILE *stream, size_t value)
{
    uint32_t word = htonl((uint32_t)value);
    fwrite(&word, sizeof word, 1, stream);
}

void kiln_write_archive_header(FILE *stream, const char *name, size_t size, KilnExports exports)
{
    size_t index_size = sizeof(uint32_t);
    KILN_EACH(export, exports)
        index_size += sizeof(uint32_t) + strlen(export->name) + 1;
    /* The member's name may be of any length, so it stands in the table of long names. */
    size_t padding = index_size % 2, names_padding = strlen(name) % 2;
    size_t names_size = strlen(name) + strlen(".o/\n") + names_padding;
    fputs(ARMAG, stream);
    write_member_header(stream, "/", index_size + padding);
    write_big_endian(stream, (size_t)exports.count);
    for (int i = 0; i < exports.count; i++)
        write_big_endian(stream, SARMAG + 2 * sizeof(struct ar_hdr) + index_size + padding + names_size);
    KILN_EACH(export, exports)
        fwrite(export->name, 1, strlen(export->name) + 1, stream);
    fwrite("", 1, padding, stream);
    write_member_header(stream, "//", names_size);
    fprintf(stream, "%s.o/\n%s", name, names_padding ? "\n" : "");
    write_member_header(stream, "/0", size);
}
