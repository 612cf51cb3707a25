#include "base/warning.h"

#include <stdarg.h>
#include <stdio.h>

static const char *label = WARNING_LABEL;

void warning_set_label(const char *text)
{
    label = text;
}

void warning_print(const char *format, ...)
{
    fprintf(stderr, "%s ", label);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}
