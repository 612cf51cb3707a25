#include "drivers/triage/judge.h"

#include "base/file.h"
#include "drivers/build/baseline.h"
#include "drivers/build/slots.h"
#include "runner/fault.h"

#include <math.h>
#include <signal.h>
#include <string.h>

// By the custom of C++, a caller makes sure that these have an element to give.
#define ACCESSORS                                                                                  \
    "*::operator\\[] *::at *::front *::back *::top *::pop_front *::pop_back *::operator\\* "       \
    "*::operator->"

enum {
    HANG_MS = 5000,
    SLOW_MS = 200,
    SIGNAL_STATUS = 128,
    MOST_TRIES = 150,
    LARGEST_PLAIN = 1 << 16,
};

struct shrinking {
    struct hearing *hearing;
    struct test_run run;
    struct buffer candidate;
    struct arena arena;
    unsigned tries;
};

// A harness that cannot go on says why, and so does the loader.
static bool run_test(struct test_run *run, const struct test_request *request, struct error *error)
{
    if (!test_run(run, request, error))
        return false;
    if (run->status == 2 && words_match(run->last_words, "callfuzz:*"))
        return error_set(error, "%s", run->last_words + strlen("callfuzz: "));
    if (!run->count && strstr(run->last_words, "error while loading shared libraries"))
        return error_set(error, "%s", run->last_words);
    return true;
}

bool judge_replay(struct hearing *hearing, bool patient, struct error *error)
{
    struct test_request request = {hearing->build->dir, &hearing->input,
                                   .milliseconds = patient ? HANG_MS : SLOW_MS};
    test_run_free(&hearing->run);
    hearing->driver = suite_driver_of(hearing->build->suite, &hearing->input);
    if (!hearing->driver)
        return true;
    if (!run_test(&hearing->run, &request, error))
        return false;
    if (hearing->run.fault.kind)
        hearing->culprit = culprit_find(hearing->build->suite, &hearing->libraries,
                                        hearing->symbols, &hearing->run, hearing->arena);
    return true;
}

bool judge_run_as_written(const struct hearing *hearing, const char *dir, struct test_run *run,
                          struct error *error)
{
    struct buffer name = {0};
    buffer_format(&name, "%s", hearing->driver->driver.name);
    bool ran = run_test(run, &(struct test_request){dir, &name, .milliseconds = HANG_MS}, error);
    buffer_free(&name);
    return ran;
}

bool judge_has_ended(const struct test_run *run, struct error *why)
{
    return run->status < SIGNAL_STATUS ||
           error_set(why, "its test was ended by signal %d, and left no record",
                     run->status - SIGNAL_STATUS);
}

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
    struct hearing *hearing = shrinking->hearing;
    struct buffer *input = &hearing->input, *candidate = &shrinking->candidate;
    size_t start = (size_t)(old.data - input->data);
    struct test_request request = {hearing->build->dir, candidate, .milliseconds = HANG_MS};
    candidate->size = 0;
    buffer_append(candidate, input->data, start);
    buffer_append(candidate, other.data, other.size);
    buffer_append(candidate, old.data + old.size, input->size - start - old.size);
    arena_clear(&shrinking->arena);
    if (shrinking->tries++ >= MOST_TRIES || !test_run(&shrinking->run, &request, NULL) ||
        !shrinking->run.fault.kind || (shrinking->run.failure && !hearing->run.failure) ||
        culprit_find(hearing->build->suite, &hearing->libraries, hearing->symbols, &shrinking->run,
                     &shrinking->arena)
                .cause.key != hearing->culprit.cause.key)
        return false;
    input->size = 0;
    buffer_append(input, candidate->data, candidate->size);
    return true;
}

static void shrink_number(struct shrinking *shrinking, size_t field)
{
    static const int64_t plain[] = {0, 1, 100, 255, 1000, 4096, LARGEST_PLAIN};
    struct field_bytes old = field_of(&shrinking->hearing->input, field);
    uint64_t number = (uint64_t)fields_number(old.data, old.size, true);
    for (size_t i = 0; i < COUNT_OF(plain) && (uint64_t)plain[i] < number; i++)
        if (try_change(
                shrinking, old,
                (struct field_bytes){(const uint8_t *)&plain[i], MIN_OF(old.size, sizeof *plain)}))
            return;
}

