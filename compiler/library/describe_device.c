#include "compiler/library/describe_device.h"

#include <string.h>

#include "backends/llvm/exports.h"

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

void kiln_describe_device_code(KilnImage *image, const KilnDeviceModule *device, const KilnDeviceCode *code,
                               int64_t weight_bytes, KilnEntry *entry)
{
    KilnCudaCode *cuda = kiln_image_alloc(image, 1, sizeof *cuda);
    *cuda = (KilnCudaCode){
        .architecture = code->architecture, .kernel_count = device->kernels.count, .weight_bytes = weight_bytes};
    kiln_image_point(image, (void *)&cuda->ptx, kiln_image_text(image, code->ptx));
    if (code->machine_code)
        kiln_image_point(
            image, (void *)&cuda->machine_code,
            memcpy(kiln_image_alloc(image, code->machine_bytes, 1), code->machine_code, code->machine_bytes));
    kiln_image_point(image, (void *)&cuda->kernels, describe_kernels(image, device));
    kiln_image_name(image, (void *)&cuda->weights, KILN_WEIGHTS_SYMBOL);
    kiln_image_point(image, (void *)&entry->cuda, cuda);
    kiln_image_name(image, (void *)&entry->run_on_device, "kiln_cuda_run");
    kiln_image_name(image, (void *)&entry->info.device_ops, "kiln_cuda_device_ops");
}
