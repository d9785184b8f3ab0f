#include "compiler/driver/device_code.h"

#include <string.h>

#include "backends/cuda/ptx.h"
#include "compiler/mapping.h"
#include "compiler/spawn.h"

static KilnResult read_machine_code(KilnCompilation *c, const char *path, KilnDeviceCode *code)
{
    KilnMapping file;
    KILN_TRY(kiln_map_file(path, &file, c->diagnostics));
    if (!file.bytes)
        return kiln_fail(c->diagnostics, NULL, "ptxas wrote an empty file");
    code->machine_code = KILN_COPY(&c->arena, char, file.bytes, file.size);
    code->machine_bytes = file.size;
    kiln_unmap_file(file);
    return KILN_DONE;
}

static KilnResult assemble_in(KilnCompilation *c, const KilnTemporaryFolder *folder, const KilnCudaTarget *target,
                              KilnDeviceCode *code)
{
    const char *input = kiln_format(&c->arena, "%s/kernels.ptx", folder->path),
               *output = kiln_format(&c->arena, "%s/kernels.cubin", folder->path);
    KILN_TRY(kiln_write_file(input, code->ptx, strlen(code->ptx), c->diagnostics));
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
