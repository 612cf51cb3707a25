// Each stream is judged by itself, so errors keep their colour when the output goes to a file.
#include "cli/colour.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_switched_off;

void colour_switch_off(void)
{
    is_switched_off = true;
}

// By NO_COLOR's convention, an empty value counts as none.
static bool is_wanted(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (is_switched_off || (refusal && *refusal))
        return false;
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(fileno(stream));
}

void colour_print(FILE *stream, enum colour colour, const char *text)
{
    static const char *const codes[] = {[COLOUR_RED] = "1;31", [COLOUR_YELLOW] = "33"};
    if (colour != COLOUR_NONE && is_wanted(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[colour], text);
    else
        fputs(text, stream);
}

void colour_print_error(const char *text)
{
    colour_print(stderr, COLOUR_RED, "callfuzz:");
    fprintf(stderr, " %s\n", text);
}

void colour_print_warning(const char *format, ...)
{
    colour_print(stderr, COLOUR_YELLOW, "callfuzz: warning:");
    fputc(' ', stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}
