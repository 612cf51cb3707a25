// The folder `findings/`: the findings, and the ledger of what each saved fault came down to. It is
// whole whenever triage fails or is killed, and holds nothing that was not seen through.
#ifndef TRIAGE_ARCHIVE_H
#define TRIAGE_ARCHIVE_H

#include "base/buffer.h"
#include "triage/finding.h"
#include "triage/ledger.h"

struct archive {
    const char *dir;
    const struct words *libraries; // Those that a report names. Set by whoever files findings.
    struct findings findings;      // Its arena holds all else that lasts.
    struct ledger ledger;
    uint64_t stamp;    // Of the build.
    bool is_new_build; // The findings had not been tried on it when the archive was opened.
    struct table by_id;
    struct table changed; // Findings whose reports must be written again.
};

// Only reads. The archive must be closed whatever the outcome.
bool archive_open(struct archive *archive, const char *dir, struct error *error);
// Writes what has changed.
bool archive_save(struct archive *archive, struct error *error);
void archive_close(struct archive *archive);

// NULL if there is none.
struct finding *archive_find(const struct archive *archive, const char *id);
// What is known of the file with these bytes. One whose finding was deleted is stale.
struct ledger_entry archive_recall(const struct archive *archive, const struct buffer *bytes);

// Has the finding's report written again.
void archive_note_change(struct archive *archive, struct finding *finding);
// Notes that all the findings have been tried on this build.
void archive_note_build(struct archive *archive);
// Whether its reproducer did not show it, and now might.
bool archive_wants_reproducer(const struct archive *archive, const struct finding *finding);

// Points a copy of a finding, or a new one, at an empty folder for its files.
bool archive_start_draft(struct archive *archive, struct finding *draft, struct error *error);
// Adds the report, and moves the files into place. Gives the finding with the draft's id, which is
// now like it; NULL on failure.
struct finding *archive_file_draft(struct archive *archive, struct finding *draft,
                                   struct error *error);
// Removes what is left of one in the campaign `dir`.
void archive_drop_draft(const char *dir);

#endif
