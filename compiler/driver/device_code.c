#include "compiler/driver/device_code.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "backends/cuda/ptx.h"
#include "backends/llvm/exports.h"
#include "compiler/spawn.h"

static KilnResult read_machine_code(KilnCompilation *c, const char *path, KilnDeviceCode *code)
{
    struct stat status;
    FILE *file = fopen(path, "re");
    code->machine_bytes = file && fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    code->machine_code = kiln_alloc(&c->arena, code->machine_bytes, 1);
    bool whole = code->machine_bytes && fread(code->machine_code, code->machine_bytes, 1, file) == 1;
    int error = errno;
    if (file)
        fclose(file);
    return whole ? KILN_DONE : kiln_fail(c->diagnostics, NULL, "cannot read what ptxas wrote: %s", strerror(error));
}

static KilnResult assemble_in(KilnCompilation *c, const KilnTemporaryFolder *folder, const KilnCudaTarget *target,
                              KilnDeviceCode *code)
{
    const char *input = kiln_format(&c->arena, "%s/kernels.ptx", folder->path),
               *output = kiln_format(&c->arena, "%s/kernels.cubin", folder->path);
    KilnStagedFile file;
    KILN_TRY(kiln_stage_file(&file, input, false, c->diagnostics));
    fputs(code->ptx, file.stream);
    KILN_TRY(kiln_commit_file(&file, c->diagnostics));
    KilnOutcome outcome =
        kiln_spawn((const char *[]){target->ptxas, "--gpu-name", target->name, input, "-o", output, NULL}, folder);
    if (outcome.failed)
        return kiln_fail(c->diagnostics, NULL,
                         "%s failed for %s; --disable-pass " KILN_PTXAS_STAGE " leaves the PTX to the driver\n%s",
                         target->ptxas, target->name,
                         outcome.start_error ? strerror(outcome.start_error) : outcome.log);
    return read_machine_code(c, output, code);
}

KilnResult kiln_compile_device_code(KilnCompilation *c, KilnUnit *unit, const KilnCudaTarget *target,
                                    bool wants_machine_code)
{
    KilnDeviceCode *code = &unit->device_code;
    code->architecture = target->architecture;
    KilnResult result = kiln_generate_ptx(&c->arena, unit->device.code, target, kiln_audience_wants_lines(&c->audience),
                                          &code->ptx, c->diagnostics);
    mlirOperationRemoveFromParent(unit->device.code);
    mlirOperationDestroy(unit->device.code);
    KILN_TRY(result);
    KILN_TRY(kiln_show_work(&c->audience, "MLIR to PTX"));
    KILN_TRY(kiln_show_stage(&c->audience, (KilnStage){KILN_STAGE_PTX, "kernels", .program = unit->program,
                                                       .text = code->ptx, .text_size = strlen(code->ptx)}));
    if (!wants_machine_code || !target->ptxas || !unit->device.kernels.count)
        return KILN_DONE;
    KilnTemporaryFolder folder;
    KILN_TRY(kiln_make_temporary_folder(&folder, c->diagnostics));
    result = assemble_in(c, &folder, target, code);
    kiln_remove_temporary_folder(&folder);
    KILN_TRY(result);
    return kiln_show_work(&c->audience, KILN_PTXAS_STAGE);
}

static const KilnCudaKernel *describe_kernels(KilnImage *image, const KilnDeviceModule *device)
{
    KilnCudaKernel *kernels = kiln_image_alloc(image, (size_t)device->kernels.count, sizeof *kernels), *next = kernels;
    KILN_EACH(kernel, device->kernels) {
        *next =
            (KilnCudaKernel){.threads = kernel->threads, .word_count = kernel->word_count, .number = kernel->number};
        kiln_image_point(image, (void *)&next->symbol, kiln_image_text(image, kernel->symbol));
        kiln_image_point(image, (void *)&next->label, kiln_image_text(image, kernel->label));
        next++;
    }
    return kernels;
}

void kiln_describe_device_code(KilnCompilation *c, const KilnUnit *unit, KilnEntry *entry)
{
    KilnImage *image = &c->image;
    const KilnDeviceCode *code = &unit->device_code;
    KilnCudaCode *cuda = kiln_image_alloc(image, 1, sizeof *cuda);
    *cuda = (KilnCudaCode){.architecture = code->architecture,
                           .kernel_count = unit->device.kernels.count,
                           .weight_bytes = kiln_memory_plan(unit->program)->weights.count ? c->weights->bytes : 0};
    kiln_image_point(image, (void *)&cuda->ptx, kiln_image_text(image, code->ptx));
    if (code->machine_code)
        kiln_image_point(
            image, (void *)&cuda->machine_code,
            memcpy(kiln_image_alloc(image, code->machine_bytes, 1), code->machine_code, code->machine_bytes));
    kiln_image_point(image, (void *)&cuda->kernels, describe_kernels(image, &unit->device));
    kiln_image_name(image, (void *)&cuda->weights, KILN_WEIGHTS_SYMBOL);
    kiln_image_point(image, (void *)&entry->cuda, cuda);
    kiln_image_name(image, (void *)&entry->run_on_device, "kiln_cuda_run");
    kiln_image_name(image, (void *)&entry->info.device_ops, "kiln_cuda_device_ops");
}
