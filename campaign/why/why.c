#include "campaign/why/why.h"

#include "base/clock.h"
#include "base/plain.h"
#include "campaign/afl/instance.h"
#include "campaign/why/compared.h"
#include "campaign/why/deed.h"
#include "campaign/why/messages.h"
#include "campaign/why/remedy.h"
#include "prog/refine/shrink.h"
#include "prog/text/text.h"

#include <stdlib.h>
#include <string.h>

// The inquiry's limit is met only by a huge queue or by slow calls.
#define ALL_SECONDS 20.0
#define STUDY_SECONDS 0.6
#define REMEDY_SECONDS 0.8
#define SHRINK_SECONDS 0.3

enum {
    CLOSE_STUDIES = 3,
    MOST_FAILURES = 4, // That are listed.
};

// The first of the chain that may yet turn out to be the root, and has not been studied closely.
static const struct function *next_to_study(struct inquiry *inquiry, const struct obstacle *chain)
{
    for (const struct obstacle *link = chain; link; link = link->next) {
        const struct study *study = inquiry_study(inquiry, link->function);
        bool may_be_root = !link->next || link->kind == OBSTACLE_STATE;
        if (may_be_root && link->kind >= OBSTACLE_HANDLE && !study->seen)
            return link->function;
        if (link->kind == OBSTACLE_NONE && !study->seen)
            return link->function;
    }
    return NULL;
}

static struct obstacle *follow_chain(struct inquiry *inquiry, const struct function *function,
                                     struct attempt *cured)
{
    struct obstacle *chain = obstacle_find(inquiry, function);
    const struct function *next = NULL;
    for (int i = 0; i < CLOSE_STUDIES && (next = next_to_study(inquiry, chain)); i++) {
        inquiry_study_closely(inquiry, next, STUDY_SECONDS);
        remedy_seek(inquiry, next, REMEDY_SECONDS, cured);
        chain = obstacle_find(inquiry, function);
    }
    return chain;
}

// What is left ends alike, and runs as much code.
static void shrink(struct inquiry *inquiry, struct attempt *attempt)
{
    struct shrinker shrinker = {0};
    const struct function *function = inquiry_load(inquiry, attempt)->function;
    shrink_start(&shrinker, &inquiry->prog, inquiry->rules, false);
    double deadline = clock_now() + SHRINK_SECONDS;
    while (attempt->deed && clock_now() < deadline && shrink_next(&shrinker)) {
        prog_copy(&inquiry->prog, &shrinker.candidate);
        struct stmt *call = prog_target(&inquiry->prog);
        struct attempt smaller =
            call->function == function ? inquiry_attempt(inquiry, call) : (struct attempt){0};
        bool is_alike = smaller.deed && strcmp(smaller.deed, attempt->deed) == 0 &&
                        smaller.report.end == attempt->report.end &&
                        smaller.culprit == attempt->culprit && smaller.edges >= attempt->edges;
        if (is_alike)
            inquiry_keep(inquiry, smaller, attempt);
        shrink_judge(&shrinker, is_alike);
    }
    shrink_free(&shrinker);
}

static int compare_tallies(const void *a, const void *b)
{
    const struct tally *left = a, *right = b;
    return left->count != right->count ? (int)right->count - (int)left->count
                                       : strcmp(left->deed, right->deed);
}

static void add_counts(struct inquiry *inquiry, struct study *study, struct words *evidence)
{
    struct arena *arena = inquiry->arena;
    words_add(arena, evidence,
              arena_format(arena, "%zu queued program%s track%s it, and %u of %u new ones worked.",
                           study->tracking.count, plural(study->tracking.count),
                           study->tracking.count == 1 ? "s" : "", study->working_trials,
                           study->trials));
    if (study->failure_count)
        qsort(study->failures, study->failure_count, sizeof *study->failures, compare_tallies);
    size_t most = evidence->count + MOST_FAILURES;
    for (uint32_t i = 0; i < study->failure_count && evidence->count < most; i++) {
        const struct tally *failure = &study->failures[i];
        if (failure->end < CALL_NO_RETURN && study->best.report.end >= CALL_NO_RETURN)
            continue;
        const char *sentence = arena_format(
            arena, "In %u run%s, %s %s.", failure->count, plural(failure->count),
            failure->culprit ? arena_format(arena, "the earlier %s", failure->culprit->name) : "it",
            failure->deed);
        words_add(arena, evidence, plain_text(arena, sentence));
    }
}

