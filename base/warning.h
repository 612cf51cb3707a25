// Telling the user of something that does not stop the work.
#ifndef BASE_WARNING_H
#define BASE_WARNING_H

#define WARNING_LABEL "callfuzz: warning:"

// Writes one line to standard error, after the label.
void warning_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
// For a label in colour. The text is not copied.
void warning_set_label(const char *text);

#endif
