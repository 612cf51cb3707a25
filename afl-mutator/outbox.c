#include "afl-mutator/outbox.h"

#include "prog/binary.h"

#include <stdio.h>
#include <stdlib.h>

void outbox_free(struct outbox *outbox)
{
    while (outbox->count > 0)
        buffer_free(&outbox->items[--outbox->count].program);
    free(outbox->items);
}

void outbox_add(struct outbox *outbox, const struct prog *prog, const char *origin, bool is_crash)
{
    struct submission submission = {.is_crash = is_crash};
    if (!binary_encode(prog, &submission.program, NULL)) {
        buffer_free(&submission.program);
        return;
    }
    snprintf(submission.origin, sizeof submission.origin, "%s", origin);
    outbox->items = memory_resize(outbox->items, (outbox->count + 1) * sizeof submission);
    outbox->items[outbox->count++] = submission;
}

bool outbox_take(struct outbox *outbox, struct submission *submission)
{
    if (!outbox->count)
        return false;
    buffer_free(&submission->program);
    *submission = outbox->items[--outbox->count];
    return true;
}
