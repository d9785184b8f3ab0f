#include "compiler/report/page.h"

#include <stdlib.h>
#include <string.h>

#include "backends/llvm/embedded.h"
#include "compiler/report/page_program.h"
#include "compiler/report/page_text.h"
#include "passes/kernel/program.h"

extern const KilnEmbedded kiln_page_markup, kiln_page_style, kiln_page_script;

/* NULL for a stage that the page only gives the time of. */
static const char *const languages[KILN_STAGE_WORK + 1] = {
    [KILN_STAGE_GRAPH] = "graph", [KILN_STAGE_VIEWS] = "graph",      [KILN_STAGE_KERNELS] = "kernels",
    [KILN_STAGE_PLAN] = "plan",   [KILN_STAGE_PTX] = "ptx",          [KILN_STAGE_MLIR] = "mlir",
    [KILN_STAGE_LLVM] = "llvm",   [KILN_STAGE_ASSEMBLY] = "assembly"};

typedef struct Pass {
    const char *name, *language;
    double seconds;
    int text; /* The same as that of the pass before, if nothing changed. */
} Pass;

typedef struct Page {
    KilnArena *arena;
    FILE *stream;
    KilnDiagnostics *diagnostics;
    KILN_LIST(Pass) passes;
    KILN_LIST(KilnPageText) texts;
    const KilnSource *source; /* Its text is the first. */
    KilnStage plan;
} Page;

static KilnResult out_of_memory(const Page *page)
{
    return kiln_fail(page->diagnostics, NULL, "out of memory writing the page");
}

static KilnResult add_text(Page *page, const char *text, size_t size)
{
    KilnPageText packed = kiln_pack_text(page->arena, text, size);
    if (!packed.packed)
        return out_of_memory(page);
    if (!page->texts.count || strcmp(packed.packed, page->texts.items[page->texts.count - 1].packed) != 0)
        KILN_PUSH(page->arena, &page->texts, packed);
    return KILN_DONE;
}

static KilnResult add_text_of_stage(Page *page, const KilnStage *stage)
{
    size_t size;
    char *text = kiln_stage_text(stage, &size);
    KilnResult result = text ? add_text(page, text, size) : out_of_memory(page);
    free(text);
    return result;
}

static const KilnSource *source_of(const KilnModule *module)
{
    static const KilnSource none = {"", "", 0};
    KILN_EACH(function, module->functions)
        KILN_FOR_EACH_NODE(node, (*function)->body)
            if (node->location && node->location->source)
                return node->location->source;
    return &none;
}

static KilnResult observe(void *context, const KilnStage *stage)
{
    Page *page = context;
    if (!page->source) {
        page->source = source_of(stage->module);
        KILN_TRY(add_text(page, page->source->text, page->source->size));
    }
    if (stage->kind == KILN_STAGE_PLAN)
        page->plan = *stage;
    if (languages[stage->kind] && (stage->changed || stage->kind > KILN_STAGE_VIEWS || !page->passes.count))
        KILN_TRY(add_text_of_stage(page, stage));
    Pass pass = {kiln_format(page->arena, "%s", stage->name), languages[stage->kind], stage->seconds,
                 page->texts.count - 1};
    KILN_PUSH(page->arena, &page->passes, pass);
    return KILN_DONE;
}

/* The times stand apart, on the one line that differs between two pages of the same graph. */
static void json_passes(KilnJson *json, const Page *page)
{
    kiln_json_open(json, "passes", '[', KILN_SPREAD);
    KILN_EACH(pass, page->passes) {
        const KilnPassInfo *info = kiln_find_pass(pass->name);
        kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
        kiln_json_string(json, "name", pass->name);
        if (info)
            kiln_json_string(json, "summary", info->summary);
        if (pass->language) {
            kiln_json_string(json, "language", pass->language);
            kiln_json_integer(json, "text", pass->text);
            kiln_json_integer(json, "lines", page->texts.items[pass->text].line_count);
        }
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
    kiln_json_open(json, "nanoseconds", '[', KILN_ONE_LINE);
    KILN_EACH(pass, page->passes)
        kiln_json_integer(json, NULL, (int64_t)(pass->seconds * 1e9));
    kiln_json_close(json, ']');
}

static const char *target_of(const KilnStage *plan)
{
    if (plan->program->for_gpu)
        return "cuda";
    return strcmp(plan->target->cpu, "generic") == 0 ? plan->target->triple : plan->target->cpu;
}

static void json_page(KilnJson *json, const Page *page)
{
    kiln_json_open(json, NULL, '{', KILN_SPREAD);
    kiln_json_string(json, "compiler", "kiln " KILN_VERSION);
    kiln_json_string(json, "source", page->source->path);
    kiln_json_string(json, "function", page->plan.function);
    kiln_json_string(json, "target", target_of(&page->plan));
    json_passes(json, page);
    kiln_json_program(json, page->plan.program);
    kiln_json_close(json, '}');
}

/* Without a `<`, no name can end the element or begin a comment. */
static KilnResult write_data(const Page *page)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        json_page(&(KilnJson){.stream = stream}, page);
    KilnResult result = stream && fclose(stream) == 0 ? KILN_DONE : out_of_memory(page);
    fputs("<script type=\"application/json\" id=\"data\">", page->stream);
    for (const char *at = text; result == KILN_DONE && *at; at++) {
        if (*at == '<')
            fputs("\\u003c", page->stream);
        else
            fputc(*at, page->stream);
    }
    fputs("</script>\n", page->stream);
    free(text);
    return result;
}

static KilnResult finish(void *context)
{
    const Page *page = context;
    const char *body = strstr(kiln_page_markup.begin, "</head>");
    fprintf(page->stream, "%.*s<style>\n%s</style>\n%s", (int)(body - kiln_page_markup.begin), kiln_page_markup.begin,
            kiln_page_style.begin, body);
    KILN_TRY(write_data(page));
    for (int i = 0; i < page->texts.count; i++)
        fprintf(page->stream, "<script type=\"text/plain\" id=\"text%d\">%s</script>\n", i,
                page->texts.items[i].packed);
    fprintf(page->stream, "<script type=\"module\">\n%s</script>\n</body>\n</html>\n", kiln_page_script.begin);
    return KILN_DONE;
}

KilnObserver kiln_page_observer(KilnArena *arena, FILE *stream, KilnDiagnostics *diagnostics)
{
    Page *page = KILN_NEW(arena, Page);
    *page = (Page){.arena = arena, .stream = stream, .diagnostics = diagnostics};
    return (KilnObserver){.observe = observe,
                          .finish = finish,
                          .context = page,
                          .sees = ~(1U << KILN_STAGE_OPTIMISED | 1U << KILN_STAGE_LIBRARY),
                          .needs = KILN_STAGE_ASSEMBLY,
                          .wants_lines = true};
}
