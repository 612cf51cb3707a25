#include "drivers/trial.h"

#include "base/file.h"
#include "runner/fault.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LIMIT_REPORT_SIZE = 1 << 30,
    LONGEST_CLAUSE = 200,
};

void trial_free(struct trial *trial)
{
    arena_free(&trial->arena);
    *trial = (struct trial){0};
}

static void take_note(struct trial *trial, struct note note)
{
    ARENA_PUSH(&trial->arena, trial->notes, trial->count, note);
    if (note.kind == NOTE_FAILED && !trial->failure)
        trial->failure = (const char *)note.data;
    if (note.kind == NOTE_ENDED && !trial->failure) {
        trial->passes++;
        trial->microseconds = note.id;
    }
    if (note.kind == NOTE_FAULT && note.size == sizeof trial->fault)
        memcpy(&trial->fault, note.data, note.size);
    if (note.kind == NOTE_FRAMES) {
        trial->frames = (const struct shared_frame *)note.data;
        trial->frame_count = note.size / sizeof *trial->frames;
    }
}

static void read_notes(struct trial *trial, const struct buffer *report)
{
    struct driver_note head;
    for (size_t at = 0; report->size - at >= sizeof head; at += head.size) {
        memcpy(&head, report->data + at, sizeof head);
        at += sizeof head;
        if (head.size > report->size - at)
            return;
        uint8_t *data =
            memcpy(arena_alloc(&trial->arena, head.size + 1), report->data + at, head.size);
        take_note(trial, (struct note){head.kind, head.id, data, head.size});
    }
}

static const char *last_line(struct arena *arena, struct buffer *text)
{
    while (text->size && text->data[text->size - 1] == '\n')
        text->size--;
    const char *end = strrchr(buffer_text(text), '\n');
    return arena_format(arena, "%s", end ? end + 1 : buffer_text(text));
}

// The user's settings for AFL++ and the frameworks do not apply.
static struct command trial_command(struct arena *arena, const char *dir, unsigned milliseconds)
{
    struct command command = {0};
    words_add(arena, &command.argv, arena_format(arena, "%s/harness", dir));
    WORDS_ADD(arena, &command.environment, "AFL_*", "__AFL_*", "GTEST_*", "BOOST_TEST_*",
              "?*SAN_OPTIONS", arena_format(arena, DRIVER_LIMIT_VARIABLE "=%u", milliseconds));
    return command;
}

// The harness opens both by the path that this gives.
static const char *open_in_memory(struct arena *arena, const struct buffer *contents, int *fd)
{
    *fd = memfd_create("trial", 0);
    bool is_ready = *fd >= 0 && (!contents || write(*fd, contents->data, contents->size) ==
                                                  (ssize_t)contents->size);
    return is_ready ? arena_format(arena, "/proc/self/fd/%d", *fd) : NULL;
}

bool trial_run(struct trial *trial, const struct trial_plan *plan, struct error *error)
{
    trial_free(trial);
    struct arena *arena = &trial->arena;
    struct command command = trial_command(arena, plan->dir, plan->milliseconds);
    struct process_result result = {0};
    int fds[2];
    const char *input = open_in_memory(arena, plan->input, &fds[0]);
    const char *report = open_in_memory(arena, NULL, &fds[1]);
    bool ran =
        (input && report) || error_set(error, "cannot make a file in memory: %s", strerror(errno));
    if (ran) {
        words_add(arena, &command.argv, plan->input ? input : "--list");
        words_add(arena, &command.environment,
                  arena_format(arena, DRIVER_REPORT_VARIABLE "=%s", report));
        if (plan->recording)
            words_add(arena, &command.environment,
                      arena_format(arena, DRIVER_RECORD_VARIABLE "=%s", plan->recording));
        if (plan->profiles)
            WORDS_ADD(arena, &command.environment,
                      arena_format(arena, DRIVER_PROFILES_VARIABLE "=%s", plan->profiles),
                      arena_format(arena, "LLVM_PROFILE_FILE=%s/%%m.profraw", plan->profiles));
        if (plan->twice)
            words_add(arena, &command.environment, DRIVER_TWICE_VARIABLE "=1");
        ran = process_run(&command, &result, error) &&
              file_read(report, LIMIT_REPORT_SIZE, &result.output, error);
    }
    read_notes(trial, &result.output);
    trial->status = result.status;
    trial->last_words = last_line(arena, &result.messages);
    process_result_free(&result);
    close(fds[0]);
    close(fds[1]);
    return ran;
}

const struct note *trial_find(const struct trial *trial, enum note_kind kind, uint32_t id)
{
    for (size_t i = 0; i < trial->count; i++)
        if (trial->notes[i].kind == kind && trial->notes[i].id == id)
            return &trial->notes[i];
    return NULL;
}

// On one line, with single spaces.
static const char *as_clause(struct arena *arena, const char *text)
{
    char *clause = arena_alloc(arena, LONGEST_CLAUSE + 1), *end = clause;
    for (; *text && end < clause + LONGEST_CLAUSE; text++)
        if ((unsigned char)*text > ' ')
            *end++ = *text;
        else if (end > clause && (unsigned char)text[1] > ' ')
            *end++ = ' ';
    return clause;
}

const char *trial_explain(const struct trial *trial, struct arena *arena)
{
    struct buffer text = {0};
    if (trial->failure) {
        buffer_format(&text, "%s", trial->failure);
    } else if (trial->fault.kind) {
        buffer_format(&text, "it ");
        fault_describe(&trial->fault, &text);
    } else {
        buffer_format(&text, "it ends with status %d%s%s", trial->status,
                      *trial->last_words ? ": " : "", trial->last_words);
    }
    const char *clause = as_clause(arena, buffer_text(&text));
    buffer_free(&text);
    return clause;
}