static void shrink_bytes(struct shrinking *shrinking, size_t field, size_t unit)
{
    const struct buffer *input = &shrinking->hearing->input;
    for (size_t count = field_of(input, field).size / unit / 2; count > 0; count /= 2) {
        for (size_t at = 0;
             at + count * unit <= field_of(input, field).size && shrinking->tries < MOST_TRIES;)
            if (!try_change(shrinking,
                            (struct field_bytes){field_of(input, field).data + at, count * unit},
                            (struct field_bytes){input->data, 0}))
                at += count * unit;
    }
}

static bool is_changed(const struct hearing *hearing, size_t field)
{
    const struct driver_slot *slot = &hearing->driver->driver.slots[field - 1];
    struct field_bytes part = field_of(&hearing->input, field);
    return slot->role <= ROLE_FILE && part.data &&
           fields_hash(part.data, part.size) != slot->seed_hash;
}

bool judge_shrink(struct hearing *hearing, struct error *error)
{
    const struct driver *driver = &hearing->driver->driver;
    struct shrinking shrinking = {.hearing = hearing};
    struct buffer seed = {0};
    if (hearing->run.fault.kind == FAULT_TIMEOUT)
        return true;
    bool done = file_read(baseline_seed_path(hearing->arena, hearing->build->dir, driver),
                          SIZE_MAX / 2, &seed, error);
    for (size_t i = 1; done && i <= driver->slot_count; i++)
        if (is_changed(hearing, i))
            try_change(&shrinking, field_of(&hearing->input, i), field_of(&seed, i));
    for (size_t i = 1; done && i <= driver->slot_count; i++)
        if (is_changed(hearing, i) && driver->slots[i - 1].role == ROLE_NUMBER)
            shrink_number(&shrinking, i);
    for (size_t i = 1; done && i <= driver->slot_count; i++) {
        const struct driver_slot *slot = &driver->slots[i - 1];
        if (is_changed(hearing, i) && slot->role != ROLE_NUMBER && slot->low == 0)
            shrink_bytes(&shrinking, i, slot->unit);
    }
    buffer_free(&seed);
    buffer_free(&shrinking.candidate);
    test_run_free(&shrinking.run);
    arena_free(&shrinking.arena);
    return done && judge_replay(hearing, true, error);
}

static bool is_extreme(const struct source_site *site, const struct driver_slot *slot,
                       const struct slot_value *value)
{
    float narrow = 0;
    double real = (double)fields_number(value->data, value->size, site->scalar.is_signed);
    if (site->scalar.is_real)
        memcpy(value->size == sizeof narrow ? (void *)&narrow : (void *)&real, value->data,
               value->size);
    if (site->scalar.is_real)
        return !(fabs(value->size == sizeof narrow ? narrow : real) <= LARGEST_PLAIN);
    return slot->low > slot->high && !slot->choice_count && value->size > 1 &&
           (real < 0 || real > LARGEST_PLAIN);
}

// Why it may be no bug, or NULL.
static const char *find_doubt(const struct hearing *hearing, bool has_extreme, bool has_zero)
{
    if (hearing->run.failure)
        return "a check of the test had failed before, so the calls may not be legal";
    if (hearing->run.fault.kind == FAULT_TIMEOUT)
        return "it takes more than 5 s, for which the test's own loops may be to blame";
    if (hearing->run.fault.kind == FAULT_MEMORY)
        return "it comes of running out of memory";
    if (hearing->culprit.is_assertion)
        return "it is the library's own assertion, which may state what a caller must keep to";
    if (words_match(hearing->culprit.cause.function, ACCESSORS))
        return "it asks for an element, and may have to make sure first that there is one";
    if (hearing->run.fault.signal == SIGBUS)
        return "it maps a file that is shorter than when the library last saw it";
    if (has_zero && hearing->run.fault.kind == FAULT_DIVIDE)
        return "it needs 0 for a divisor, which the library could refuse";
    return has_extreme
               ? "it needs a number that is negative or huge, which the library could refuse"
               : NULL;
}

