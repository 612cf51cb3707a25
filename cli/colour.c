// Each stream is judged by itself, so errors keep their colour when the output goes to a file.
#include "cli/colour.h"

#include "base/warning.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

static bool is_switched_off;

// By NO_COLOR's convention, an empty value counts as none.
static bool is_wanted(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (is_switched_off || (refusal && *refusal))
        return false;
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(fileno(stream));
}

void colour_start(bool is_allowed)
{
    is_switched_off = !is_allowed;
    if (is_wanted(stderr))
        warning_set_label(YELLOW WARNING_LABEL PLAIN);
}

void colour_print(FILE *stream, enum colour colour, const char *text)
{
    static const char *const codes[] = {[COLOUR_RED] = RED, [COLOUR_YELLOW] = YELLOW};
    if (colour != COLOUR_NONE && is_wanted(stream))
        fprintf(stream, "%s%s" PLAIN, codes[colour], text);
    else
        fputs(text, stream);
}

void colour_print_error(const char *text)
{
    colour_print(stderr, COLOUR_RED, "callfuzz:");
    fprintf(stderr, " %s\n", text);
}