static void add_earlier_failures(struct inquiry *inquiry, const struct attempt *attempt,
                                 struct words *evidence)
{
    struct arena *arena = inquiry->arena;
    struct prog *prog = &inquiry->prog;
    const struct stmt *last = attempt->has_timed_out ? NULL : inquiry_load(inquiry, attempt);
    const struct shared_run *run = last ? inquiry_run(inquiry, RUN_OBSERVE) : NULL;
    size_t most = evidence->count + MOST_FAILURES;
    for (uint32_t i = 0; run && i < last->index && evidence->count < most; i++) {
        struct stmt *call = prog->stmts[i];
        if (call->kind == STMT_CALL &&
            results_report(inquiry->rules, prog, run, call).end == CALL_ERROR)
            words_add(
                arena, evidence,
                plain_text(arena,
                           arena_format(arena, "Before it, %s %s.", call->function->name,
                                        deed_describe(arena, inquiry->rules, prog, run, call))));
    }
}

static void add_narrowing_rules(struct inquiry *inquiry, const struct function *function,
                                struct words *evidence)
{
    const struct subject *subject = rules_of(inquiry->rules, function);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->force != FORCE_FULL || !inquiry_may_doubt(rule))
            continue;
        struct buffer line = {0};
        buffer_format(&line, "Its calls keep the rule '");
        rule_print(rule, &line);
        buffer_format(&line, "' (%s).", rule_origin(rule));
        words_add(inquiry->arena, evidence,
                  plain_text(inquiry->arena, buffer_finish(&line, inquiry->arena)));
    }
}

static const char *print_program(struct inquiry *inquiry, const struct attempt *attempt)
{
    struct buffer text = {0};
    inquiry_load(inquiry, attempt);
    text_print(&inquiry->prog, &text);
    return buffer_finish(&text, inquiry->arena);
}

static void add_evidence(struct inquiry *inquiry, struct attempt *cured, struct why *why)
{
    struct study *study = inquiry_study(inquiry, why->subject);
    struct attempt *best = &study->best;
    bool is_cured =
        inquiry_load(inquiry, cured) && prog_target(&inquiry->prog)->function == why->subject;
    shrink(inquiry, is_cured ? cured : best);
    if (best->report.end >= CALL_NO_RETURN && best->report.end != CALL_WORKED) {
        messages_gather(inquiry, best, &why->evidence);
        add_earlier_failures(inquiry, best, &why->evidence);
    }
    if (best->report.end >= CALL_NO_RETURN &&
        (best->report.end != CALL_WORKED || study->is_reached))
        compared_describe(inquiry, compared_in(inquiry, best), &why->evidence);
    add_narrowing_rules(inquiry, why->subject, &why->evidence);
    add_counts(inquiry, study, &why->evidence);
    why->program = print_program(inquiry, is_cured ? cured : best);
}

bool why_find(struct campaign *campaign, const struct function *function, struct why *why,
              struct error *error)
{
    *why = (struct why){0};
    if (!instance_check_readable(campaign->out, error))
        return false;
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    struct inquiry inquiry;
    bool is_open = inquiry_open(&inquiry, campaign, &totals.queue, NULL, true, ALL_SECONDS, error);
    if (is_open) {
        struct attempt cured = {0};
        why->is_reached = inquiry_is_reached(&inquiry, function);
        why->chain = follow_chain(&inquiry, function, &cured);
        for (const struct obstacle *link = why->chain; link; link = link->next)
            if (inquiry_study(&inquiry, link->function)->best.program.size)
                why->subject = link->function;
        if (why->subject)
            add_evidence(&inquiry, &cured, why);
    }
    return inquiry_close(&inquiry, error) && is_open;
}
