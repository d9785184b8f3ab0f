/* Gathers a strided tensor into dense memory without leaving the device. */
#include "backends/cuda/support/call.h"
#include "runtime/layout.h"

enum { THREADS = 256, KERNEL_AXES = 8, WIDEST_UNIT = 8 };

typedef struct Axis {
    int64_t size, stride; /* The stride is in bytes. */
} Axis;

/* The kernel's parameters. Each thread moves one unit of 1, 2, 4 or 8 bytes. */
typedef struct Packing {
    int64_t to, from, count, unit;
    Axis axes[KERNEL_AXES]; /* Innermost first. */
} Packing;

/* clang-format off */
#define EACH_AXIS(TEXT) TEXT(0) TEXT(1) TEXT(2) TEXT(3) TEXT(4) TEXT(5) TEXT(6) TEXT(7)
#define PARAMETERS(n) ", .param .u64 size" #n ", .param .u64 stride" #n
#define ADD_OFFSET(n) \
    "ld.param.u64 %word, [size" #n "]; rem.u64 %place, %index, %word; div.u64 %index, %index, %word;\n" \
    "ld.param.u64 %word, [stride" #n "]; mad.lo.s64 %source, %place, %word, %source;\n" \
    "setp.eq.u64 %test, %index, 0; @%test bra MOVE;\n"
#define MOVE(bytes, type) \
    "setp.eq.u64 %test, %width, " #bytes ";\n" \
    "@%test ld.global." #type " %word, [%source]; @%test st.global." #type " [%target], %word;\n"

static const char ptx[] =
    ".version 7.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry kiln_pack(.param .u64 to, .param .u64 from, .param .u64 count, .param .u64 unit"
    EACH_AXIS(PARAMETERS) ")\n{\n"
    ".reg .pred %test; .reg .b32 %block, %threads, %thread;\n"
    ".reg .b64 %index, %place, %word, %width, %source, %target;\n"
    "mov.u32 %block, %ctaid.x; mov.u32 %threads, %ntid.x; mov.u32 %thread, %tid.x;\n"
    "mul.wide.u32 %index, %block, %threads; cvt.u64.u32 %word, %thread; add.s64 %index, %index, %word;\n"
    "ld.param.u64 %word, [count]; setp.ge.u64 %test, %index, %word; @%test bra END;\n"
    "ld.param.u64 %source, [from]; cvta.to.global.u64 %source, %source;\n"
    "ld.param.u64 %target, [to]; cvta.to.global.u64 %target, %target;\n"
    "ld.param.u64 %width, [unit]; mad.lo.s64 %target, %index, %width, %target;\n"
    EACH_AXIS(ADD_OFFSET)
    "MOVE:\n" MOVE(1, u8) MOVE(2, u16) MOVE(4, u32) MOVE(8, u64)
    "END:\nret;\n}\n";
/* clang-format on */

static const KilnCudaKernel kernel = {"kiln_pack", "pack a strided array", THREADS, sizeof(Packing) / sizeof(int64_t),
                                      0};
static const KilnCudaCode code = {.ptx = ptx, .architecture = 80, .kernel_count = 1, .kernels = &kernel};

/* Drops axes of size 1, and joins those that are evenly spaced as one. Returns their number. */
static int add_axis(Axis *axes, int count, Axis axis)
{
    if (axis.size == 1)
        return count;
    if (count > 0 && axes[count - 1].size * axes[count - 1].stride == axis.stride)
        axes[count - 1].size *= axis.size;
    else
        axes[count++] = axis;
    return count;
}

/* The host steps through the axes that the kernel has no room for. Returns the address after what it packed. */
static int64_t launch(KilnCudaCall *call, const KilnCudaModule *module, Packing packing, const Axis *axes, int count)
{
    if (count > KERNEL_AXES) {
        for (int64_t i = 0; i < axes[count - 1].size; i++, packing.from += axes[count - 1].stride)
            packing.to = launch(call, module, packing, axes, count - 1);
        return packing.to;
    }
    for (int i = 0; i < KERNEL_AXES; i++) {
        packing.axes[i] = i < count ? axes[i] : (Axis){1, 0};
        packing.count *= packing.axes[i].size;
    }
    kiln_cuda_enqueue_launch(call, module, 0, (packing.count + THREADS - 1) / THREADS, (const int64_t *)&packing);
    return packing.to + packing.count * packing.unit;
}

void kiln_cuda_pack(KilnCudaCall *call, const KilnTensor *tensor, void *to)
{
    const KilnCudaModule *module = kiln_cuda_module(&call->session, &code, call->lane->own_stream);
    if (!module)
        return;
    int64_t element = kiln_data_type_info(tensor->type)->bytes;
    int64_t multiples = element | (int64_t)to | (int64_t)tensor->data | WIDEST_UNIT, unit = multiples & -multiples;
    Axis axes[KILN_MAX_TENSOR_RANK + 1];
    int count = add_axis(axes, 0, (Axis){element / unit, unit});
    for (int axis = tensor->rank - 1; axis >= 0; axis--)
        count = add_axis(axes, count, (Axis){tensor->shape[axis], tensor->strides[axis] * element});
    launch(call, module, (Packing){(int64_t)to, (int64_t)tensor->data, 1, .unit = unit}, axes, count);
}
