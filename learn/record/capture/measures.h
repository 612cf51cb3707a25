// Which of a call's arguments, or of a struct's fields, says how long another is.
#ifndef LEARN_RECORD_CAPTURE_MEASURES_H
#define LEARN_RECORD_CAPTURE_MEASURES_H

#include "learn/record/capture/capture.h"

enum {
    NO_ITEM = -1,
};

// The arguments of a call, or the fields of a struct.
struct list {
    struct capture *capture;
    const struct subject *subject;
    const struct datum *data;
};

// The rule by which item `length` measures another, whose place it puts in `*array`; else NULL.
// Either may be NO_ITEM, for any.
const struct rule *measures_find(const struct subject *subject, int length, int *array);
// What the rules and the other items say of the memory behind item `i`.
struct sought measures_seek(const struct list *list, int i);
// Makes an integer the length of the array that `pointer` leads to, if that is what it is.
void measures_bind(struct value *length, const struct value *pointer, const struct rule *rule);

#endif
