#include "backends/llvm/elf.h"

#include <ar.h>
#include <arpa/inet.h>
#include <elf.h>
#include <string.h>

enum { WEIGHTS = 1, DESCRIPTION, RELOCATIONS, SYMBOLS, NAMES, STACK_NOTE, SECTION_COUNT };
enum { DESCRIPTION_SYMBOL = 1, ALIGNMENT = 64 };

typedef struct Writer {
    FILE *stream;
    KilnArena *arena;
    uint64_t position;
    Elf64_Shdr sections[SECTION_COUNT];
    uint64_t end; /* Of the sections placed so far. */
    KILN_LIST(char) names;
    KILN_LIST(Elf64_Sym) symbols;
    KILN_LIST(Elf64_Rela) relocations;
} Writer;

static uint32_t add_name(Writer *w, const char *name)
{
    uint32_t offset = (uint32_t)w->names.count;
    do
        KILN_PUSH(w->arena, &w->names, *name);
    while (*name++);
    return offset;
}

static uint32_t add_symbol(Writer *w, const char *name, uint16_t section, uint64_t size)
{
    unsigned char info = ELF64_ST_INFO(STB_GLOBAL, section == SHN_UNDEF ? STT_NOTYPE : STT_OBJECT);
    KILN_PUSH(w->arena, &w->symbols, (Elf64_Sym){add_name(w, name), info, STV_HIDDEN, section, 0, size});
    return (uint32_t)w->symbols.count - 1;
}

static Elf64_Shdr *place_section(Writer *w, int index, uint32_t type, uint64_t flags, uint64_t size)
{
    Elf64_Shdr *section = &w->sections[index];
    section->sh_type = type;
    section->sh_flags = flags;
    section->sh_offset = w->end;
    section->sh_size = size;
    section->sh_addralign = flags & SHF_ALLOC ? ALIGNMENT : 8;
    w->end = (w->end + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return section;
}

static void place_sections(Writer *w, uint64_t weight_bytes, uint64_t description_bytes)
{
    static const char *const names[SECTION_COUNT] = {
        "", ".rodata.weights", ".data.rel.ro", ".rela.data.rel.ro", ".symtab", ".strtab", ".note.GNU-stack"};
    for (int i = 1; i < SECTION_COUNT; i++)
        w->sections[i].sh_name = add_name(w, names[i]);
    w->end = sizeof(Elf64_Ehdr) + sizeof w->sections;
    place_section(w, WEIGHTS, SHT_PROGBITS, SHF_ALLOC, weight_bytes);
    place_section(w, DESCRIPTION, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, description_bytes);
    Elf64_Shdr *section = place_section(w, RELOCATIONS, SHT_RELA, 0, w->relocations.count * sizeof(Elf64_Rela));
    section->sh_link = SYMBOLS;
    section->sh_info = DESCRIPTION;
    section->sh_entsize = sizeof(Elf64_Rela);
    section = place_section(w, SYMBOLS, SHT_SYMTAB, 0, w->symbols.count * sizeof(Elf64_Sym));
    section->sh_link = NAMES;
    section->sh_info = 1;
    section->sh_entsize = sizeof(Elf64_Sym);
    place_section(w, NAMES, SHT_STRTAB, 0, (uint64_t)w->names.count);
    place_section(w, STACK_NOTE, SHT_PROGBITS, 0, 0);
}

static void write_at(Writer *w, uint64_t offset, const void *bytes, uint64_t size)
{
    for (; w->position < offset; w->position++)
        fputc(0, w->stream);
    if (size > 0)
        fwrite(bytes, 1, size, w->stream);
    w->position += size;
}

static void write_section(Writer *w, int index, const void *bytes)
{
    write_at(w, w->sections[index].sh_offset, bytes, w->sections[index].sh_size);
}

void kiln_write_data_object(FILE *stream, KilnArena *arena, const KilnCpuTarget *target, const KilnWeights *weights,
                            const KilnFlatImage *description)
{
    Writer w = {.stream = stream, .arena = arena};
    KILN_PUSH(arena, &w.symbols, (Elf64_Sym){.st_name = add_name(&w, "")});
    add_symbol(&w, KILN_DESCRIPTION_SYMBOL, DESCRIPTION, description->size);
    add_symbol(&w, KILN_WEIGHTS_SYMBOL, WEIGHTS, (uint64_t)weights->bytes);
    KILN_EACH(pointer, description->pointers) {
        uint32_t symbol = pointer->symbol ? add_symbol(&w, pointer->symbol, SHN_UNDEF, 0) : DESCRIPTION_SYMBOL;
        uint64_t info = ELF64_R_INFO(symbol, target->is_x86 ? R_X86_64_64 : R_AARCH64_ABS64);
        KILN_PUSH(arena, &w.relocations, (Elf64_Rela){pointer->offset, info, (int64_t)pointer->addend});
    }
    place_sections(&w, (uint64_t)weights->bytes, description->size);

    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_REL,
                         .e_machine = target->is_x86 ? EM_X86_64 : EM_AARCH64,
                         .e_version = EV_CURRENT,
                         .e_shoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = SECTION_COUNT,
                         .e_shstrndx = NAMES};
    write_at(&w, 0, &header, sizeof header);
    write_at(&w, header.e_shoff, w.sections, sizeof w.sections);
    KILN_EACH(weight, weights->placed)
        write_at(&w, w.sections[WEIGHTS].sh_offset + (uint64_t)weight->offset, weight->data, (uint64_t)weight->bytes);
    write_section(&w, DESCRIPTION, description->bytes);
    write_section(&w, RELOCATIONS, w.relocations.items);
    write_section(&w, SYMBOLS, w.symbols.items);
    write_section(&w, NAMES, w.names.items);
    write_section(&w, STACK_NOTE, "");
}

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
