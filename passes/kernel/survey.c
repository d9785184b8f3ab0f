#include "passes/kernel/survey.h"

#include <math.h>

#include "passes/kernel/tuning.h"

void kiln_survey_scalar(KilnSurvey *survey, KilnScalar x)
{
    void **seen = x ? kiln_table_slot_of(&survey->seen, x) : NULL;
    if (!seen || *seen)
        return;
    *seen = (void *)x;
    for (int i = 0; i < x->operand_count; i++)
        kiln_survey_scalar(survey, x->operands[i]);
    KILN_PUSH(survey->seen.arena, &survey->scalars, x);
}

void kiln_survey_store(KilnSurvey *survey, const KilnStore *store)
{
    kiln_survey_scalar(survey, store->guard);
    for (int i = 0; i < store->target->operand_count; i++)
        kiln_survey_scalar(survey, store->target->operands[i]);
    kiln_survey_scalar(survey, store->value);
}

KilnSurvey kiln_survey(KilnArena *arena, const KilnLeaf *leaf)
{
    KilnSurvey survey = {.seen.arena = arena};
    KILN_EACH(store, leaf->stores)
        kiln_survey_store(&survey, store);
    return survey;
}

KilnSurvey kiln_survey_of(KilnArena *arena, KilnScalar x)
{
    KilnSurvey survey = {.seen.arena = arena};
    kiln_survey_scalar(&survey, x);
    return survey;
}

KilnScalar kiln_find_scalar(const KilnSurvey *survey, KilnScalarKind kind)
{
    KILN_EACH(x, survey->scalars)
        if ((*x)->kind == kind)
            return *x;
    return NULL;
}

bool kiln_has_folds(const KilnLeaf *leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    bool found = kiln_find_scalar(&survey, KILN_SCALAR_FOLD);
    kiln_arena_release(&arena);
    return found;
}

void kiln_visit_own_uses(const KilnStatement *statement, KilnUseVisitor visit, void *context)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, &statement->leaf);
    kiln_survey_scalar(&survey, statement->control);
    KILN_EACH(x, survey.scalars)
        if ((*x)->buffer)
            visit(context, (*x)->buffer, (*x)->kind == KILN_SCALAR_LOAD ? *x : NULL, false);
    kiln_arena_release(&arena);
    KILN_EACH(store, statement->leaf.stores)
        visit(context, store->target->buffer, store->target, true);
    KILN_EACH(buffer, statement->inputs)
        visit(context, *buffer, NULL, false);
    KILN_EACH(buffer, statement->outputs)
        visit(context, *buffer, NULL, true);
    KILN_EACH(swap, statement->swaps) {
        visit(context, swap->carry, NULL, true);
        visit(context, swap->next, NULL, true);
    }
}

void kiln_visit_uses(const KilnStatement *statement, KilnUseVisitor visit, void *context)
{
    kiln_visit_own_uses(statement, visit, context);
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            kiln_visit_uses(*inner, visit, context);
}

typedef struct Use {
    bool reads, writes;
} Use;

static void note_use(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    (void)place;
    KilnFootprint *footprint = context;
    void **slot = kiln_table_slot_of(&footprint->uses, kiln_memory_of(buffer));
    if (!*slot) {
        *slot = KILN_NEW(footprint->uses.arena, Use);
        KILN_PUSH(footprint->uses.arena, &footprint->buffers, kiln_memory_of(buffer));
    }
    Use *use = *slot;
    use->reads |= !writes;
    use->writes |= writes;
}

void kiln_extend_footprint(KilnFootprint *footprint, const KilnStatement *statement)
{
    kiln_visit_uses(statement, note_use, footprint);
}

static Use use_of(const KilnFootprint *footprint, KilnFlatBuffer *buffer)
{
    const Use *use = kiln_table_get(&footprint->uses, kiln_memory_of(buffer));
    return use ? *use : (Use){0};
}

bool kiln_reads(const KilnFootprint *footprint, KilnFlatBuffer *buffer)
{
    return use_of(footprint, buffer).reads;
}

bool kiln_writes(const KilnFootprint *footprint, KilnFlatBuffer *buffer)
{
    return use_of(footprint, buffer).writes;
}

bool kiln_conflict(const KilnFootprint *a, const KilnFootprint *b)
{
    if (a->buffers.count > b->buffers.count)
        return kiln_conflict(b, a);
    KILN_EACH(buffer, a->buffers) {
        Use other = use_of(b, *buffer);
        if (other.writes || (other.reads && kiln_writes(a, *buffer)))
            return true;
    }
    return false;
}

KilnExpr kiln_stride(KilnExpr index, KilnExpr variable)
{
    if (!(index->axes & variable->axes))
        return kiln_expr(index->pool, 0);
    KilnExpr rest, stride = kiln_expr_factor(index, kiln_expr_atom(variable), &rest);
    return stride->axes || rest->axes & variable->axes ? NULL : stride;
}

