#include "protocol/backlog.h"

#include "base/clock.h"
#include "base/hash.h"
#include "protocol/wire.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// In place of BACKLOG_NEW, once a program was fed and afl-fuzz had no use for it.
#define TRIED "id:old"

enum standing {
    NEVER_RUN,
    WAS_QUEUED,
    ADDED_NOTHING,
    STANDINGS,
};

bool backlog_is_new(const char *path)
{
    return strncmp(file_name(path), BACKLOG_NEW, strlen(BACKLOG_NEW)) == 0;
}

static enum standing standing_of(const char *path)
{
    if (backlog_is_new(path))
        return NEVER_RUN;
    return strncmp(file_name(path), TRIED, strlen(TRIED)) == 0 ? ADDED_NOTHING : WAS_QUEUED;
}

void backlog_order(struct file_list *queue, struct arena *arena)
{
    struct file_list ordered = {0};
    for (enum standing standing = 0; standing < STANDINGS; standing++)
        for (size_t i = 0; i < queue->count; i++)
            if (standing_of(queue->paths[i]) == standing)
                ARENA_PUSH(arena, ordered.paths, ordered.count, queue->paths[i]);
    *queue = ordered;
}

// A name keeps its place in the order, and what afl-fuzz wrote after the number. The hash of the
// old name keeps it from replacing another file when it goes back to the queue.
bool backlog_add(const char *instance, const struct file_list *programs, struct error *error)
{
    struct arena arena = {0};
    const char *folder = file_join(&arena, instance, BACKLOG_FOLDER);
    bool done = programs->count == 0 || file_make_folder(folder, error);
    for (size_t i = 0; done && i < programs->count; i++) {
        const char *name = file_name(programs->paths[i]);
        done = file_move(programs->paths[i],
                         arena_format(&arena, "%s/" BACKLOG_NEW "%07zu-%08" PRIx32 "%.180s", folder,
                                      i, (uint32_t)hash_text(name, 0), strchrnul(name, ',')),
                         error);
    }
    arena_free(&arena);
    return done;
}

bool backlog_return(const char *instance, struct error *error)
{
    struct arena arena = {0};
    struct file_list files = {0};
    const char *folder = file_join(&arena, instance, BACKLOG_FOLDER);
    const char *queue = file_join(&arena, instance, "queue");
    file_list(folder, &arena, &files);
    bool done = files.count == 0 || file_make_folder(queue, error);
    for (size_t i = 0; done && i < files.count; i++)
        done =
            file_move(files.paths[i], file_join(&arena, queue, file_name(files.paths[i])), error);
    rmdir(folder);
    arena_free(&arena);
    return done;
}

void backlog_open(struct backlog *backlog, const char *instance)
{
    struct arena *arena = &backlog->arena;
    backlog->instance = arena_format(arena, "%s", instance);
    file_list(file_join(arena, instance, BACKLOG_FOLDER), arena, &backlog->files);
}

void backlog_close(struct backlog *backlog)
{
    if (backlog->instance)
        backlog_return(backlog->instance, NULL);
    buffer_free(&backlog->program);
    arena_free(&backlog->arena);
}

static void mark_tried(struct backlog *backlog, const char *path)
{
    if (backlog_is_new(path))
        rename(path, arena_format(&backlog->arena, "%s/" BACKLOG_FOLDER "/" TRIED "%s",
                                  backlog->instance, file_name(path) + strlen(BACKLOG_NEW)));
}

void backlog_settle(struct backlog *backlog)
{
    if (backlog->in_hand)
        mark_tried(backlog, backlog->in_hand);
    if (backlog->fed_at > 0)
        backlog->next_feed = clock_after_rest(backlog->fed_at, 0.5);
    backlog->in_hand = NULL;
    backlog->fed_at = 0;
}

const struct buffer *backlog_next(struct backlog *backlog)
{
    if (backlog->next == backlog->files.count)
        return NULL;
    double now = clock_now();
    if (now < backlog->next_feed)
        return NULL;
    const char *path = backlog->files.paths[backlog->next++];
    if (!file_read(path, LIMIT_FILE_SIZE, &backlog->program, NULL) || !backlog->program.size)
        return NULL;
    backlog->in_hand = path;
    backlog->fed_at = now;
    return &backlog->program;
}

// afl-fuzz's own stages may have made the file, so it has to be compared.
void backlog_note_queued(struct backlog *backlog, const char *path)
{
    if (backlog->in_hand && file_holds(path, &backlog->program)) {
        unlink(backlog->in_hand);
        backlog->in_hand = NULL;
    }
}
