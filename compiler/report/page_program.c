#include "compiler/report/page_program.h"

#include "compiler/report/members.h"
#include "compiler/report/page_sources.h"
#include "compiler/report/summary.h"
#include "passes/kernel/survey.h"

static void json_members(KilnJson *json, KilnMembers members, KilnUserFiles *files)
{
    kiln_json_open(json, "ops", '[', KILN_ONE_LINE);
    KILN_EACH(member, members) {
        const KilnNode *node = *member;
        kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
        kiln_json_string(json, "op", kiln_ops[node->op].spelling);
        kiln_json_string(json, "type", node->result_count ? kiln_type_text(node->results[0]->type) : "");
        if (node->location)
            kiln_json_integer(json, "line", node->location->line);
        kiln_json_user_line(json, files, node->location);
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
}

static void json_kernels(KilnJson *json, KilnArena *arena, const KilnProgram *program)
{
    KilnKernelSummaries summaries = kiln_summarise_kernels(arena, program);
    KilnUserFiles files = {.by_path.arena = arena};
    kiln_json_open(json, "kernels", '[', KILN_SPREAD);
    KILN_EACH(summary, summaries) {
        const KilnKernel *kernel = program->kernels.items[summary->number - 1];
        kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
        kiln_json_kernel(json, summary);
        kiln_json_string(json, "how", kiln_threading_text(arena, summary));
        if (kernel->fused.leaf.copy_reason)
            kiln_json_string(json, "copy_reason", kernel->fused.leaf.copy_reason);
        json_members(json, kiln_list_members(arena, program, kernel), &files);
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
    kiln_json_user_files(json, "files", &files);
}

/* The numbers of the kernels that write a buffer, and negated, of those that read it. */
typedef KILN_LIST(int) Users;

typedef struct Timeline {
    KilnJson *json;
    KilnArena *arena;
    Users *users; /* By buffer id. */
    int kernel;
} Timeline;

static void note_user(void *context, KilnFlatBuffer *buffer, KilnScalar place, bool writes)
{
    (void)place;
    Timeline *timeline = context;
    int user = writes ? timeline->kernel : -timeline->kernel;
    Users *users = &timeline->users[buffer->id];
    if (user && (!users->count || users->items[users->count - 1] != user))
        KILN_PUSH(timeline->arena, users, user);
}

static void note_users(Timeline *timeline, const KilnStatement *statement)
{
    timeline->kernel = statement->kernel ? statement->kernel->number : 0;
    if (!statement->block_count)
        kiln_visit_uses(statement, note_user, timeline);
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            note_users(timeline, *inner);
}

/* For each statement, as the memory plan counts them, the kernel that works there or else 0. */
static void json_moments(Timeline *timeline, const KilnBlock *block)
{
    KILN_EACH(item, *block) {
        const KilnStatement *statement = *item;
        bool is_whole = !statement->block_count || statement->kind == KILN_LAUNCH;
        kiln_json_integer(timeline->json, NULL, is_whole && statement->kernel ? statement->kernel->number : 0);
        if (is_whole)
            note_users(timeline, statement);
        for (int i = 0; !is_whole && i < statement->block_count; i++)
            json_moments(timeline, &statement->blocks[i]);
    }
}

static void json_buffer(const Timeline *timeline, const KilnProgram *program, const KilnFlatBuffer *buffer)
{
    KilnJson *json = timeline->json;
    kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
    kiln_json_string(json, "name", kiln_buffer_name(program, buffer));
    kiln_json_string(json, "element", kiln_elements[buffer->element].spelling);
    kiln_json_bool(json, "per_thread", buffer->storage == KILN_IN_WORKER_MEMORY);
    kiln_json_string(json, "offset", kiln_expr_text(buffer->offset));
    kiln_json_string(json, "bytes", kiln_expr_text(kiln_buffer_bytes(buffer)));
    kiln_json_integer(json, "born", buffer->born);
    kiln_json_integer(json, "dies", buffer->dies);
    kiln_json_open(json, "users", '[', KILN_ONE_LINE);
    KILN_EACH(user, timeline->users[buffer->id])
        kiln_json_integer(json, NULL, *user);
    kiln_json_close(json, ']');
    kiln_json_close(json, '}');
}

static void json_memory(KilnJson *json, KilnArena *arena, const KilnProgram *program)
{
    Timeline timeline = {json, arena, .users = KILN_ARRAY(arena, Users, program->buffers.count)};
    kiln_json_string(json, "shared_bytes", kiln_expr_text(program->plan.workspace_bytes));
    kiln_json_string(json, "per_thread_bytes", kiln_expr_text(program->plan.worker_bytes));
    kiln_json_integer(json, "weight_bytes", program->plan.weight_bytes);
    kiln_json_open(json, "moments", '[', KILN_ONE_LINE);
    KILN_EACH(routine, program->routines)
        json_moments(&timeline, *routine);
    kiln_json_close(json, ']');
    kiln_json_open(json, "buffers", '[', KILN_SPREAD);
    KILN_EACH(item, program->buffers)
        if ((*item)->offset && ((*item)->storage == KILN_IN_WORKSPACE || (*item)->storage == KILN_IN_WORKER_MEMORY))
            json_buffer(&timeline, program, *item);
    kiln_json_close(json, ']');
}

static void json_sizes(KilnJson *json, const KilnSignature *signature)
{
    kiln_json_open(json, "sizes", '[', KILN_ONE_LINE);
    KILN_EACH(size, signature->sizes) {
        kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
        kiln_json_string(json, "name", kiln_expr_text(*size));
        kiln_json_integer(json, "low", (*size)->range.low);
        kiln_json_integer(json, "high", (*size)->range.high);
        kiln_json_integer(json, "typical", (int64_t)kiln_estimate(*size));
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
}

void kiln_json_program(KilnJson *json, const KilnProgram *program)
{
    KilnArena arena = {0};
    json_sizes(json, &program->module->signature);
    json_memory(json, &arena, program);
    json_kernels(json, &arena, program);
    kiln_arena_release(&arena);
}
