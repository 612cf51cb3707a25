#include "campaign/diff/builds.h"

#include "base/clock.h"
#include "runner/fault.h"
#include "runner/transcript.h"

#define QUICK_SECONDS 0.005 // No build is so much slower that it would time out.

enum {
    TIMEOUT_MS = 1000,
    SHOWN_BYTES = 48,
};

bool builds_open(struct builds *builds, const char *const harnesses[2], struct error *error)
{
    for (int i = 0; i < 2; i++) {
        builds->runners[i] = runner_start(harnesses[i], false, error);
        builds->controls[i] = builds->runners[i] ? runner_start(harnesses[i], false, error) : NULL;
        if (!builds->controls[i])
            return false;
        // What slow functions need is known only to the campaign.
        *runner_needs(builds->runners[i]) = *runner_needs(builds->controls[i]) =
            *runner_needs(builds->runners[0]);
    }
    return true;
}

void builds_close(struct builds *builds)
{
    for (int i = 0; i < 2; i++) {
        runner_stop(builds->runners[i]);
        runner_stop(builds->controls[i]);
    }
}

static const struct shared_run *run_on(struct builds *builds, struct runner *runner,
                                       const struct prog *prog, unsigned flags)
{
    struct run_request request = {prog, .flags = RUN_OBSERVE | RUN_CONTENTS | flags,
                                  .timeout_ms = TIMEOUT_MS};
    const struct shared_run *run =
        builds->failed ? NULL : runner_run(runner, request, &builds->failure);
    builds->failed = !run;
    return run ? run : runner_refusal();
}

// What comes after it may well be spare room.
static bool comes_first(struct difference difference, struct difference noise)
{
    return !noise.aspect || noise.statement > difference.statement ||
           (noise.statement == difference.statement && noise.object == difference.object &&
            noise.aspect == difference.aspect && noise.offset > difference.offset);
}

struct difference builds_compare(struct builds *builds, const struct prog *prog, bool is_thorough)
{
    struct comparer comparer = {.prog = prog};
    for (int i = 0; i < 2; i++) {
        double start = clock_now();
        builds->runs[i] = run_on(builds, builds->runners[i], prog, 0);
        comparer.counts_hangs |= clock_now() - start < QUICK_SECONDS;
    }
    struct difference difference = compare_runs(&comparer, builds->runs[0], builds->runs[1]);
    comparer.first = difference.statement;
    for (int i = 0; difference.aspect && i < 2; i++) {
        const struct shared_run *control =
            run_on(builds, builds->controls[i], prog, RUN_ZEROED | (is_thorough ? RUN_EXACT : 0));
        if (comes_first(difference, compare_runs(&comparer, builds->runs[i], control)))
            return difference;
    }
    return (struct difference){0};
}

static void print_end(const struct shared_run *run, uint32_t call, struct buffer *out)
{
    if (run->statement != call || run->outcome == OUTCOME_DONE) {
        buffer_format(out, "it returned");
    } else if (run->outcome == OUTCOME_FAULT) {
        buffer_format(out, "it ");
        fault_describe(&run->fault, out);
    } else {
        buffer_format(out, "%s", outcome_info[run->outcome].phrase);
    }
}

// A long text is shown from a little before where the two part.
static void print_text(const struct word sides[2], int side, struct buffer *out)
{
    uint32_t same = 0;
    while (same < MIN_OF(sides[0].size, sides[1].size) &&
           sides[0].bytes[same] == sides[1].bytes[same])
        same++;
    uint32_t start = same - MIN_OF(same, SHOWN_BYTES / 2), rest = sides[side].size - start;
    buffer_format(out, "%s", start ? "..." : "");
    buffer_quote(out, sides[side].bytes + start, MIN_OF(rest, SHOWN_BYTES));
    buffer_format(out, "%s", rest > SHOWN_BYTES ? "..." : "");
}

static void print_side(const struct builds *builds, const struct difference *difference, int side,
                       struct buffer *out)
{
    const struct type *type = difference->type;
    if (difference->aspect == ASPECT_END)
        print_end(builds->runs[side], difference->statement, out);
    else if (type && type->kind != TYPE_ARRAY)
        transcript_print_scalar(type, difference->sides[side].bytes, out);
    else
        print_text(difference->sides, side, out);
}

void builds_describe(const struct builds *builds, const struct difference *difference,
                     struct buffer *out)
{
    struct shared_fault fault = compare_as_fault(difference, FAULT_NONE);
    buffer_format(out, "The builds differ in %s", fault_aspect(&fault));
    if (difference->offset)
        buffer_format(out, ", at byte %u", difference->offset);
    for (int side = 0; difference->aspect != ASPECT_OUTPUT && side < 2; side++) {
        buffer_format(out, "%s", side ? ", and " : ": ");
        print_side(builds, difference, side, out);
        buffer_format(out, " with the %s", side ? "other" : "campaign's");
    }
    buffer_format(out, ".");
}
