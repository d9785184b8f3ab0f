#include "tools/kiln/calling/inputs.h"

#include <string.h>

#include "runtime/loader.h"
#include "tools/kiln/describe.h"
#include "tools/kiln/paths.h"

typedef struct Binder {
    const KilnFunctionInfo *function;
    Inputs *inputs;
    KILN_LIST(Input) unnamed;
    KilnArena *arena;
    KilnDiagnostics *diagnostics;
} Binder;

/* numpy.savez calls its unnamed arrays arr_0, arr_1, ... */
static int find_argument(const Binder *binder, const char *name)
{
    static const char prefix[] = "arr_";
    int index = kiln_find_argument(binder->function, name);
    if (index < 0 && strncmp(name, prefix, strlen(prefix)) == 0)
        return kiln_find_argument(binder->function, kiln_format(binder->arena, "arg%s", name + strlen(prefix)));
    return index;
}

static KilnResult list_arguments(const Binder *binder)
{
    const KilnFunctionInfo *function = binder->function;
    for (int i = 0; i < function->argument_count; i++)
        kiln_note(binder->diagnostics, NULL, "%s takes %s", function->name,
                  describe_tensor(binder->arena, function->arguments[i]));
    return KILN_FAILED;
}

static KilnResult bind(Binder *binder, const char *name, Input input)
{
    int index = find_argument(binder, name);
    if (index < 0) {
        kiln_fail(binder->diagnostics, NULL, "%s: %s has no argument called '%s'", input.path, binder->function->name,
                  name);
        return list_arguments(binder);
    }
    Input *bound = &binder->inputs->of_argument[index];
    if (bound->array)
        return kiln_fail(binder->diagnostics, NULL, "%s is given twice, by %s and by %s",
                         binder->function->arguments[index]->name, bound->path, input.path);
    *bound = input;
    return KILN_DONE;
}

static int find_result(const Binder *binder, const char *key)
{
    size_t length = strlen(key) - (has_suffix(key, SHAPES_SUFFIX) ? strlen(SHAPES_SUFFIX) : 0);
    return kiln_find_result(binder->function, kiln_format(binder->arena, "%.*s", (int)length, key));
}

/* The output of a stream can be its next input: carried results go to their arguments, and the rest is passed over. */
static KilnResult bind_key(Binder *binder, const char *key, Input input)
{
    const Pairs *carries = binder->inputs->carries;
    int result = carries && carries->count && find_argument(binder, key) < 0 ? find_result(binder, key) : -1;
    if (result < 0)
        return bind(binder, key, input);
    KILN_EACH(carry, *carries)
        if (kiln_find_result(binder->function, carry->left) == result)
            return bind(binder, carry->right, input);
    return KILN_DONE;
}

static KilnResult open_input(Binder *binder, const char *word)
{
    const char *path = file_of_input(word), *equals = path == word ? NULL : path - 1;
    KilnArrayFile file;
    KilnArrayError error;
    if (!kiln_open_arrays(input_path(path), &file, &error))
        return kiln_fail(binder->diagnostics, NULL, "%s: %s", path, error.text);
    KILN_PUSH(binder->arena, &binder->inputs->files, file);

    if (equals) {
        if (file.count != 1)
            return kiln_fail(binder->diagnostics, NULL, "%s: expected one array, found %zu", word, file.count);
        return bind(binder, kiln_format(binder->arena, "%.*s", (int)(equals - word), word), (Input){file.arrays, path});
    }
    if (!file.is_archive) {
        KILN_PUSH(binder->arena, &binder->unnamed, (Input){file.arrays, path});
        return KILN_DONE;
    }
    for (size_t i = 0; i < file.count; i++)
        KILN_TRY(bind_key(binder, file.arrays[i].name, (Input){&file.arrays[i], path}));
    return KILN_DONE;
}

static bool is_taken(const Binder *binder, int argument)
{
    const Pairs *feeds = binder->inputs->feeds;
    for (int i = 0; feeds && i < feeds->count; i++)
        if (kiln_find_argument(binder->function, feeds->items[i].left) == argument)
            return true;
    return binder->inputs->of_argument[argument].array;
}

/* They take, in order, the arguments that no input names. */
static KilnResult bind_unnamed(Binder *binder)
{
    int next = 0, count = binder->function->argument_count;
    KILN_EACH(input, binder->unnamed) {
        while (next < count && is_taken(binder, next))
            next++;
        if (next == count)
            return kiln_fail(binder->diagnostics, NULL, "%s: one input too many, as %s takes %d argument%s",
                             input->path, binder->function->name, count, count == 1 ? "" : "s");
        binder->inputs->of_argument[next] = *input;
    }
    return KILN_DONE;
}

KilnResult open_inputs(const Words *words, const KilnFunctionInfo *function, Inputs *inputs, KilnArena *arena,
                       KilnDiagnostics *diagnostics)
{
    Binder binder = {.function = function, .inputs = inputs, .arena = arena, .diagnostics = diagnostics};
    inputs->of_argument = KILN_ARRAY(arena, Input, function->argument_count);
    KILN_EACH(word, *words)
        KILN_TRY(open_input(&binder, *word));
    return bind_unnamed(&binder);
}

void close_inputs(Inputs *inputs)
{
    KILN_EACH(file, inputs->files)
        kiln_close_arrays(file);
}

KilnResult convert_input(const Input *input, const KilnTensorInfo *argument, void *data, KilnArena *arena,
                         KilnDiagnostics *diagnostics)
{
    const char *name = describe_name(arena, argument), *stored = kiln_dtype_name(input->array->dtype);
    const char *wanted = kiln_data_type_name(argument->type);
    KilnArrayError error;
    if (!kiln_copy_array(input->array, argument->type, data, &error))
        return kiln_fail(diagnostics, NULL, "%s: cannot convert %s to %s for %s: %s", input->path, stored, wanted, name,
                         error.text);
    if (!kiln_array_has_type(input->array, argument->type))
        kiln_note(diagnostics, NULL, "%s: converted %s to %s for %s", input->path, stored, wanted, name);
    return KILN_DONE;
}
