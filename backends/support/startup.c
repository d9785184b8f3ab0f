/* What a C compiler's start files and libc_nonshared.a would add to a shared library. With a handle of its own,
 * dlclose withdraws the library's fork and exit handlers. */
#include <pthread.h>
#include <stdlib.h>

void *__dso_handle = (void *)&__dso_handle;
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *handle);
int __cxa_atexit(void (*handler)(void), void *argument, void *handle);
void __cxa_finalize(void *handle);

int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    return __register_atfork(prepare, parent, child, __dso_handle);
}

int atexit(void (*func)(void))
{
    return __cxa_atexit(func, NULL, __dso_handle);
}

/* After every other destructor, as with a C compiler. */
__attribute__((destructor(101))) static void finalise(void)
{
    __cxa_finalize(__dso_handle);
}
