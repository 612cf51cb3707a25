#include "drivers/test_run.h"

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

void test_run_free(struct test_run *run)
{
    arena_free(&run->arena);
    *run = (struct test_run){0};
}

static void take_note(struct test_run *run, struct note note)
{
    ARENA_PUSH(&run->arena, run->notes, run->count, note);
    if (note.kind == NOTE_FAILED && !run->failure)
        run->failure = (const char *)note.data;
    if (note.kind == NOTE_ENDED && !run->failure) {
        run->passes++;
        run->microseconds = note.id;
    }
    if (note.kind == NOTE_FAULT && note.size == sizeof run->fault)
        memcpy(&run->fault, note.data, note.size);
    if (note.kind == NOTE_FRAMES) {
        run->frames = (const struct shared_frame *)note.data;
        run->frame_count = note.size / sizeof *run->frames;
    }
}

static void read_notes(struct test_run *run, const struct buffer *report)
{
    struct driver_note head;
    for (size_t at = 0; report->size - at >= sizeof head; at += head.size) {
        memcpy(&head, report->data + at, sizeof head);
        at += sizeof head;
        if (head.size > report->size - at)
            return;
        uint8_t *data =
            memcpy(arena_alloc(&run->arena, head.size + 1), report->data + at, head.size);
        take_note(run, (struct note){head.kind, head.id, data, head.size});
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
    *fd = memfd_create("run", 0);
    bool is_ready = *fd >= 0 && (!contents || write(*fd, contents->data, contents->size) ==
                                                  (ssize_t)contents->size);
    return is_ready ? arena_format(arena, "/proc/self/fd/%d", *fd) : NULL;
}

bool test_run(struct test_run *run, const struct test_request *request, struct error *error)
{
    test_run_free(run);
    struct arena *arena = &run->arena;
    struct command command = trial_command(arena, request->dir, request->milliseconds);
    struct process_result result = {0};
    int fds[2];
    const char *input = open_in_memory(arena, request->input, &fds[0]);
    const char *report = open_in_memory(arena, NULL, &fds[1]);
    bool ran =
        (input && report) || error_set(error, "cannot make a file in memory: %s", strerror(errno));
    if (ran) {
        words_add(arena, &command.argv, request->input ? input : "--list");
        words_add(arena, &command.environment,
                  arena_format(arena, DRIVER_REPORT_VARIABLE "=%s", report));
        if (request->recording)
            words_add(arena, &command.environment,
                      arena_format(arena, DRIVER_RECORD_VARIABLE "=%s", request->recording));
        if (request->profiles)
            WORDS_ADD(arena, &command.environment,
                      arena_format(arena, DRIVER_PROFILES_VARIABLE "=%s", request->profiles),
                      arena_format(arena, "LLVM_PROFILE_FILE=%s/%%m.profraw", request->profiles));
        if (request->twice)
            words_add(arena, &command.environment, DRIVER_TWICE_VARIABLE "=1");
        ran = process_run(&command, &result, error) &&
              file_read(report, LIMIT_REPORT_SIZE, &result.output, error);
    }
    read_notes(run, &result.output);
    run->status = result.status;
    run->last_words = last_line(arena, &result.messages);
    process_result_free(&result);
    close(fds[0]);
    close(fds[1]);
    return ran;
}

const struct note *test_run_find(const struct test_run *run, enum note_kind kind, uint32_t id)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->notes[i].kind == kind && run->notes[i].id == id)
            return &run->notes[i];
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

const char *test_run_explain(const struct test_run *run, struct arena *arena)
{
    struct buffer text = {0};
    if (run->failure) {
        buffer_format(&text, "%s", run->failure);
    } else if (run->fault.kind) {
        buffer_format(&text, "it ");
        fault_describe(&run->fault, &text);
    } else {
        buffer_format(&text, "it ends with status %d%s%s", run->status,
                      *run->last_words ? ": " : "", run->last_words);
    }
    const char *clause = as_clause(arena, buffer_text(&text));
    buffer_free(&text);
    return clause;
}
