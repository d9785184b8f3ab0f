/* Checks JAX's LAPACK calls against the rows of lapack.def, and builds them. */
#include <ctype.h>
#include <string.h>

#include "compiler/expand/factor.h"
#include "compiler/expand/matrix.h"

typedef struct Signature {
    const char *operands, *results, *settings;
} Signature;

static const Signature signatures[KILN_LAPACK_FAMILY_COUNT] = {
#define KILN_LAPACK(real, complex, operands, results, settings) {operands, results, settings},
#include "backends/routines/lapack.def"
#undef KILN_LAPACK
};

/* Always expanded into loops, so it has no row there. */
static const Signature gtsv_signature = {"Tn Tn Tn Tnr", "Tn Tn Tn Tnr I", ""};

static const char target_prefix[] = "lapack_", target_suffix[] = "_ffi";

typedef struct Word {
    char mark, type;
    int rank;
    const char *axes;
} Word;

typedef struct Call {
    const KilnLapackCall *source;
    const char *name; /* As in `sgetrf`. */
    int name_length;
    KilnLapackFamily family; /* KILN_LAPACK_FAMILY_COUNT for gtsv. */
    KilnElement element;
    int64_t settings[KILN_LAPACK_MAX_SETTINGS];
    int setting_count, batch_rank, operand_count, result_count;
    Word operands[KILN_LAPACK_MAX_BUFFERS], results[KILN_LAPACK_MAX_BUFFERS];
    KilnExpr sizes['z' + 1]; /* By letter; NULL while free. */
    const KilnType *result_types[KILN_LAPACK_MAX_BUFFERS];
} Call;

static bool parse_target(const char *target, Call *call)
{
    size_t length = strlen(target), prefix = strlen(target_prefix), suffix = strlen(target_suffix);
    if (length <= prefix + suffix || strncmp(target, target_prefix, prefix) != 0 ||
        strcmp(target + length - suffix, target_suffix) != 0)
        return false;
    call->name = target + prefix;
    call->name_length = (int)(length - prefix - suffix);
    const char *precisions = "sdcz", *precision = strchr(precisions, call->name[0]);
    if (!precision)
        return false;
    call->element = (KilnElement[]){KILN_F32, KILN_F64, KILN_C64, KILN_C128}[precision - precisions];
    call->family = KILN_LAPACK_FAMILY_COUNT;
    return strcmp(call->name + 1, "gtsv_ffi") == 0 ||
           kiln_find_lapack_family(call->name, (size_t)call->name_length, &call->family);
}

bool kiln_is_lapack_target(const char *target)
{
    return parse_target(target, &(Call){0});
}

static int parse_words(const char *text, KilnElement element, Word *words)
{
    int count = 0;
    while (*text) {
        Word word = {0};
        while (!isupper((unsigned char)*text))
            word.mark = *text++;
        word.type = *text++;
        word.axes = text;
        word.rank = (int)strcspn(text, " ");
        text += word.rank + (text[word.rank] == ' ');
        if (word.mark != '?' || !kiln_is_complex(element))
            words[count++] = word;
    }
    return count;
}

static const KilnNamedInteger *find_setting(const KilnLapackCall *source, const char *name, size_t length)
{
    for (int i = 0; i < source->setting_count; i++)
        if (strlen(source->settings[i].name) == length && memcmp(source->settings[i].name, name, length) == 0)
            return &source->settings[i];
    return NULL;
}

static bool read_settings(KilnBuilder *b, Call *call, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, " "), name_length = strcspn(text, " :?");
        const KilnNamedInteger *setting = find_setting(call->source, text, name_length);
        if (!setting)
            return kiln_refuse_linalg(b, "%s needs the setting '%.*s'", call->source->target, (int)name_length, text);
        const char *letters = text + name_length + 1;
        int64_t value = text[name_length] == '?' ? letters[setting->value != 0] : setting->value;
        int letter_count = (int)(length - name_length) - 1;
        if (letter_count > 0 && (value != (char)value || !memchr(letters, (int)value, (size_t)letter_count)))
            return kiln_refuse_linalg(b, "%s: expected '%s' to be the code of one of the letters %.*s, found %lld",
                                      call->source->target, setting->name, letter_count, letters, (long long)value);
        call->settings[call->setting_count++] = value;
        text += length + (text[length] == ' ');
    }
    return true;
}

/* Gives the word's free letters the sizes that `found` has. */
static void bind_sizes(Call *call, Word word, const KilnType *found)
{
    for (int i = 0; i < word.rank && found->rank == call->batch_rank + word.rank; i++)
        if (!call->sizes[(int)word.axes[i]])
            call->sizes[(int)word.axes[i]] = found->shape[call->batch_rank + i];
}