static double estimate_atom(const KilnAtom *atom)
{
    if (atom->kind == KILN_ATOM_SYMBOL)
        return fmin(fmax(KILN_TYPICAL_SIZE, (double)atom->range.low), (double)atom->range.high);
    if (atom->kind == KILN_ATOM_VARIABLE)
        return (double)atom->range.low;
    double a = kiln_estimate(atom->lhs), b = kiln_estimate(atom->rhs);
    if (atom->kind == KILN_ATOM_DIV || atom->kind == KILN_ATOM_MOD)
        return atom->kind == KILN_ATOM_DIV ? floor(a / fmax(b, 1)) : fmin(a, b / 2);
    return atom->kind == KILN_ATOM_MIN ? fmin(a, b) : fmax(a, b);
}

double kiln_estimate(KilnExpr size)
{
    double sum = (double)size->constant;
    for (int t = 0; t < size->term_count; t++) {
        double product = (double)size->terms[t].coefficient;
        for (int i = 0; i < size->terms[t].degree; i++)
            product *= estimate_atom(size->terms[t].atoms[i]);
        sum += product;
    }
    return sum;
}

int kiln_op_cost(KilnOp op)
{
    unsigned traits = kiln_ops[op].traits;
    return traits & KILN_ELEMENTARY ? KILN_ELEMENTARY_OP_COST : traits & KILN_COSTLY ? KILN_COSTLY_OP_COST : 1;
}

bool kiln_is_contraction(KilnScalar fold, const KilnAxes *axes)
{
    if (fold->kind != KILN_SCALAR_FOLD || fold->op == KILN_NO_OP || fold->flags & KILN_RUNNING)
        return false;
    KilnScalar input = fold->operands[1];
    if (input->kind != KILN_SCALAR_OP || input->operand_count != 2)
        return false;
    return (input->operands[0]->axes ^ input->operands[1]->axes) & axes->mask &&
           input->operands[0]->axes & input->operands[1]->axes & fold->over->mask;
}

bool kiln_has_contraction(const KilnSurvey *survey, const KilnAxes *axes)
{
    KILN_EACH(x, survey->scalars)
        if (kiln_is_contraction(*x, axes))
            return true;
    return false;
}

/* Work only guides decisions, so where it would overflow or sprawl it just counts as plenty. */
static KilnExpr scaled_work(KilnExpr work, KilnExpr repeats)
{
    enum { MAX_TERMS = 4 };
    const double plenty = 0x1p50;
    bool tame = kiln_estimate(work) * kiln_estimate(repeats) < plenty && work->term_count <= MAX_TERMS &&
                repeats->term_count <= MAX_TERMS && work->weight + repeats->weight <= KILN_MAX_INDEX_WEIGHT;
    return tame ? kiln_expr_mul(work, repeats) : kiln_expr(work->pool, (int64_t)plenty);
}

static KilnExpr summed_work(KilnExpr a, KilnExpr b)
{
    return scaled_work(kiln_expr_add(a, b), kiln_expr(a->pool, 1));
}

static int64_t cost_of(const KilnSurvey *survey, uint64_t axes)
{
    int64_t cost = 1;
    KILN_EACH(x, survey->scalars)
        if (((*x)->axes & axes || !axes) && (*x)->kind != KILN_SCALAR_CONSTANT)
            cost += (*x)->kind == KILN_SCALAR_OP ? kiln_op_cost((*x)->op) : 1;
    return cost;
}

bool kiln_reuses_both_factors(KilnScalar fold, const KilnAxes *axes)
{
    if (!kiln_is_contraction(fold, axes))
        return false;
    const KilnScalar *factors = fold->operands[1]->operands;
    return ~factors[0]->axes & axes->mask && ~factors[1]->axes & axes->mask;
}

static KilnExpr leaf_work(KilnProgram *program, const KilnLeaf *leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    KilnExpr work = kiln_expr(program->exprs, cost_of(&survey, 0) + leaf->stores.count);
    KILN_EACH(x, survey.scalars) {
        if ((*x)->kind != KILN_SCALAR_FOLD || (*x)->flags & KILN_RUNNING)
            continue;
        KilnSurvey step = kiln_survey_of(&arena, *x);
        int64_t cost = kiln_reuses_both_factors(*x, leaf->axes) ? 1 : cost_of(&step, (*x)->over->mask);
        work = summed_work(work, scaled_work(kiln_expr(program->exprs, cost), (*x)->over->points));
    }
    kiln_arena_release(&arena);
    return scaled_work(work, leaf->axes->points);
}

KilnExpr kiln_repeats(const KilnStatement *statement, KilnExprPool *pool)
{
    if (statement->kind == KILN_LOOP && kiln_extent(statement->counter))
        return kiln_extent(statement->counter);
    return kiln_expr(pool, statement->kind == KILN_LOOP || statement->kind == KILN_WHILE ? KILN_TYPICAL_SIZE : 1);
}

KilnExpr kiln_work(KilnProgram *program, const KilnStatement *statement)
{
    if (statement->kind == KILN_LEAF)
        return leaf_work(program, &statement->leaf);
    KilnExpr work = kiln_expr(program->exprs, 1);
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            work = summed_work(work, kiln_work(program, *inner));
    if (work->has_variables)
        work = kiln_expr(program->exprs, (int64_t)kiln_estimate(work));
    return scaled_work(work, kiln_repeats(statement, program->exprs));
}
