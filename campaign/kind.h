// A campaign is of programs, which `build` makes, or of drivers, which `drivers` makes. All that
// differs between the two is in one table, and other code asks that.
#ifndef CAMPAIGN_KIND_H
#define CAMPAIGN_KIND_H

#include "campaign/campaign.h"

struct cov;
struct pace;
struct status;
struct triage;

// Leaves the seed's binary form in `bytes`, and says whether the file had that form.
typedef bool load_seed_step(struct campaign *campaign, const char *path, struct buffer *bytes,
                            bool *is_binary, struct error *why);
// Finds how much of the queue afl-fuzz can take in within `seconds`.
typedef bool time_queue_step(struct campaign *campaign, const struct file_list *queue,
                             double seconds, struct pace *pace, struct error *error);
// Fills in a zeroed status. `seeds` may be NULL.
typedef bool read_status_step(struct campaign *campaign, const struct file_list *queue,
                              const struct file_list *seeds, struct status *status,
                              struct error *error);
typedef bool link_for_cov_step(struct cov *cov, struct error *error);
// Counts the fates of the inputs, and leaves their raw profiles.
typedef bool replay_for_cov_step(struct cov *cov, const struct file_list *inputs,
                                 struct error *error);

struct campaign_kind {
    const char *input;  // The word for what its harness runs.
    const char *file;   // The one that describes what the harness calls.
    bool has_api;       // So it has functions, rules, a pilot and samples.
    bool needs_headers; // To be built again.

    // `dir` is the folder as the user named it.
    bool (*load)(struct campaign *campaign, const char *dir, struct error *error);
    bool (*build_again)(const char *dir, const struct recipe *last, struct error *error);
    // The next two come before afl-fuzz starts, and may be NULL.
    bool (*repair)(struct campaign *campaign, const char *instance, struct error *error);
    bool (*check_queue)(const char *harness, const struct file_list *queue, struct error *error);

    bool (*open_triage)(struct campaign *campaign, struct triage *triage, struct error *error);
    load_seed_step *load_seed;
    time_queue_step *time_queue;
    read_status_step *read_status;
    link_for_cov_step *link_for_cov;
    replay_for_cov_step *replay_for_cov;
};

// A folder that is no campaign yet counts as one of programs.
const struct campaign_kind *campaign_kind_of(const char *dir);

// These are only for the table. Each is in the file that its prefix names.
load_seed_step new_seeds_load_program, new_seeds_load_input;
time_queue_step start_queue_time_programs, start_queue_time_inputs;
read_status_step status_read_programs, status_read_drivers;
link_for_cov_step cov_link_programs, cov_link_drivers;
replay_for_cov_step cov_replay_programs, cov_replay_inputs;

#endif