static void derive_sizes(Call *call)
{
    bool is_open = call->settings[0] == 'N' && call->source->result_types; /* Vectors that are not computed. */
    KilnExpr *sizes = call->sizes, n = sizes['n'], m = sizes['m'] ? sizes['m'] : n;
    sizes['k'] = kiln_expr_min(m, n);
    sizes['e'] = kiln_expr_max(kiln_expr_plus(n, -1), kiln_expr(n->pool, 0));
    if (call->family == KILN_LAPACK_trsm || call->family == KILN_LAPACK_ormqr)
        sizes['q'] = call->settings[0] == 'L' ? m : n;
    if ((call->family == KILN_LAPACK_gesdd || call->family == KILN_LAPACK_gesvd) && !is_open) {
        sizes['u'] = call->settings[0] == 'A' ? m : sizes['k'];
        sizes['v'] = call->settings[0] == 'A' ? n : sizes['k'];
    }
}

static const KilnType *type_of(KilnBuilder *b, const Call *call, Word word)
{
    KilnExpr shape[KILN_MAX_RANK];
    for (int axis = 0; axis < call->batch_rank + word.rank; axis++)
        shape[axis] = axis < call->batch_rank ? call->source->operands[0]->type->shape[axis]
                                              : call->sizes[(int)word.axes[axis - call->batch_rank]];
    KilnElement element = word.type == 'I'   ? KILN_I32
                          : word.type == 'R' ? kiln_part_element(call->element)
                                             : call->element;
    return kiln_type(b->module, element, call->batch_rank + word.rank, shape);
}

static bool has_rank(KilnBuilder *b, const Call *call, Word word, const KilnType *found)
{
    if (found->rank == call->batch_rank + word.rank)
        return true;
    return kiln_refuse_linalg(b, "%s: expected a tensor of rank %d, found %s", call->source->target,
                              call->batch_rank + word.rank, kiln_type_text(found));
}

static bool check_operands(KilnBuilder *b, Call *call)
{
    const KilnLapackCall *source = call->source;
    /* Older releases of JAX pass trsm a scale, which is always 1 and which JAX itself ignores. */
    bool has_scale =
        call->family == KILN_LAPACK_trsm && source->operand_count == 3 && source->operands[2]->type->rank == 0;
    if (source->operand_count != call->operand_count + has_scale)
        return kiln_refuse_linalg(b, "%s: expected %d operands, found %d", source->target, call->operand_count,
                                  source->operand_count);
    call->batch_rank = (int)kiln_larger(source->operands[0]->type->rank - call->operands[0].rank, 0);
    for (int i = 0; i < call->operand_count; i++) {
        if (!has_rank(b, call, call->operands[i], source->operands[i]->type))
            return false;
        bind_sizes(call, call->operands[i], source->operands[i]->type);
    }
    derive_sizes(call);
    for (int i = 0; i < call->operand_count; i++) {
        const KilnType *wanted = type_of(b, call, call->operands[i]), *found = source->operands[i]->type;
        if (wanted != found)
            return kiln_refuse_linalg(b, "%s: expected operand %d to be %s, found %s", source->target, i,
                                      kiln_type_text(wanted), kiln_type_text(found));
    }
    return true;
}

/* A symbolic size of a result may be spelt differently in the source. */
static bool may_agree(const KilnType *wanted, const KilnType *found)
{
    for (int axis = 0; axis < wanted->rank; axis++)
        if (wanted->shape[axis] != found->shape[axis] && kiln_expr_is_constant(wanted->shape[axis]) &&
            kiln_expr_is_constant(found->shape[axis]))
            return false;
    return wanted->element == found->element;
}

static bool check_results(KilnBuilder *b, Call *call)
{
    const KilnLapackCall *source = call->source;
    int hidden = call->results[0].mark == '-';
    if (source->result_types && source->result_count != call->result_count - hidden)
        return kiln_refuse_linalg(b, "%s: expected %d results, found %d", source->target, call->result_count - hidden,
                                  source->result_count);
    for (int i = 0; i < call->result_count; i++) {
        Word word = call->results[i];
        const KilnType *found = source->result_types && i >= hidden ? source->result_types[i - hidden] : NULL;
        if (found && !has_rank(b, call, word, found))
            return false;
        if (found)
            bind_sizes(call, word, found);
        const KilnType *wanted = call->result_types[i] = type_of(b, call, word);
        if (word.mark == '*')
            wanted = kiln_with_element(b->module, wanted,
                                       kiln_part_element(call->element) == KILN_F32 ? KILN_C64 : KILN_C128);
        if (found && !may_agree(wanted, found))
            return kiln_refuse_linalg(b, "%s: expected result %d to be %s, found %s", source->target, i - hidden,
                                      kiln_type_text(wanted), kiln_type_text(found));
    }
    return true;
}

