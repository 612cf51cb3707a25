#include "drivers/triage/shrink.h"

#include "base/file.h"
#include "drivers/build/baseline.h"
#include "drivers/triage/judge.h"

enum {
    MOST_TRIES = 150,
};

struct shrinking {
    struct driver_triage *triage;
    struct test_run run;
    struct buffer candidate;
    struct arena arena;
    unsigned tries;
};

// `field` counts from 1. It is empty if the input lacks it.
static struct field_bytes field_of(const struct buffer *input, size_t field)
{
    struct field_bytes parts[MOST_FIELDS + 1];
    return field < fields_split(input->data, input->size, parts) ? parts[field]
                                                                 : (struct field_bytes){0};
}

// Replaces bytes of the input, if its fault stays the same.
static bool try_change(struct shrinking *shrinking, struct field_bytes old,
                       struct field_bytes other)
{
    struct driver_triage *triage = shrinking->triage;
    struct buffer *input = &triage->input, *candidate = &shrinking->candidate;
    size_t start = (size_t)(old.data - input->data);
    struct test_request request = {triage->build.dir, candidate, .milliseconds = JUDGE_HANG_MS};
    candidate->size = 0;
    buffer_append(candidate, input->data, start);
    buffer_append(candidate, other.data, other.size);
    buffer_append(candidate, old.data + old.size, input->size - start - old.size);
    arena_clear(&shrinking->arena);
    if (shrinking->tries++ >= MOST_TRIES || !test_run(&shrinking->run, &request, NULL) ||
        !shrinking->run.fault.kind || (shrinking->run.failure && !triage->run.failure) ||
        culprit_find(triage->build.suite, &triage->libraries, triage->symbols, &shrinking->run,
                     &shrinking->arena)
                .cause.key != triage->culprit.cause.key)
        return false;
    input->size = 0;
    buffer_append(input, candidate->data, candidate->size);
    return true;
}

static void shrink_number(struct shrinking *shrinking, size_t field)
{
    static const int64_t plain[] = {0, 1, 100, 255, 1000, 4096, JUDGE_LARGEST_PLAIN};
    struct field_bytes old = field_of(&shrinking->triage->input, field);
    uint64_t number = (uint64_t)fields_number(old.data, old.size, true);
    for (size_t i = 0; i < COUNT_OF(plain) && (uint64_t)plain[i] < number; i++)
        if (try_change(
                shrinking, old,
                (struct field_bytes){(const uint8_t *)&plain[i], MIN_OF(old.size, sizeof *plain)}))
            return;
}

static void shrink_bytes(struct shrinking *shrinking, size_t field, size_t unit)
{
    const struct buffer *input = &shrinking->triage->input;
    for (size_t count = field_of(input, field).size / unit / 2; count > 0; count /= 2) {
        for (size_t at = 0;
             at + count * unit <= field_of(input, field).size && shrinking->tries < MOST_TRIES;)
            if (!try_change(shrinking,
                            (struct field_bytes){field_of(input, field).data + at, count * unit},
                            (struct field_bytes){input->data, 0}))
                at += count * unit;
    }
}

static bool is_changed(const struct driver_triage *triage, size_t field)
{
    const struct driver_slot *slot = &triage->driver->driver.slots[field - 1];
    struct field_bytes part = field_of(&triage->input, field);
    return slot_has_field(slot) && part.data &&
           fields_hash(part.data, part.size) != slot->seed_hash;
}

bool shrink_input(struct driver_triage *triage, struct error *error)
{
    const struct driver *driver = &triage->driver->driver;
    struct shrinking shrinking = {.triage = triage};
    struct buffer seed = {0};
    if (triage->run.fault.kind == FAULT_TIMEOUT)
        return true;
    bool done = file_read(baseline_seed_path(triage->arena, triage->build.dir, driver),
                          SIZE_MAX / 2, &seed, error);
    for (size_t i = 1; done && i <= driver->slot_count; i++)
        if (is_changed(triage, i))
            try_change(&shrinking, field_of(&triage->input, i), field_of(&seed, i));
    for (size_t i = 1; done && i <= driver->slot_count; i++)
        if (is_changed(triage, i) && driver->slots[i - 1].role == ROLE_NUMBER)
            shrink_number(&shrinking, i);
    for (size_t i = 1; done && i <= driver->slot_count; i++) {
        const struct driver_slot *slot = &driver->slots[i - 1];
        if (is_changed(triage, i) && slot->role != ROLE_NUMBER && slot->low == 0)
            shrink_bytes(&shrinking, i, slot->unit);
    }
    buffer_free(&seed);
    buffer_free(&shrinking.candidate);
    test_run_free(&shrinking.run);
    arena_free(&shrinking.arena);
    return done && judge_replay(triage, true, error);
}
