#include "drivers/triage/realign.h"

#include "base/file.h"
#include "base/hash.h"
#include "drivers/build/baseline.h"

#include <ctype.h>
#include <stdlib.h>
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

void realign_note_test(struct driver_triage *triage, struct finding *finding)
{
    const struct suite *suite = triage->build.suite;
    const struct test_case *test = &suite->tests[triage->driver->test];
    struct buffer text = {0};
    file_read(suite_file(triage->arena, suite, triage->build.dir, test->source, ".original"),
              SIZE_MAX / 2, &text, NULL);
    // Its constants may come from a fixture too, and its spacing does not matter.
    uint64_t hash = triage->driver->driver.slot_count;
    for (size_t i = test->span.start; i < MIN_OF(test->span.end, text.size); i++)
        if (!isspace(text.data[i]))
            hash = hash_number(text.data[i], hash);
    finding->test_line = 1 + suite_count_lines(&text, (struct span){0, test->span.start});
    finding->test_hash = (uint32_t)hash | 1;
    buffer_free(&text);
}

bool realign_shows(const struct driver_triage *triage, const struct finding *finding)
{
    return triage->run.fault.kind &&
           strcmp(fault_kind_name(triage->run.fault.kind), finding->kind) == 0 &&
           strcmp(triage->culprit.cause.function, finding->function) == 0;
}

// False if the driver's seed is lost.
static bool split_seed(struct driver_triage *triage, const struct driver *driver,
                       struct split *seed)
{
    if (!file_read(baseline_seed_path(triage->arena, triage->build.dir, driver), SIZE_MAX / 2,
                   &seed->bytes, NULL))
        return false;
    seed->count = fields_split(seed->bytes.data, seed->bytes.size, seed->parts);
    return true;
}

// For a finding that has no hash of its test.
static bool has_fields_of_seed(struct driver_triage *triage)
{
    struct split seed = {0};
    bool is_alike = split_seed(triage, &triage->driver->driver, &seed) &&
                    fields_split(triage->input.data, triage->input.size, seed.parts) == seed.count;
    buffer_free(&seed.bytes);
    return is_alike;
}

// A failed check is noted as "file:line: message", and a stack ends with the test's frame.
static bool fails_before_call(const char *failure, const struct finding *finding,
                              uint32_t test_line)
{
    if (!failure || !finding->stack.count)
        return false;
    const struct frame *call = &finding->stack.frames[finding->stack.count - 1];
    size_t length = strlen(file_name(call->file));
    if (strncmp(failure, file_name(call->file), length) != 0 || failure[length] != ':')
        return false;
    long moved = finding->test_line ? (long)test_line - finding->test_line : 0;
    return strtol(failure + length + 1, NULL, 10) < call->line + moved;
}

// Not every failure has a line. One that the test's own constants bring about too is no sign of a
// fix.
static bool fails_by_itself(const struct driver_triage *triage)
{
    struct test_run run = {0};
    bool passes = judge_run_as_written(triage, triage->build.dir, &run, NULL) && run.passes;
    test_run_free(&run);
    return !passes;
}

bool realign_clears(struct driver_triage *triage, const struct finding *finding, struct error *why)
{
    const struct test_run *run = &triage->run;
    if (!triage->driver)
        return error_set(why, "its test, %s, is no longer a driver", finding->test);
    struct finding now = {0};
    realign_note_test(triage, &now);
    if (finding->test_hash ? finding->test_hash != now.test_hash : !has_fields_of_seed(triage))
        return error_set(why, "its test, %s, has changed", finding->test);
    if (run->fault.kind || fails_before_call(run->failure, finding, now.test_line) ||
        (!run->passes && fails_by_itself(triage)))
        return error_set(why, "its test does not get through the call of %s: %s", finding->function,
                         test_run_explain(run, triage->arena));
    return judge_has_ended(run, why);
}

// Each field comes with its mark.
static void append_parts(struct buffer *out, const struct split *split, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        size_t mark = i ? FIELD_MARK_SIZE : 0;
        buffer_append(out, split->parts[i].data - mark, split->parts[i].size + mark);
    }
}

static bool try_shifts(struct driver_triage *triage, const struct finding *finding,
                       const struct split *old, const struct split *seed, struct error *error)
{
    size_t shared = MIN_OF(old->count, seed->count);
    size_t added = seed->count - shared, dropped = old->count - shared;
    for (size_t at = 1; (added || dropped) && at < MIN_OF(shared + !added, MOST_TRIES); at++) {
        triage->input.size = 0;
        append_parts(&triage->input, old, 0, at);
        append_parts(&triage->input, seed, at, at + added);
        append_parts(&triage->input, old, at + dropped, old->count);
        if (!judge_replay(triage, true, error))
            return false;
        if (realign_shows(triage, finding))
            break;
    }
    return true;
}

// A test that was only renamed has as many fields as before.
static bool try_names(struct driver_triage *triage, const struct finding *finding,
                      const struct split *old, struct split *seed, struct error *error)
{
    const struct suite *suite = triage->build.suite;
    unsigned tries = 0;
    for (size_t i = 0;
         i < suite->driver_count && tries < MOST_TRIES && !realign_shows(triage, finding); i++) {
        if (!split_seed(triage, &suite->drivers[i].driver, seed) || seed->count != old->count)
            continue;
        tries++;
        triage->input.size = 0;
        append_parts(&triage->input, seed, 0, 1);
        append_parts(&triage->input, old, 1, old->count);
        if (!judge_replay(triage, true, error))
            return false;
    }
    return true;
}

bool realign_input(struct driver_triage *triage, const struct finding *finding, struct error *error)
{
    struct split old = {0}, seed = {0};
    buffer_append(&old.bytes, triage->input.data, triage->input.size);
    old.count = fields_split(old.bytes.data, old.bytes.size, old.parts);
    bool done = true;
    if (!triage->driver)
        done = try_names(triage, finding, &old, &seed, error);
    else if (split_seed(triage, &triage->driver->driver, &seed))
        done = try_shifts(triage, finding, &old, &seed, error);
    buffer_free(&old.bytes);
    buffer_free(&seed.bytes);
    return done;
}
