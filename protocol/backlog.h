// afl-fuzz runs its whole queue several times before it starts to fuzz. So a long queue is cut down
// to what it can take in quickly, and the rest wait in a folder beside it, from which the mutator
// feeds them in. A program leaves that folder only once the queue has it, so none is ever lost.
#ifndef PROTOCOL_BACKLOG_H
#define PROTOCOL_BACKLOG_H

#include "base/file.h"

#define BACKLOG_FOLDER "callfuzz_backlog" // In an instance's folder.
// Starts the name of a program in a queue that afl-fuzz is yet to run.
#define BACKLOG_NEW "id:new"

bool backlog_is_new(const char *path);

// These three are for an instance that is not running.

// Orders the paths of a queue: those that were never run first, those that added nothing last.
void backlog_order(struct file_list *queue, struct arena *arena);
// Moves these files of the queue to the backlog, to be fed in this order.
bool backlog_add(const char *instance, const struct file_list *programs, struct error *error);
// Moves all that is in the backlog to the queue.
bool backlog_return(const char *instance, struct error *error);

// The mutator's side. A zeroed backlog is empty.
struct backlog {
    struct arena arena;
    const char *instance;
    struct file_list files;
    size_t next;
    const char *in_hand; // The file that was fed last, until it is settled.
    struct buffer program;
    double fed_at, next_feed;
};

void backlog_open(struct backlog *backlog, const char *instance);
// Returns what is left to the queue.
void backlog_close(struct backlog *backlog);
// To be called first when afl-fuzz asks for a program, as it is then done with the last.
void backlog_settle(struct backlog *backlog);
// The program to run in place of a mutated one, or NULL. Feeding gets two thirds of the time.
const struct buffer *backlog_next(struct backlog *backlog);
// For each file that joins the queue.
void backlog_note_queued(struct backlog *backlog, const char *path);

#endif
