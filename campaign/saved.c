#include "campaign/saved.h"

#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "prog/text/text.h"
#include "runner/fault.h"

#include <string.h>
#include <unistd.h>

// From the likeliest to be a bug down.
enum promise {
    PROMISE_CRASH,     // No rule explains it.
    PROMISE_DOUBTFUL,  // It is from before the pilot's end, or did not happen twice.
    PROMISE_COST,      // It ran out of time or memory.
    PROMISE_EXPLAINED, // The learner has examined it, and blamed a rule.
    PROMISES,
};

static void add(struct saved_faults *faults, struct arena *arena, struct saved_fault fault)
{
    ARENA_PUSH(arena, faults->items, faults->count, fault);
}

// The learner names a fault by its function, kind, signature and label, with commas between.
static void add_learners(struct saved_faults lists[PROMISES], struct arena *arena, const char *path)
{
    const char *rest = strchrnul(file_name(path), ',');
    struct saved_fault fault = {path, .is_explainable = true};
    enum promise promise = PROMISE_DOUBTFUL;
    bool is_explained = strstr(rest, "," FAULT_LABEL_EXPLAINED);
    fault.was_explained = is_explained;
    fault.awaits_pilot = is_explained || strstr(rest, "," FAULT_LABEL_EARLY);
    fault.is_hang = strstr(rest, fault_kind_name(FAULT_TIMEOUT));
    for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        fault.is_dear |=
            fault_kind_has(kind, FAULT_IS_OUR_LIMIT) && strstr(rest, fault_kind_name(kind));
    if (is_explained)
        promise = PROMISE_EXPLAINED;
    else if (fault.is_dear)
        promise = PROMISE_COST;
    else if (strstr(rest, "," FAULT_LABEL_CRASH))
        promise = PROMISE_CRASH;
    // Time or memory that a rule accounts for is never a finding.
    if (!is_explained || !fault.is_dear)
        add(&lists[promise], arena, fault);
}

static void add_orphan(struct saved_faults *faults, struct arena *arena, const char *folder,
                       const char *name)
{
    struct file_list files = {0};
    if (!file_exists(arena_format(arena, "%s/finding.json", folder)))
        file_list(folder, arena, &files);
    const char *path = arena_format(arena, "%s/%s", folder, name);
    const char *text = arena_format(arena, "%s.txt", path);
    if (files.count)
        add(faults, arena,
            (struct saved_fault){.path = !file_exists(path) && file_exists(text) ? text : path});
}

struct saved_faults saved_list(const struct campaign *campaign, struct arena *arena)
{
    struct saved_faults lists[PROMISES] = {0}, sorted = {0};
    struct file_list folders = {0}, kept = {0};
    struct totals totals = instance_totals(campaign->out, arena);
    file_list(arena_format(arena, "%s/findings", campaign->dir), arena, &folders);
    file_list(arena_format(arena, "%s/faults", campaign->dir), arena, &kept);
    for (size_t i = 0; i < folders.count; i++)
        add_orphan(&lists[PROMISE_CRASH], arena, folders.paths[i], campaign->kind->input);
    for (size_t i = 0; i < totals.crashes.count; i++)
        add(&lists[PROMISE_CRASH], arena, (struct saved_fault){.path = totals.crashes.paths[i]});
    for (size_t i = 0; i < totals.hangs.count; i++)
        add(&lists[PROMISE_COST], arena,
            (struct saved_fault){totals.hangs.paths[i], .is_hang = true, .is_dear = true});
    for (size_t i = 0; i < kept.count; i++)
        add_learners(lists, arena, kept.paths[i]);
    for (enum promise promise = PROMISE_CRASH; promise < PROMISES; promise++)
        for (size_t i = 0; i < lists[promise].count; i++)
            add(&sorted, arena, lists[promise].items[i]);
    return sorted;
}

struct saved_faults saved_named(const struct words *names, struct arena *arena)
{
    struct saved_faults faults = {0};
    for (size_t i = 0; i < names->count; i++) {
        struct file_list inside = {0};
        file_list(names->items[i], arena, &inside);
        for (size_t j = 0; j < inside.count; j++)
            if (strcmp(file_name(inside.paths[j]), "README.txt") != 0)
                add(&faults, arena, (struct saved_fault){inside.paths[j], .is_named = true});
        // A folder that cannot be listed is not an empty one, and fails as a file.
        if (access(arena_format(arena, "%s/.", names->items[i]), R_OK) != 0)
            add(&faults, arena, (struct saved_fault){names->items[i], .is_named = true});
    }
    return faults;
}

struct unexamined_list saved_unexamined(const struct saved_faults *faults,
                                        const struct archive *archive, struct arena *arena)
{
    struct unexamined_list list = {0};
    struct buffer bytes = {0};
    for (size_t i = 0; i < faults->count; i++) {
        const char *path = faults->items[i].path;
        if (faults->items[i].was_explained)
            continue;
        struct error error;
        struct ledger_entry entry = {.standing = STANDING_UNFIT, .text = error.text};
        if (file_read(path, LIMIT_TEXT_SIZE, &bytes, &error))
            entry = archive_recall(archive, &bytes);
        const char *reason =
            entry.standing == STANDING_UNFIT ? arena_format(arena, "%s", entry.text) : NULL;
        if (reason || entry.standing == STANDING_NEW || entry.standing == STANDING_STALE)
            ARENA_PUSH(arena, list.items, list.count, ((struct unexamined){path, reason}));
    }
    for (uint32_t i = 0; archive->is_new_build && i < archive->findings.count; i++) {
        const struct finding *finding = archive->findings.items[i];
        if (finding->gone || finding->verdict != VERDICT_BUG)
            ARENA_PUSH(arena, list.items, list.count, ((struct unexamined){finding->folder, NULL}));
    }
    buffer_free(&bytes);
    return list;
}
