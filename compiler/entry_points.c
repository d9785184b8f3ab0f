#include "compiler/entry_points.h"

#include <string.h>

bool kiln_names_argument(const char *wanted, const char *function, int index, const char *source_name)
{
    size_t length = strlen(function);
    const char *own = strncmp(wanted, function, length) == 0 && wanted[length] == ':' ? wanted + length + 1 : wanted;
    char position[16];
    snprintf(position, sizeof position, "arg%d", index);
    return strcmp(own, position) == 0 ||
           (source_name && (strcmp(own, source_name) == 0 || strcmp(wanted, source_name) == 0));
}

int kiln_argument_named(const KilnEntryPoint *function, const char *wanted)
{
    const KilnSignature *signature = &function->module->signature;
    for (int i = 0; i < signature->arguments.count; i++)
        if (kiln_names_argument(wanted, kiln_entry_name(function), i, signature->arguments.items[i].name))
            return i;
    return KILN_NONE;
}
