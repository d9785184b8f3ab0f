#include "tests/gpu/harness.h"

#include "compiler/interpret.h"
#include "ir/text.h"

static const char ptx[] =
    ".version 7.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry add(.param .u64 to, .param .u64 from, .param .u64 constant, .param .u64 cell)\n{\n"
    ".reg .pred %has_cell; .reg .b32 %thread, %sum, %term; .reg .b64 %offset, %word;\n"
    "mov.u32 %thread, %tid.x; mul.wide.u32 %offset, %thread, 4;\n"
    "ld.param.u64 %word, [from]; add.s64 %word, %word, %offset; ld.global.u32 %sum, [%word];\n"
    "ld.param.u64 %word, [constant]; cvt.u32.u64 %term, %word; add.s32 %sum, %sum, %term;\n"
    "ld.param.u64 %word, [cell]; setp.ne.u64 %has_cell, %word, 0;\n"
    "@%has_cell ld.global.u32 %term, [%word]; @%has_cell add.s32 %sum, %sum, %term;\n"
    "ld.param.u64 %word, [to]; add.s64 %word, %word, %offset; st.global.u32 [%word], %sum;\n"
    "ret;\n}\n";
static const KilnCudaKernel kernel = {"add", "add at test.py:1", COUNT_OF_NUMBERS, 4, 7};
static const int32_t weights[] = {1000};
const KilnCudaCode code = {ptx, NULL, 80, 1, &kernel, weights, sizeof weights};

static Context *context;
static KilnModule *module;

int set_up_device(void **state)
{
    module = kiln_module_create();
    return cuInit(0) || cuCtxCreate_v2(&context, 0, 0) ? -1 : set_up(state);
}

int tear_down_device(void **state)
{
    cudasim_fail_call(NULL, 0);
    tear_down(state);
    kiln_module_destroy(module);
    return cuCtxDestroy_v2(context) ? -1 : 0;
}

void renew_context(void)
{
    assert_done(cuCtxDestroy_v2(context));
    assert_done(cuCtxCreate_v2(&context, 0, 0));
}

CudasimCounts counts_now(void)
{
    CudasimCounts counts;
    cudasim_counts(&counts);
    return counts;
}

void *on_device(const void *contents, size_t bytes)
{
    DeviceAddress address;
    assert_done(cuMemAlloc_v2(&address, bytes));
    if (contents) {
        assert_done(cuMemcpyHtoD_v2(address, contents, bytes));
        assert_done(cuCtxSynchronize());
    }
    return (void *)address;
}

Stream *new_stream(void)
{
    Stream *stream;
    assert_done(cuStreamCreate(&stream, STREAM_NON_BLOCKING));
    return stream;
}

KilnEntry *make_function(Fixture *f, Program program)
{
    static const char text[] = GRAPH("func @main(%x: i32[100]) {\n  %y = neg %x\n  return %y\n}\nentry @main");
    static const KilnSource source = {"signature.kir", text, sizeof text - 1};
    if (!module->entry)
        assert_int_equal(kiln_read_ir(&source, module, &(KilnDiagnostics){stderr, 0}), KILN_DONE);
    KilnEntry *entry = KILN_NEW(&f->arena, KilnEntry);
    *entry = *(const KilnEntry *)kiln_interpreted_function(module, NULL, NULL);
    entry->program = program;
    entry->shared_bytes = (KilnQuantity){WORKSPACE_BYTES, -1};
    entry->run_on_device = kiln_cuda_run;
    entry->info.device_ops = &kiln_cuda_device_ops;
    entry->cuda = &code;
    return entry;
}

void launch_add(KilnRun *run, void *to, const void *from, int64_t constant, const void *cell)
{
    if (((uintptr_t)to | (uintptr_t)from) % 16 != 0)
        run->failure = "generated code was given a misaligned array";
    kiln_cuda_launch(run, 0, 1, (int64_t[]){(int64_t)to, (int64_t)from, constant, (int64_t)cell});
}

const char *add_15(KilnRun *run)
{
    for (int step = 1; step <= 5; step++)
        launch_add(run, step == 5 ? run->buffers[1] : run->workspace, step == 1 ? run->buffers[0] : run->workspace,
                   step, NULL);
    return run->failure;
}

int32_t *host_numbers(Fixture *f, int32_t first)
{
    int32_t *numbers = KILN_ARRAY(&f->arena, int32_t, COUNT_OF_NUMBERS);
    for (int i = 0; i < COUNT_OF_NUMBERS; i++)
        numbers[i] = first + i;
    return numbers;
}

int32_t *device_numbers(Fixture *f, int32_t first)
{
    return on_device(host_numbers(f, first), NUMBERS_BYTES);
}

void expect_numbers(Fixture *f, const void *device, int32_t first)
{
    int32_t found[COUNT_OF_NUMBERS];
    assert_done(cuCtxSynchronize());
    assert_done(cuMemcpyDtoH_v2(found, (DeviceAddress)device, NUMBERS_BYTES));
    assert_memory_equal(found, host_numbers(f, first), NUMBERS_BYTES);
}

int call_typed(const KilnEntry *entry, const void *argument, void *result, const KilnCallOptions *options)
{
    KilnWord words[] = {{.pointer = (void *)argument}, {.pointer = result}, {.pointer = (void *)options}};
    return kiln_entry_typed_call(&entry->info, words);
}

int call_described(const KilnEntry *entry, const void *argument, void *result, KilnDevice device, int device_id,
                   const KilnCallOptions *options)
{
    KilnTensor tensor = {argument, (int64_t[]){COUNT_OF_NUMBERS}, NULL, 1, KILN_TYPE_I32, (int32_t)device, device_id};
    KilnResultSlot slot = {result, NUMBERS_BYTES, .device = (int32_t)device, .device_id = device_id};
    return kiln_invoke(&entry->info, &tensor, &slot, options);
}
