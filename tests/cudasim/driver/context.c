/* Contexts, and the objects that belong to them. */
#include "driver/driver.h"

#include <stdlib.h>

enum { DEEPEST_STACK = 64 };

static Object *newest_object;
static LIST(Context *) primaries; /* By device. Its handle stays the same when one is made anew. */
static _Thread_local Context *stack[DEEPEST_STACK];
static _Thread_local int stack_depth;

void *create_object(const ObjectKind *kind, Context *context)
{
    Object *object = allocate(kind->size);
    *object = (Object){kind, context, newest_object, .is_live = true};
    counts.live_objects += kind->is_counted;
    return newest_object = object;
}

CUresult check_object(const void *handle, const ObjectKind *kind)
{
    const Object *object = handle;
    if (!object || object->kind != kind)
        return refuse_call(CUDA_ERROR_INVALID_HANDLE, "the handle is not that of any %s", kind->name);
    return object->is_live ? CUDA_SUCCESS : refuse_call(CUDA_ERROR_INVALID_HANDLE, "the %s was destroyed", kind->name);
}

CUresult check_own_object(const void *handle, const ObjectKind *kind)
{
    TRY(check_object(handle, kind));
    if (((const Object *)handle)->context != current_context())
        return refuse_call(CUDA_ERROR_INVALID_HANDLE, "the %s is not of the current context", kind->name);
    return CUDA_SUCCESS;
}

CUresult destroy_object(void *handle, const ObjectKind *kind)
{
    TRY(check_object(handle, kind));
    if (kind->release)
        kind->release(handle);
    ((Object *)handle)->is_live = false;
    counts.live_objects -= kind->is_counted;
    return CUDA_SUCCESS;
}

static void release_context(Object *self)
{
    Context *context = (Context *)self;
    finish_context(context);
    for (Object *object = newest_object; object; object = object->older)
        if (object->context == context && object->is_live)
            destroy_object(object, object->kind);
    free_allocations_of(context);
    free(context->streams.items);
    *context = (Context){*self, .device = context->device};
}

static const ObjectKind context_kind = {"context", sizeof(Context), release_context, false};

void finish_all_contexts(void)
{
    for (Object *object = newest_object; object; object = object->older)
        if (object->kind == &context_kind)
            finish_context((Context *)object);
}

static void activate(Context *context, int device)
{
    static uint64_t last_id;
    context->object.is_live = true;
    context->device = device;
    context->id = ++last_id;
    add_legacy_stream(context);
}

Context *current_context(void)
{
    return stack_depth ? stack[stack_depth - 1] : NULL;
}

static Context *primary_of(int device)
{
    while (primaries.count <= (size_t)device) {
        APPEND(primaries, create_object(&context_kind, NULL));
        LAST(primaries)->object.is_live = false;
    }
    return primaries.items[device];
}

CUresult cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    *flags = 0;
    *is_active = primary_of(device)->object.is_live;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(Context **context, int device)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    *context = primary_of(device);
    if (!(*context)->retain_count++)
        activate(*context, device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    Context *context = primary_of(device);
    if (!context->retain_count)
        return refuse_call(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    return --context->retain_count ? CUDA_SUCCESS : destroy_object(context, &context_kind);
}

static CUresult push(Context *context)
{
    if (!context || context->object.kind != &context_kind || stack_depth == DEEPEST_STACK)
        return refuse_call(CUDA_ERROR_INVALID_CONTEXT, "this is no context, or too many have been pushed");
    stack[stack_depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(Context **context, unsigned flags, int device)
{
    (void)flags;
    ENTER(NEEDS_DRIVER);
    TRY(check_device(device));
    *context = create_object(&context_kind, NULL);
    activate(*context, device);
    return push(*context);
}

CUresult cuCtxDestroy_v2(Context *context)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_object(context, &context_kind));
    if (context->retain_count)
        return refuse_call(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
    stack_depth -= current_context() == context;
    return destroy_object(context, &context_kind);
}

CUresult cuCtxGetCurrent(Context **context)
{
    ENTER(NEEDS_DRIVER);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(Context *context)
{
    ENTER(NEEDS_DRIVER);
    stack_depth -= stack_depth > 0;
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(Context *context)
{
    ENTER(NEEDS_DRIVER);
    return push(context);
}

CUresult cuCtxPopCurrent_v2(Context **context)
{
    ENTER(NEEDS_DRIVER);
    if (!stack_depth)
        return refuse_call(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
    if (context)
        *context = current_context();
    stack_depth--;
    return CUDA_SUCCESS;
}

static CUresult check_context(const Context *context)
{
    if (!context || context->object.kind != &context_kind)
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->object.is_live ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuCtxGetDevice(int *device)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_context(current_context()));
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(Context *context, unsigned long long *id)
{
    ENTER(NEEDS_DRIVER);
    context = context ? context : current_context();
    TRY(check_context(context));
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    Context *context = current_context();
    for (size_t index = 0; index < context->streams.count; index++)
        TRY(check_not_captured(context->streams.items[index]));
    return wait_for_context(context);
}
