#include "drivers/triage/judge.h"

#include "drivers/triage/repro.h"
#include "triage/grounds.h"

#include <math.h>
#include <signal.h>
#include <string.h>

// By the custom of C++, a caller makes sure that these have an element to give.
#define ACCESSORS                                                                                  \
    "*::operator\\[] *::at *::front *::back *::top *::pop_front *::pop_back *::operator\\* "       \
    "*::operator->"

enum {
    SLOW_MS = 200,
    SIGNAL_STATUS = 128,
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

bool judge_replay(struct driver_triage *triage, bool patient, struct error *error)
{
    struct test_request request = {triage->build.dir, &triage->input,
                                   .milliseconds = patient ? JUDGE_HANG_MS : SLOW_MS};
    test_run_free(&triage->run);
    triage->driver = suite_driver_of(triage->build.suite, &triage->input);
    if (!triage->driver)
        return true;
    if (!run_test(&triage->run, &request, error))
        return false;
    if (triage->run.fault.kind)
        triage->culprit = culprit_find(triage->build.suite, &triage->libraries, triage->symbols,
                                       &triage->run, triage->arena);
    return true;
}

bool judge_run_as_written(const struct driver_triage *triage, const char *dir, struct test_run *run,
                          struct error *error)
{
    struct buffer name = {0};
    buffer_format(&name, "%s", triage->driver->driver.name);
    bool ran =
        run_test(run, &(struct test_request){dir, &name, .milliseconds = JUDGE_HANG_MS}, error);
    buffer_free(&name);
    return ran;
}

bool judge_has_ended(const struct test_run *run, struct error *why)
{
    return run->status < SIGNAL_STATUS ||
           error_set(why, "its test was ended by signal %d, and left no record",
                     run->status - SIGNAL_STATUS);
}

static bool is_extreme(const struct source_site *site, const struct driver_slot *slot,
                       const struct slot_value *value)
{
    if (site->scalar.is_real)
        return !(fabs(variant_real(value->data, value->size)) <= JUDGE_LARGEST_PLAIN);
    int64_t number = fields_number(value->data, value->size, site->scalar.is_signed);
    return slot->low > slot->high && !slot->choice_count && value->size > 1 &&
           (number < 0 || number > JUDGE_LARGEST_PLAIN);
}

// The nearest program that works is the test itself, which vouches for the calls and their order.
static struct grounds gather_grounds(const struct driver_triage *triage, bool has_number,
                                     bool has_odd_number)
{
    const struct shared_fault *fault = &triage->run.fault;
    const char *test = triage->build.suite->tests[triage->driver->test].name;
    struct grounds grounds = {
        .proof = arena_format(triage->arena, "The calls are those of the test %s, and only %s.",
                              test, has_number ? "its constants differ" : "the data differs"),
        .by_data = !has_number,
    };
    if (!triage->culprit.is_in_library)
        grounds.breach = "The fault is in the test's own code, which counts on its constants.";
    else if (has_odd_number)
        grounds.oddity = "It needs a number that is negative, huge or a zero divisor, which the "
                         "library could refuse.";
    else if (words_match(triage->culprit.cause.function, ACCESSORS))
        grounds.oddity = "The test asks for an element, and may have to make sure first that there "
                         "is one.";
    else if (triage->culprit.is_assertion && has_number)
        grounds.oddity = "The library asserts a condition on a number, and could return an error.";
    else if (triage->run.failure)
        grounds.doubt = "But a check of the test had failed before, so the calls may not be legal.";
    else if (fault->kind == FAULT_TIMEOUT)
        grounds.doubt = "But the test's own loops may be what takes more than 5 s.";
    else if (fault->signal == SIGBUS)
        grounds.doubt = "But it maps a file that is shorter than when the library last saw it.";
    return grounds;
}

void judge_verdict(struct driver_triage *triage, struct finding *finding)
{
    const struct suite *suite = triage->build.suite;
    const struct driver *driver = &triage->driver->driver;
    struct variant variant;
    bool has_number = false, has_extreme = false, has_zero = false;
    variant_read(&variant, triage->driver, &triage->input);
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
    uint32_t kind = triage->run.fault.kind;
    struct grounds grounds =
        gather_grounds(triage, has_number, has_extreme || (has_zero && kind == FAULT_DIVIDE));
    grounds_weigh(&grounds, kind, triage->arena, finding);
    finding->test = arena_format(triage->arena, "%s", suite->tests[triage->driver->test].name);
    cause_describe(&triage->culprit.cause, &triage->run.fault, triage->arena, finding);
    if (triage->run.fault.kind == FAULT_MEMORY)
        finding->symptom = arena_format(triage->arena, "%s ran out of memory", finding->function);
}

// Compilers exit alike whether the code or the machine is at fault. So if the reproducer is not
// built, the test with its own constants is. If that works, the reproducer gets another try.
static bool build_reproducer(struct driver_triage *triage, const char *folder, bool *is_built,
                             struct error *error)
{
    struct variant variant, plain;
    struct buffer name = {0};
    buffer_format(&name, "%s", triage->driver->driver.name);
    variant_read(&variant, triage->driver, &triage->input);
    variant_read(&plain, triage->driver, &name);
    *is_built = repro_build(&triage->build, &variant, folder, error);
    bool can_build = *is_built || repro_build(&triage->build, &plain, folder, error) ||
                     error_set(error,
                               "no reproducer can be built; check the compiler, the linker and "
                               "the free space, and triage again:\n%s",
                               error->text);
    if (can_build && !*is_built)
        *is_built = repro_build(&triage->build, &variant, folder, error);
    variant_free(&variant);
    variant_free(&plain);
    buffer_free(&name);
    return can_build;
}

static bool run_reproducer(struct driver_triage *triage, const char *folder,
                           struct finding *finding, struct error *error)
{
    struct test_run run = {0};
    bool done = judge_run_as_written(triage, folder, &run, error);
    // A string that was on the heap is now a global, so the kind of an overrun may differ.
    if (run.fault.kind) {
        struct symbols *symbols = symbols_open(folder);
        struct culprit culprit =
            culprit_find(triage->build.suite, &triage->libraries, symbols, &run, triage->arena);
        finding->reproduced = strcmp(culprit.cause.function, finding->function) == 0;
        symbols_close(symbols);
    }
    done = done &&
           (run.fault.kind || judge_has_ended(&run, error) ||
            error_set(error, "a reproducer could not be run, so triage again: %s", error->text));
    if (done)
        finding->reproduction = run.passes ? "it passes" : test_run_explain(&run, triage->arena);
    test_run_free(&run);
    return done;
}

bool judge_reproducer(struct driver_triage *triage, const char *folder, struct finding *finding,
                      struct error *error)
{
    bool is_built = false;
    if (!build_reproducer(triage, folder, &is_built, error) ||
        (is_built && !run_reproducer(triage, folder, finding, error)))
        return false;
    if (!is_built)
        finding->reproduction = arena_format(triage->arena, "%s", error->text);
    else if (!finding->reproduced)
        grounds_note_unreproduced(finding);
    return true;
}