void judge_verdict(struct hearing *hearing, struct finding *finding)
{
    const struct suite *suite = hearing->build->suite;
    const struct driver *driver = &hearing->driver->driver;
    struct variant variant;
    bool has_number = false, has_extreme = false, has_zero = false;
    variant_read(&variant, hearing->driver, &hearing->input);
    for (uint32_t i = 0; i < driver->slot_count; i++) {
        const struct source_site *site = variant_site(suite, &variant, i);
        if (!site || !variant.values[i].data || driver->slots[i].role != ROLE_NUMBER)
            continue;
        has_number = true;
        has_zero |= !fields_number(variant.values[i].data, variant.values[i].size, false);
        has_extreme |= is_extreme(site, &driver->slots[i], &variant.values[i]);
    }
    finding->source_name = repro_name(suite, &variant);
    variant_free(&variant);
    const char *doubt = find_doubt(hearing, has_extreme, has_zero),
               *test = suite->tests[hearing->driver->test].name;
    finding->verdict = doubt ? VERDICT_HARDENING : VERDICT_BUG;
    if (!hearing->culprit.is_in_library) {
        finding->verdict = VERDICT_MISUSE;
        doubt = "the fault is in the test's own code, which counts on its constants";
    }
    finding->by_data = !has_number;
    finding->test = arena_format(hearing->arena, "%s", test);
    finding->reason =
        doubt ? arena_format(hearing->arena, "In the test %s, %s.", test, doubt)
              : arena_format(hearing->arena, "The calls are those of the test %s, and only %s.",
                             test, has_number ? "its constants differ" : "the data differs");
    struct buffer symptom = {0};
    buffer_format(&symptom, "%s ", hearing->culprit.cause.function);
    if (hearing->run.fault.kind == FAULT_MEMORY)
        buffer_format(&symptom, "ran out of memory");
    else
        fault_describe(&hearing->run.fault, &symptom);
    finding->symptom = arena_format(hearing->arena, "%s", buffer_text(&symptom));
    finding->kind = fault_kind_name(hearing->run.fault.kind);
    finding->function = hearing->culprit.cause.function;
    finding->stack = hearing->culprit.cause.stack;
    buffer_free(&symptom);
}

// Compilers exit alike whether the code or the machine is at fault. So if the reproducer is not
// built, the test with its own constants is. If that works, the reproducer gets another try.
static bool build_reproducer(struct hearing *hearing, const char *folder, bool *is_built,
                             struct error *error)
{
    struct variant variant, plain;
    struct buffer name = {0};
    buffer_format(&name, "%s", hearing->driver->driver.name);
    variant_read(&variant, hearing->driver, &hearing->input);
    variant_read(&plain, hearing->driver, &name);
    *is_built = repro_build(hearing->build, &variant, folder, error);
    bool can_build = *is_built || repro_build(hearing->build, &plain, folder, error) ||
                     error_set(error,
                               "no reproducer can be built; check the compiler, the linker and "
                               "the free space, and triage again:\n%s",
                               error->text);
    if (can_build && !*is_built)
        *is_built = repro_build(hearing->build, &variant, folder, error);
    variant_free(&variant);
    variant_free(&plain);
    buffer_free(&name);
    return can_build;
}

static bool run_reproducer(struct hearing *hearing, const char *folder, struct finding *finding,
                           struct error *error)
{
    struct test_run run = {0};
    bool done = judge_run_as_written(hearing, folder, &run, error);
    // A string that was on the heap is now a global, so the kind of an overrun may differ.
    if (run.fault.kind) {
        struct symbols *symbols = symbols_open(folder);
        struct culprit culprit =
            culprit_find(hearing->build->suite, &hearing->libraries, symbols, &run, hearing->arena);
        finding->reproduced = strcmp(culprit.cause.function, finding->function) == 0;
        symbols_close(symbols);
    }
    done = done &&
           (run.fault.kind || judge_has_ended(&run, error) ||
            error_set(error, "a reproducer could not be run, so triage again: %s", error->text));
    if (done)
        finding->reproduction = run.passes ? "it passes" : test_run_explain(&run, hearing->arena);
    test_run_free(&run);
    return done;
}

bool judge_reproducer(struct hearing *hearing, const char *folder, struct finding *finding,
                      struct error *error)
{
    bool is_built = false;
    if (!build_reproducer(hearing, folder, &is_built, error) ||
        (is_built && !run_reproducer(hearing, folder, finding, error)))
        return false;
    if (!is_built) {
        finding->reproduction = arena_format(hearing->arena, "%s", error->text);
    } else if (!finding->reproduced && finding->verdict == VERDICT_BUG) {
        finding->verdict = VERDICT_HARDENING;
        finding->reason = arena_format(
            hearing->arena, "The test %s does not fail so with these constants written in.",
            finding->test);
    }
    return true;
}
