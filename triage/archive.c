#include "triage/archive.h"

#include "base/file.h"
#include "base/hash.h"
#include "triage/publish.h"
#include "triage/reproduce.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRAFT "findings/.draft"
#define LEDGER "findings/.ledger"
// The ledger's entry for the build that its other entries hold for.
#define STAMP_ID "build"

static uint64_t stamp_build(struct archive *archive)
{
    static const char *const parts[] = {"build.json", "harness"};
    struct buffer part = {0};
    uint64_t stamp = hash_text(STAMP_ID, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (file_read(file_join(&archive->findings.arena, archive->dir, parts[i]), SIZE_MAX / 2,
                      &part, NULL))
            stamp = hash_bytes(part.data, part.size, stamp);
    buffer_free(&part);
    return stamp;
}

bool archive_open(struct archive *archive, const char *dir, struct error *error)
{
    *archive = (struct archive){.dir = dir};
    if (!findings_load(&archive->findings, dir, error))
        return false;
    for (uint32_t i = 0; i < archive->findings.count; i++) {
        struct finding *finding = archive->findings.items[i];
        table_put(&archive->by_id, hash_text(finding->id, 0), finding);
    }
    ledger_load(&archive->ledger, file_join(&archive->findings.arena, dir, LEDGER));
    archive->stamp = stamp_build(archive);
    archive->is_new_build =
        ledger_find(&archive->ledger, archive->stamp).standing != STANDING_FOUND;
    // What did not fault with another build may with this one.
    if (archive->is_new_build) {
        ledger_outdate(&archive->ledger, STANDING_HARMLESS, "");
        ledger_outdate(&archive->ledger, STANDING_FOUND, STAMP_ID);
    }
    return true;
}

bool archive_save(struct archive *archive, struct error *error)
{
    for (uint32_t i = 0; i < archive->findings.count; i++) {
        const struct finding *finding = archive->findings.items[i];
        // The user may have deleted it meanwhile.
        if (table_get(&archive->changed, (uintptr_t)finding) && file_exists(finding->folder) &&
            !publish_report(finding, archive->libraries, error))
            return false;
    }
    table_free(&archive->changed);
    return ledger_save(&archive->ledger, file_join(&archive->findings.arena, archive->dir, LEDGER),
                       error);
}

void archive_close(struct archive *archive)
{
    table_free(&archive->by_id);
    table_free(&archive->changed);
    ledger_free(&archive->ledger);
    findings_free(&archive->findings);
}

struct finding *archive_find(const struct archive *archive, const char *id)
{
    return table_get(&archive->by_id, hash_text(id, 0));
}

struct ledger_entry archive_recall(const struct archive *archive, const struct buffer *bytes)
{
    struct ledger_entry entry =
        ledger_find(&archive->ledger, hash_bytes(bytes->data, bytes->size, 0));
    if (entry.standing == STANDING_FOUND && !archive_find(archive, entry.text))
        return (struct ledger_entry){entry.hash, STANDING_STALE, ""};
    return entry;
}

void archive_note_change(struct archive *archive, struct finding *finding)
{
    table_put(&archive->changed, (uintptr_t)finding, finding);
}

void archive_note_build(struct archive *archive)
{
    ledger_note(&archive->ledger, archive->stamp, STANDING_FOUND, STAMP_ID);
}

bool archive_wants_reproducer(const struct archive *archive, const struct finding *finding)
{
    return !finding->reproduced && finding->verdict != VERDICT_MISUSE &&
           !finding_is_unbuilt(finding) &&
           (archive->is_new_build || strncmp(finding->reproduction, REPRODUCTION_REJECTED,
                                             strlen(REPRODUCTION_REJECTED)) == 0);
}

bool archive_start_draft(struct archive *archive, struct finding *draft, struct error *error)
{
    draft->folder = file_join(&archive->findings.arena, archive->dir, DRAFT);
    draft->gone = draft->reproduced = false;
    draft->reproduction = FINDING_UNBUILT;
    draft->unchecked = NULL;
    archive_drop_draft(archive->dir);
    return file_make_folder(draft->folder, error);
}

// A folder that is there may hold files of the user's too.
static bool move_files(struct archive *archive, const char *from, const char *to,
                       struct error *error)
{
    if (!file_exists(to))
        return file_move(from, to, error);
    struct file_list files = {0};
    file_list(from, &archive->findings.arena, &files);
    for (size_t i = 0; i < files.count; i++)
        if (!file_move(files.paths[i],
                       file_join(&archive->findings.arena, to, file_name(files.paths[i])), error))
            return false;
    return true;
}

struct finding *archive_file_draft(struct archive *archive, struct finding *draft,
                                   struct error *error)
{
    struct findings *findings = &archive->findings;
    const char *folder = arena_format(&findings->arena, "%s/findings/%s", archive->dir, draft->id);
    words_add_once(&findings->arena, &draft->functions, draft->function);
    if (!publish_report(draft, archive->libraries, error) ||
        !move_files(archive, draft->folder, folder, error))
        return NULL;
    struct finding *finding = archive_find(archive, draft->id);
    if (!finding) {
        finding = arena_alloc(&findings->arena, sizeof *finding);
        ARENA_PUSH(&findings->arena, findings->items, findings->count, finding);
        table_put(&archive->by_id, hash_text(draft->id, 0), finding);
    }
    *finding = *draft;
    finding->folder = folder;
    return finding;
}

void archive_drop_draft(const char *dir)
{
    char *folder = memory_format("%s/" DRAFT, dir);
    file_empty_folder(folder);
    rmdir(folder);
    free(folder);
}
