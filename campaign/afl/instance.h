// What afl-fuzz leaves in its output folder, where each instance has a folder of its own.
#ifndef CAMPAIGN_AFL_INSTANCE_H
#define CAMPAIGN_AFL_INSTANCE_H

#include "base/file.h"

// Added up over all instances.
struct totals {
    uint64_t executions;
    double executions_per_second;
    double stability;         // A percentage; 100 while nothing has varied.
    struct file_list queue;   // Paths, of the mended copy where there is one.
    struct file_list crashes; // Also those that afl-fuzz set aside when it resumed.
    struct file_list hangs;   // Likewise.
};

// It is safe while afl-fuzz runs. A missing folder has nothing.
struct totals instance_totals(const char *out, struct arena *arena);

struct pulse {
    bool is_alive; // It has run programs in the last few seconds.
    double speed;  // In programs a second, over those seconds.
};

struct pulse instance_pulse(const char *instance);

// afl-fuzz keeps its folders from other users, to whom the queue would look empty.
bool instance_check_readable(const char *out, struct error *error);

// Appends the paths of one instance's programs, also those that wait in its backlog.
void instance_queue(const char *instance, struct arena *arena, struct file_list *list);
// Whether there is an input that a fresh start of afl-fuzz would delete.
bool instance_has_inputs(const char *instance);

// The rest are for an instance that is not running.

// Undoes what a killed afl-fuzz leaves behind, which would cost the next one programs.
bool instance_repair(const char *instance, struct error *error);
// Clears away what would stop afl-fuzz from starting here, or mislead it.
bool instance_make_ready(const char *instance, bool is_main, struct error *error);
// Adds a program to the queue.
bool instance_enqueue(const char *instance, const struct buffer *program, struct error *error);
// Likewise for the file `seed`, whose contents have this hash.
bool instance_enqueue_seed(const char *instance, const char *seed, uint64_t hash,
                           struct error *error);
// Writes one of the queue's files, whole or not at all.
bool instance_put(const char *instance, const char *path, const struct buffer *program,
                  struct error *error);
// Closes the gaps in the queue's numbers, at which other instances would stop reading it.
void instance_renumber(const char *instance);

#endif
