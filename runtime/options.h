/* Reads KilnCallOptions of any release, and reports through them. Shared with the code linked into libraries. */
#ifndef KILN_RUNTIME_OPTIONS_H
#define KILN_RUNTIME_OPTIONS_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "abi.h"

/* A field of options that may be NULL or come from before the field existed, in which case it is 0. */
#define KILN_OPTION(options, field)                                                                                 \
    ((options) && (options)->struct_size >= offsetof(KilnCallOptions, field) + sizeof(__typeof__((options)->field)) \
         ? (options)->field                                                                                         \
         : 0)

/* A copy of such options that has every field of this release. */
static inline KilnCallOptions kiln_whole_options(const KilnCallOptions *options)
{
    KilnCallOptions whole = {0};
    if (options)
        memcpy(&whole, options, options->struct_size < sizeof whole ? options->struct_size : sizeof whole);
    whole.struct_size = sizeof whole;
    return whole;
}

__attribute__((format(printf, 3, 0))) static inline int kiln_report_values(const KilnCallOptions *options, int status,
                                                                           const char *format, va_list values)
{
    char *message = KILN_OPTION(options, message);
    if (message)
        vsnprintf(message, KILN_OPTION(options, message_size), format, values);
    return status;
}

/* Writes the message where the caller wants it, and returns `status`. */
__attribute__((format(printf, 3, 4), cold)) static inline int kiln_report(const KilnCallOptions *options, int status,
                                                                          const char *format, ...)
{
    va_list values;
    va_start(values, format);
    kiln_report_values(options, status, format, values);
    va_end(values);
    return status;
}

#define KILN_PASS_STATUS(call)      \
    do {                            \
        int kiln_status = (call);   \
        if (kiln_status != KILN_OK) \
            return kiln_status;     \
    } while (0)

#endif
