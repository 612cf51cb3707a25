#include "afl-mutator/audit.h"

#include "base/clock.h"
#include "base/hash.h"
#include "learn/examine.h"
#include "learn/oracles/silent.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

#include <stdlib.h>

#define ENTRY_SHARE 0.04
#define SAMPLE_SHARE 0.03
#define EXAMINE_SECONDS 0.3

void audit_close(struct audit *audit)
{
    free(audit->entries);
    prog_free(&audit->prog);
}

void audit_note_entry(struct audit *audit, const struct entry *entry)
{
    audit->entries =
        memory_resize(audit->entries, (audit->entry_count + 1) * sizeof(struct entry *));
    audit->entries[audit->entry_count++] = entry;
}

// Such a fault would not kill afl-fuzz's harness, so it is not sent there.
static void examine_exactly(struct audit *audit)
{
    struct learner *learner = audit->learner;
    learner->run_flags = RUN_EXACT | RUN_HASTY;
    const struct shared_run *run = learner_run(learner, &audit->prog, 0, LEARNER_TIMEOUT_MS);
    if (run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_TIMEOUT)
        examine_fault(learner, &audit->prog, &run->fault, EXAMINE_SECONDS);
    learner->run_flags = 0;
}

// In one run, which shows most of what the several would. False if it took those.
static bool screen(struct audit *audit)
{
    const struct shared_run *run =
        learner_run(audit->learner, &audit->prog, RUN_EXACT | RUN_SCREEN, LEARNER_TIMEOUT_MS);
    bool is_suspect =
        (run->outcome == OUTCOME_FAULT && !learner_ran_out(run)) || run->exact.windows > 1;
    if (is_suspect)
        examine_exactly(audit);
    return !is_suspect;
}

void audit_attend(struct audit *audit)
{
    audit->now = clock_now();
    while (audit->entry_count > 0 && share_is_open(&audit->checking, audit->now)) {
        const struct entry *entry = audit->entries[--audit->entry_count];
        double start = clock_now();
        bool is_read = binary_decode(&audit->prog, entry->program.bytes, entry->program.size, NULL);
        if (is_read && entry->novelty == NOVELTY_EDGE)
            examine_exactly(audit);
        else if (is_read)
            screen(audit);
        share_pay(&audit->checking, start, ENTRY_SHARE);
    }
}

void audit_offer(struct audit *audit, struct word program, const struct function *function,
                 uint64_t allocated)
{
    if (!share_is_open(&audit->sampling, audit->now))
        return;
    bool *sampled = &audit->sampled[hash_number(allocated, function->hash) % AUDIT_KINDS];
    // A sample like an earlier one gets only the older half of the time that is saved up.
    if (*sampled && !share_is_open(&audit->sampling, audit->now - SHARE_SAVED_SECONDS / 2))
        return;
    *sampled = true;
    double start = clock_now();
    if (binary_decode(&audit->prog, program.bytes, program.size, NULL) &&
        refine_check(&audit->prog, audit->learner->rules, NULL) && screen(audit) &&
        technique_is_on(TECHNIQUE_ORACLES))
        silent_check(audit->learner, &audit->prog);
    share_pay(&audit->sampling, start, SAMPLE_SHARE);
}
