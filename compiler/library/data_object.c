#include "compiler/library/data_object.h"

#include <elf.h>

#include "backends/llvm/exports.h"

enum { WEIGHTS = 1, DESCRIPTION, RELOCATIONS, SYMBOLS, NAMES, STACK_NOTE, SECTION_COUNT };
enum { DESCRIPTION_SYMBOL = 1, ALIGNMENT = KILN_WEIGHT_ALIGNMENT };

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
