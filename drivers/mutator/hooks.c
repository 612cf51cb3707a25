// The mutator for drivers that were made of tests. It edits one field at a time, since a test's
// checks let few changes through together. Tests differ a thousandfold in speed, so each gets an
// equal share of the time, and not of the runs.
#include "afl-mutator/hooks.h"

#include "afl-mutator/home.h"
#include "base/clock.h"
#include "base/table.h"
#include "dict/dictionary.h"
#include "drivers/mutator/edit.h"
#include "protocol/backlog.h"
#include "protocol/effort.h"

#include <stdlib.h>

#define TURN_SECONDS 0.05
#define LOG_SECONDS 2.0

enum {
    RUNS_A_TURN = 1024,
};

struct mutator {
    struct editor editor;
    struct arena arena;
    struct table accounts; // Seconds spent, by the hash of a driver's name.
    double *account, total;
    double turn_start;
    bool has_run;
    uint64_t runs;
    double logged; // When they last were.
    double began;
    const char *instance; // Its folder, or NULL outside afl-fuzz.
    struct backlog backlog;
    struct file_list firsts; // Those that afl-fuzz started with, and that are yet to be repeated.
};

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct mutator *mutator = memory_alloc(sizeof *mutator);
    struct error error;
    char *dir = home_find();
    mutator->editor = (struct editor){.rng = {seed}, .api = api_new(sizeof(void *))};
    if (!dictionary_load(mutator->editor.api, dir, &error))
        home_give_up(error.text);
    free(dir);
    mutator->instance = home_instance();
    if (mutator->instance)
        backlog_open(&mutator->backlog, mutator->instance);
    return mutator;
}

// A driver's harness does not say how an input ended, so each counts as done.
static void log_runs(struct mutator *mutator)
{
    struct error error;
    mutator->logged = clock_now();
    struct effort effort = {.made = mutator->runs,
                            .outcomes = {[OUTCOME_DONE] = mutator->runs},
                            .seconds = mutator->runs ? mutator->logged - mutator->began : 0};
    if (!mutator->instance)
        return;
    home_log(mutator->instance, mutator->runs, 0);
    if (!effort_save(&effort, mutator->instance, &error))
        home_give_up(error.text);
}

void afl_custom_deinit(void *data)
{
    struct mutator *mutator = data;
    backlog_close(&mutator->backlog);
    log_runs(mutator);
    editor_free(&mutator->editor);
    table_free(&mutator->accounts);
    arena_free(&mutator->arena);
    free(mutator);
}

// A turn is charged with all that afl-fuzz does until the next, such as calibrating its finds.
uint32_t afl_custom_fuzz_count(void *data, const uint8_t *buf, size_t buf_size)
{
    struct mutator *mutator = data;
    double now = clock_now();
    if (mutator->account) {
        *mutator->account += now - mutator->turn_start;
        mutator->total += now - mutator->turn_start;
    }
    if (mutator->runs == 0)
        mutator->began = now;
    if (now - mutator->logged >= LOG_SECONDS)
        log_runs(mutator);
    uint64_t key = editor_driver_of(buf, buf_size);
    mutator->account = table_obtain(&mutator->accounts, key, &mutator->arena, sizeof(double));
    mutator->turn_start = now;
    mutator->has_run = false;
    double share = mutator->total / (double)mutator->accounts.count;
    // Now and then one runs all the same, so that afl-fuzz never spins.
    bool waits = *mutator->account > 3 * share + 2 * TURN_SECONDS &&
                 rng_below(&mutator->editor.rng, 1000) != 0;
    return waits ? 0 : RUNS_A_TURN;
}

// afl-fuzz passes over an input that crashes while it starts, as one may with a new version of the
// library. So each is run once more, when its crash is kept.
static void make_input(struct mutator *mutator, struct field_bytes parent,
                       struct field_bytes partner)
{
    struct buffer *out = &mutator->editor.out;
    struct file_list *firsts = &mutator->firsts;
    if (firsts->count && file_read(firsts->paths[--firsts->count], LIMIT_FILE_SIZE, out, NULL))
        return;
    const struct buffer *waiting = backlog_next(&mutator->backlog);
    out->size = 0;
    if (waiting)
        buffer_append(out, waiting->data, waiting->size);
    else
        editor_mutate(&mutator->editor, parent, partner);
}

size_t afl_custom_fuzz(void *data, const uint8_t *buf, size_t buf_size, uint8_t **out_buf,
                       const uint8_t *add_buf, size_t add_buf_size, size_t max_size)
{
    struct mutator *mutator = data;
    struct buffer *out = &mutator->editor.out;
    out->size = 0;
    backlog_settle(&mutator->backlog);
    if (!mutator->has_run || clock_now() - mutator->turn_start < TURN_SECONDS)
        make_input(mutator, (struct field_bytes){buf, buf_size},
                   (struct field_bytes){add_buf, add_buf ? add_buf_size : 0});
    mutator->has_run = true;
    mutator->runs += out->size > 0;
    *out_buf = (uint8_t *)buffer_text(out);
    return out->size <= max_size ? out->size : 0;
}

uint8_t afl_custom_queue_new_entry(void *data, const char *filename, const char *parent_filename)
{
    struct mutator *mutator = data;
    backlog_note_queued(&mutator->backlog, filename);
    if (!parent_filename && mutator->runs == 0)
        ARENA_PUSH(&mutator->arena, mutator->firsts.paths, mutator->firsts.count,
                   arena_format(&mutator->arena, "%s", filename));
    return 0; // The file is unchanged.
}

// afl-fuzz's own trimming would cut through the marks.
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is AFL++'s.
int32_t afl_custom_init_trim(void *data, const uint8_t *buf, size_t buf_size)
{
    (void)data, (void)buf, (void)buf_size;
    return 0;
}

size_t afl_custom_trim(void *data, uint8_t **out_buf)
{
    *out_buf = (uint8_t *)buffer_text(&((struct mutator *)data)->editor.out);
    return 0;
}

int32_t afl_custom_post_trim(void *data, unsigned char success)
{
    (void)data, (void)success;
    return 0;
}
