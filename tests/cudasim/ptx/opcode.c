/* An instruction is understood only if each of its modifiers has been taken by the time it ends. */
#include "ptx/decoder.h"

#include <string.h>

void refuse_instruction(Decoder *decoder)
{
    decoder->reader->token = decoder->start;
    refuse(decoder->reader, "unknown instruction '%s' in kernel %s", decoder->start->name->text, decoder->kernel->name);
}

void read_opcode(Decoder *decoder)
{
    decoder->start = decoder->reader->token;
    const char *text = expect_word(decoder->reader)->text;
    if (strlen(text) >= LONGEST_OPCODE)
        refuse_instruction(decoder);
    memcpy(decoder->opcode, text, strlen(text) + 1);
    char *dot = strchr(decoder->opcode, '.');
    for (int index = 0; index < MOST_MODIFIERS; index++) {
        decoder->modifiers[index] = dot ? dot + 1 : NULL;
        if (dot) {
            *dot = '\0';
            dot = strchr(dot + 1, '.');
        }
    }
    decoder->needs_comma = false;
}

void end_instruction(Decoder *decoder)
{
    for (int index = 0; index < MOST_MODIFIERS; index++)
        if (decoder->modifiers[index])
            refuse_instruction(decoder);
    expect(decoder->reader, ";");
}

int find_word(const char *words, const char *word)
{
    for (int index = 0; *words; index++) {
        const char *rest = word;
        while (*rest && *rest == *words)
            rest++, words++;
        if (!*rest && (!*words || *words == ' '))
            return index;
        while (*words && *words++ != ' ')
            continue;
    }
    return -1;
}

bool opcode_is(const Decoder *decoder, const char *words)
{
    return find_word(words, decoder->opcode) >= 0;
}

const void *find_row(const Decoder *decoder, const void *table, size_t count, size_t row_size)
{
    for (const char *row = table; count--; row += row_size)
        if (opcode_is(decoder, *(const char *const *)row))
            return row;
    return NULL;
}

static const char *take_modifier(Decoder *decoder, const char *words)
{
    for (int index = 0; index < MOST_MODIFIERS; index++) {
        const char *modifier = decoder->modifiers[index];
        if (modifier && find_word(words, modifier) >= 0) {
            decoder->modifiers[index] = NULL;
            return modifier;
        }
    }
    return NULL;
}

int choose(Decoder *decoder, const char *words)
{
    const char *modifier = take_modifier(decoder, words);
    return modifier ? find_word(words, modifier) : -1;
}

int require(Decoder *decoder, const char *words)
{
    int index = choose(decoder, words);
    if (index < 0)
        refuse_instruction(decoder);
    return index;
}

bool take(Decoder *decoder, const char *words)
{
    return take_modifier(decoder, words);
}

const Type *take_type(Decoder *decoder, const char *words)
{
    const char *modifier = take_modifier(decoder, words);
    if (!modifier)
        refuse_instruction(decoder);
    return find_type(modifier);
}

const Type *last_type(const Decoder *decoder)
{
    const char *dot = strrchr(decoder->start->name->text, '.');
    return dot ? find_type(dot + 1) : NULL;
}
