#include "afl-mutator/audit.h"

#include "base/clock.h"
#include "base/hash.h"
#include "learn/examine.h"
#include "prog/binary.h"

#include <math.h>
#include <stdlib.h>

#define ENTRY_SHARE 0.04
#define SAMPLE_SHARE 0.015
// Time that is not used is saved up for so long. A sample like an earlier one gets only the older
// half of that.
#define SAVED_SECONDS 4.0
#define EXAMINE_SECONDS 0.3

struct waiting {
    struct buffer program;
    bool has_new_code;
};

void audit_close(struct audit *audit)
{
    while (audit->entry_count > 0)
        buffer_free(&audit->entries[--audit->entry_count].program);
    free(audit->entries);
    prog_free(&audit->prog);
}

void audit_note_entry(struct audit *audit, const struct prog *entry, bool has_new_code)
{
    struct buffer encoded = {0};
    if (!binary_encode(entry, &encoded, NULL)) {
        buffer_free(&encoded);
        return;
    }
    audit->entries =
        memory_resize(audit->entries, (audit->entry_count + 1) * sizeof *audit->entries);
    audit->entries[audit->entry_count++] = (struct waiting){encoded, has_new_code};
}

// Such a fault would not kill afl-fuzz's harness, so it is not sent there.
static void examine_exactly(struct audit *audit)
{
    struct learner *learner = audit->learner;
    learner->run_flags = RUN_EXACT;
    const struct shared_run *run = learner_run(learner, &audit->prog, 0, LEARNER_TIMEOUT_MS);
    if (run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_TIMEOUT)
        examine_fault(learner, &audit->prog, &run->fault, EXAMINE_SECONDS);
    learner->run_flags = 0;
}

// In one run, which shows most of what the several would.
static void screen(struct audit *audit)
{
    const struct shared_run *run =
        learner_run(audit->learner, &audit->prog, RUN_EXACT | RUN_SCREEN, LEARNER_TIMEOUT_MS);
    if ((run->outcome == OUTCOME_FAULT && !learner_ran_out(run)) || run->exact.windows > 1)
        examine_exactly(audit);
}

static void pay(double *from, double start, double share)
{
    *from = fmax(*from, start - SAVED_SECONDS) + (clock_now() - start) / share;
}

static void check_entry(struct audit *audit, double now)
{
    struct waiting *entry = &audit->entries[--audit->entry_count];
    if (binary_decode(&audit->prog, entry->program.data, entry->program.size, NULL))
        (entry->has_new_code ? examine_exactly : screen)(audit);
    buffer_free(&entry->program);
    pay(&audit->entries_from, now, ENTRY_SHARE);
}

static void check_sample(struct audit *audit, const struct prog *prog, uint64_t allocated,
                         double now)
{
    bool *sampled =
        &audit->sampled[hash_number(allocated, prog_target(prog)->function->hash) % AUDIT_KINDS];
    if (*sampled && now < audit->samples_from + SAVED_SECONDS / 2)
        return;
    *sampled = true;
    prog_copy(&audit->prog, prog);
    screen(audit);
    pay(&audit->samples_from, now, SAMPLE_SHARE);
}

void audit_attend(struct audit *audit, const struct prog *latest, const struct shared_run *run)
{
    double now = clock_now();
    if (audit->entry_count > 0 && now >= audit->entries_from)
        check_entry(audit, now);
    else if (latest && now >= audit->samples_from && run->outcome != OUTCOME_FAULT &&
             run->allocated > 0 && prog_target(latest))
        check_sample(audit, latest, run->allocated, now);
}
