// Thousands of inputs may share a cause, and judging one takes up to seconds. So each is first
// replayed and put in a group, and only the first few of a group are judged.
#include "triage/steps.h"

#include "base/clock.h"

#include <string.h>

// For a replay. To judge such a fault takes many seconds, in which dozens of others would be.
#define SLOW_SECONDS 0.03

enum {
    // A bug may hide among inputs that are misuse, so a group without one gets several looks.
    MOST_LOOKS = 4,
    HANG_LOOKS = 2,
};

// Makes the input in hand that of a new finding, or of `old`. Its reproducer may yet lower its
// verdict, and only the finding's own input may lower that of a live one. NULL on failure.
static struct finding *publish(struct triage *triage, struct finding draft, struct finding *old,
                               bool is_own, struct error *error)
{
    if (old) {
        draft.id = old->id;
        draft.functions = old->functions;
        draft.inputs = old->inputs;
    }
    bool written = archive_start_draft(&triage->archive, &draft, error) &&
                   triage->ops->write(triage->state, &draft, error);
    bool is_milder = written && old && !old->gone && draft.verdict > old->verdict;
    if (is_milder && !is_own)
        return old;
    // One of the others that came down to it may still earn the old verdict.
    if (is_milder)
        ledger_outdate(&triage->archive.ledger, STANDING_FOUND, old->id);
    return written ? archive_file_draft(&triage->archive, &draft, error) : NULL;
}

// One that could not be tried gives way only to a verdict that is as grave.
static bool is_better(const struct triage *triage, const struct finding *draft,
                      const struct finding *old)
{
    return old->gone || draft->verdict < old->verdict ||
           (draft->verdict == old->verdict &&
            (old->unchecked || (triage->ops->prefers_data && draft->by_data > old->by_data)));
}

// The finding for the input in hand. NULL on failure.
static struct finding *judge(struct triage *triage, struct group *group, struct error *error)
{
    struct finding draft = {0};
    group->looks++;
    if (!triage->ops->judge(triage->state, false, &draft, error))
        return NULL;
    struct finding *finding = archive_find(&triage->archive, draft.id);
    if (!finding || is_better(triage, &draft, finding))
        finding = publish(triage, draft, finding, false, error);
    if (finding && (!group->finding || finding->verdict < group->finding->verdict))
        group->finding = finding;
    return finding;
}

static enum triage_status replay(struct triage *triage, const struct saved_fault *saved,
                                 bool patient, struct finding **finding, struct error *error)
{
    struct seen_fault seen;
    double start = clock_now();
    enum triage_status status = triage->ops->replay(triage->state, patient, &seen, error);
    if (status != TRIAGE_PENDING)
        return status;
    struct group *group =
        table_obtain(&triage->groups, seen.group, &triage->archive.findings.arena, sizeof *group);
    bool is_hang = seen.kind == FAULT_TIMEOUT;
    bool is_spent = group->looks >= (is_hang ? HANG_LOOKS : MOST_LOOKS) && !saved->is_named;
    struct finding *found = *finding;
    enum fault_news news = triage->ops->recognise(triage->state, group, is_spent, &found);
    if (saved->is_hurried && news == NEWS_MINOR)
        return TRIAGE_PUT_OFF;
    if (saved->must_be_quick && news == NEWS_MAJOR && clock_now() - start > SLOW_SECONDS)
        return TRIAGE_SLOW;
    // A hang costs its whole time limit, which only one that is to be judged gets.
    if (news != NEWS_NONE && is_hang && !patient)
        return replay(triage, saved, true, finding, error);
    if (news != NEWS_NONE)
        found = judge(triage, group, error);
    if (!found)
        return TRIAGE_FAILED;
    found->inputs += found != *finding;
    if (!words_contain(&found->functions, seen.function))
        words_add(&triage->archive.findings.arena, &found->functions, seen.function);
    archive_note_change(&triage->archive, found);
    *finding = found;
    return TRIAGE_FOUND;
}

enum triage_status steps_examine(struct triage *triage, const struct saved_fault *saved,
                                 const struct buffer *bytes, struct finding **finding,
                                 struct error *error)
{
    enum triage_status status = triage->ops->load(triage->state, saved, bytes, error);
    if (status != TRIAGE_PENDING)
        return status;
    if (saved->is_hurried && saved->is_dear)
        return TRIAGE_PUT_OFF;
    return replay(triage, saved, !saved->is_hang, finding, error);
}

// `unchecked` is why it could not be tried, or NULL.
static void note_recheck(struct archive *archive, struct finding *finding, bool is_gone,
                         const char *unchecked)
{
    // The others that came down to it will show whether a fix was whole.
    if (!finding->gone && (is_gone || (unchecked && !finding->unchecked)))
        ledger_outdate(&archive->ledger, STANDING_FOUND, finding->id);
    if (is_gone != finding->gone || unchecked || finding->unchecked)
        archive_note_change(archive, finding);
    finding->gone = is_gone;
    finding->unchecked = unchecked ? arena_format(&archive->findings.arena, "%.*s",
                                                  (int)strcspn(unchecked, "\n"), unchecked)
                                   : NULL;
}

bool steps_recheck(struct triage *triage, struct finding *finding, struct error *error)
{
    enum recheck_result result = triage->ops->recheck(triage->state, finding, error);
    if (result == RECHECK_FAILED || result == RECHECK_SKIPPED)
        return result == RECHECK_SKIPPED;
    if (result == RECHECK_CHANGED || result == RECHECK_OTHER) {
        struct finding draft = {0};
        if (!triage->ops->judge(triage->state, true, &draft, error))
            return false;
        if (result == RECHECK_CHANGED || draft.verdict <= finding->verdict)
            return publish(triage, draft, finding, true, error);
        error_format(error, "its program now meets another fault first. %s", draft.reason);
        result = RECHECK_UNTRIED;
    }
    note_recheck(&triage->archive, finding, result == RECHECK_GONE,
                 result == RECHECK_UNTRIED ? error->text : NULL);
    return true;
}
