// The little colour that there is: on verdicts, and on the labels of errors and warnings.
#ifndef CLI_COLOUR_H
#define CLI_COLOUR_H

#include <stdio.h>

enum colour {
    COLOUR_NONE,
    COLOUR_RED,
    COLOUR_YELLOW,
};

// For a run whose output a program reads, even through a terminal.
void colour_switch_off(void);
// The text stays plain unless the stream is a terminal and the user has not asked for no colour.
void colour_print(FILE *stream, enum colour colour, const char *text);
// Each writes one line to standard error, under the program's name.
void colour_print_error(const char *text);
void colour_print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
