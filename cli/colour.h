// The little colour that there is: on verdicts, and on the labels of errors and warnings.
#ifndef CLI_COLOUR_H
#define CLI_COLOUR_H

#include <stdbool.h>
#include <stdio.h>

enum colour {
    COLOUR_NONE,
    COLOUR_RED,
    COLOUR_YELLOW,
};

// It is not allowed in a run whose output a program reads, even through a terminal.
void colour_start(bool is_allowed);
// The text stays plain unless the stream is a terminal and the user has not asked for no colour.
void colour_print(FILE *stream, enum colour colour, const char *text);
// Writes one line to standard error, under the program's name.
void colour_print_error(const char *text);

#endif