/* Column j is column j + by of x. */
static KilnValue *shift_columns(KilnBuilder *b, KilnValue *x, int64_t by)
{
    KilnExprPool *pool = &b->module->exprs;
    KilnPadAxis axes[KILN_MAX_RANK];
    for (int axis = 0; axis < x->type->rank; axis++) {
        int64_t shift = axis == x->type->rank - 1 ? by : 0;
        axes[axis] = (KilnPadAxis){kiln_expr(pool, -shift), kiln_expr(pool, shift), kiln_expr(pool, 0)};
    }
    return kiln_pad(b, x, kiln_float(b, x->type->element, 0), axes);
}

/* Two conjugate eigenvectors come as two real columns: the real part, then the imaginary part of the first, whose
 * eigenvalue has the positive imaginary part. */
static KilnValue *unpack_eigenvectors(KilnBuilder *b, KilnValue *packed, KilnValue *imaginary_values)
{
    if (!packed)
        return NULL;
    KilnValue *side = kiln_transpose_matrix(b, kiln_spread(b, imaginary_values, packed->type));
    KilnValue *zero = kiln_float_like(b, packed, 0);
    KilnValue *is_first = kiln_binary(b, KILN_OP_LT, zero, side), *is_second = kiln_binary(b, KILN_OP_LT, side, zero);
    KilnValue *re = kiln_select(b, is_second, shift_columns(b, packed, -1), packed);
    KilnValue *im = kiln_select(b, is_second, kiln_unary(b, KILN_OP_NEG, packed), zero);
    return kiln_binary(b, KILN_OP_COMPLEX, re, kiln_select(b, is_first, shift_columns(b, packed, 1), im));
}

static const KilnType *transposed_type(KilnBuilder *b, const KilnType *type)
{
    int last = type->rank - 1;
    return kiln_with_size(b->module, kiln_with_size(b->module, type, last, type->shape[last - 1]), last - 1,
                          type->shape[last]);
}

static void call_openblas(KilnBuilder *b, const Call *call, KilnValue **results)
{
    KilnValue *operands[KILN_LAPACK_MAX_BUFFERS];
    const KilnType *types[KILN_LAPACK_MAX_BUFFERS];
    for (int i = 0; i < call->operand_count; i++) {
        KilnValue *operand = call->source->operands[i];
        operands[i] = call->operands[i].rank == 2 ? kiln_transpose_matrix(b, operand) : operand;
    }
    for (int i = 0; i < call->result_count; i++)
        types[i] = call->results[i].rank == 2 ? transposed_type(b, call->result_types[i]) : call->result_types[i];
    KilnLibraryCall library = {
        .symbol = kiln_format(&b->module->arena, KILN_LAPACK_PREFIX "%.*s", call->name_length, call->name),
        .integer_count = call->setting_count,
        .integers = call->settings,
        .result_count = call->result_count,
        .result_types = types,
    };
    KilnNode *node = kiln_library(b, library, call->operand_count, operands);
    for (int i = 0; i < call->result_count; i++) {
        results[i] = call->results[i].rank == 2 ? kiln_transpose_matrix(b, kiln_result(node, i)) : kiln_result(node, i);
        if (call->results[i].mark == '*' && !kiln_is_complex(call->element))
            results[i] = unpack_eigenvectors(b, results[i], kiln_result(node, 2));
    }
}

KilnValue **kiln_expand_lapack(KilnBuilder *b, const KilnLapackCall *source)
{
    Call call = {.source = source};
    if (!parse_target(source->target, &call))
        return kiln_refuse_linalg(b, "'%s' is not a LAPACK call that kiln knows", source->target);
    for (int i = 0; i < source->operand_count; i++)
        if (!source->operands[i])
            return NULL;
    bool is_gtsv = call.family == KILN_LAPACK_FAMILY_COUNT;
    const Signature *signature = is_gtsv ? &gtsv_signature : &signatures[call.family];
    call.operand_count = parse_words(signature->operands, call.element, call.operands);
    call.result_count = parse_words(signature->results, call.element, call.results);
    if (!read_settings(b, &call, signature->settings) || !check_operands(b, &call) || !check_results(b, &call))
        return NULL;

    KilnValue **results = KILN_ARRAY(&b->module->arena, KilnValue *, call.result_count);
    if (is_gtsv)
        kiln_expand_tridiagonal_solve(b, source->operands, results);
    else if (!kiln_factor_without_lapack(b, call.family, source->operands, call.settings, results))
        call_openblas(b, &call, results);
    for (int i = 0; i < call.result_count; i++)
        if (!results[i])
            return NULL;
    return results + (call.results[0].mark == '-');
}
