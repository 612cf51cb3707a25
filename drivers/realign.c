#include "drivers/realign.h"

#include "base/file.h"
#include "drivers/audition.h"
#include "learn/fault.h"

#include <string.h>

enum {
    MOST_TRIES = 200,
};

// An input, in its parts.
struct split {
    struct buffer bytes;
    struct field_bytes parts[MOST_FIELDS + 1];
    size_t count;
};

bool realign_shows(const struct hearing *hearing, const struct finding *finding)
{
    return hearing->trial.fault.kind &&
           strcmp(fault_kind_name(hearing->trial.fault.kind), finding->kind) == 0 &&
           strcmp(hearing->culprit.cause.function, finding->function) == 0;
}

// Each field comes with its mark.
static void append_parts(struct buffer *out, const struct split *split, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        size_t mark = i ? FIELD_MARK_SIZE : 0;
        buffer_append(out, split->parts[i].data - mark, split->parts[i].size + mark);
    }
}

static bool try_shifts(struct hearing *hearing, const struct finding *finding,
                       const struct split *old, const struct split *seed, struct error *error)
{
    size_t shared = MIN_OF(old->count, seed->count);
    size_t added = seed->count - shared, dropped = old->count - shared;
    for (size_t at = 1; (added || dropped) && at < MIN_OF(shared + !added, MOST_TRIES); at++) {
        hearing->input.size = 0;
        append_parts(&hearing->input, old, 0, at);
        append_parts(&hearing->input, seed, at, at + added);
        append_parts(&hearing->input, old, at + dropped, old->count);
        if (!judge_replay(hearing, error))
            return false;
        if (realign_shows(hearing, finding))
            break;
    }
    return true;
}

bool realign_input(struct hearing *hearing, const struct finding *finding, struct error *error)
{
    if (!hearing->driver)
        return true;
    struct split old = {0}, seed = {0};
    buffer_append(&old.bytes, hearing->input.data, hearing->input.size);
    const char *path =
        audition_seed_path(hearing->arena, hearing->workshop->dir, &hearing->driver->driver);
    bool done = true;
    // A user may have thinned out the seeds.
    if (file_read(path, SIZE_MAX / 2, &seed.bytes, NULL)) {
        old.count = fields_split(old.bytes.data, old.bytes.size, old.parts);
        seed.count = fields_split(seed.bytes.data, seed.bytes.size, seed.parts);
        done = try_shifts(hearing, finding, &old, &seed, error);
    }
    buffer_free(&old.bytes);
    buffer_free(&seed.bytes);
    return done;
}
