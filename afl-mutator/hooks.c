#include "afl-mutator/hooks.h"

#include "afl-mutator/home.h"
#include "afl-mutator/queue.h"
#include "afl-mutator/trim.h"
#include "base/clock.h"
#include "base/file.h"
#include "dict/dictionary.h"
#include "prog/binary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CMPLOG_SECONDS 0.002 // A pass takes longer than this, and picking an entry less.

struct hooks {
    struct engine *engine;
    struct shrinker shrinker;
    int32_t trim_step;
    const char *picked_path;
    double picked; // When the latest entry was, or its trimming ended.
    char description[80];
};

// The harness that afl-fuzz is about to start inherits the descriptor, and the variable.
static void attach_harness(const struct engine *engine)
{
    char number[16];
    snprintf(number, sizeof number, "%d", engine->learning.shared_fd);
    if (fcntl(engine->learning.shared_fd, F_SETFD, 0) != 0 ||
        setenv(SHARED_VARIABLE, number, 1) != 0)
        home_give_up("cannot share memory with the harness");
}

// AFL++ gives the words of `-x` only to its own mutations, so they are read from its command line.
static void read_dictionaries(struct api *api)
{
    struct buffer line = {0};
    struct error error;
    file_read("/proc/self/cmdline", LIMIT_FILE_SIZE, &line, NULL);
    const char *word = buffer_text(&line), *end = word + line.size;
    for (; word < end && strcmp(word, "--") != 0; word += strlen(word) + 1) {
        if (strncmp(word, "-x", 2) != 0)
            continue;
        const char *name = word[2] || word + 3 >= end ? word + 2 : word + 3;
        if (!dictionary_read(&api->arena, name, &api->given_words, &error))
            home_give_up(error.text);
    }
    buffer_free(&line);
}

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct error error;
    struct hooks *hooks = memory_alloc(sizeof *hooks);
    char *dir = home_find();
    const char *out = home_instance(); // Without one, the tool should see every fault.
    hooks->engine = engine_open(dir, out, seed, &error);
    free(dir);
    if (!hooks->engine)
        home_give_up(error.text);
    struct rules *rules = hooks->engine->learning.learner->rules;
    if (!rules->target_count)
        home_give_up(
            "the rules leave no function to fuzz; see func_include and func_exclude in user.rules");
    fputs(buffer_text(&rules->warnings), stderr);
    if (out) {
        read_dictionaries(hooks->engine->api);
        attach_harness(hooks->engine);
    }
    return hooks;
}

void afl_custom_deinit(void *data)
{
    struct hooks *hooks = data;
    shrink_free(&hooks->shrinker);
    queue_save_mended(hooks->engine);
    engine_close(hooks->engine);
    free(hooks);
}

// afl-fuzz sets the variable only after afl_custom_init.
static bool has_cmplog(void)
{
    return getenv("__AFL_CMPLOG_SHM_ID");
}

static void check_cmplog(const struct engine *engine)
{
    if (has_cmplog() && runner_is_traced(engine->learning.learner->runner))
        home_give_up(
            "CmpLog needs a library that was built with AFL_LLVM_CMPLOG=1; leave out -c, as "
            "the mutator gets this library's comparisons by itself");
}

// afl-fuzz passes over most of the entries that it names here, and keeps each name to its end.
uint8_t afl_custom_queue_get(void *data, const char *filename)
{
    struct hooks *hooks = data;
    hooks->engine->schedule.current = schedule_find(&hooks->engine->schedule, filename);
    fairness_limit(&hooks->engine->fairness, false); // For AFL++'s own stages.
    hooks->picked_path = filename;
    hooks->picked = clock_now();
    return 1;
}

// The picked entry's welcome may have been put off. And some versions of AFL++ do not announce the
// entries that they take from other instances.
static const struct entry *picked_entry(struct hooks *hooks)
{
    struct schedule *schedule = &hooks->engine->schedule;
    if (!schedule->current && hooks->picked_path) {
        double start = clock_now();
        schedule->current = queue_welcome(hooks->engine, hooks->picked_path, false);
        hooks->picked += clock_now() - start;
    }
    return schedule->current;
}

// AFL++'s own budgets reach tens of thousands, while hundreds of functions wait for a turn.
uint32_t afl_custom_fuzz_count(void *data, const uint8_t *buf, size_t buf_size)
{
    (void)buf, (void)buf_size;
    struct hooks *hooks = data;
    picked_entry(hooks);
    double spent = clock_now() - hooks->picked;
    return queue_begin_turn(hooks->engine, has_cmplog() && spent > CMPLOG_SECONDS ? spent : 0);
}

size_t afl_custom_fuzz(void *data, const uint8_t *buf, size_t buf_size, uint8_t **out_buf,
                       const uint8_t *add_buf, size_t add_buf_size, size_t max_size)
{
    struct engine *engine = ((struct hooks *)data)->engine;
    if (engine->learning.programs == 0)
        check_cmplog(engine);
    struct bytes next = engine_next(engine, (struct bytes){buf, buf_size},
                                    (struct bytes){add_buf, add_buf_size}, max_size);
    // To go on would be to fuzz while no fault could be reported.
    if (engine->learning.learner->failed)
        home_give_up(engine->learning.learner->failure.text);
    *out_buf = (uint8_t *)next.data;
    return next.size;
}

const char *afl_custom_describe(void *data, size_t max_description_len)
{
    struct hooks *hooks = data;
    const struct mutator *mutator = &hooks->engine->mutator;
    size_t room = MIN_OF(max_description_len, sizeof hooks->description);
    size_t used =
        (size_t)snprintf(hooks->description, room, "op:%s", mutator->applied_count ? "" : "none");
    for (unsigned i = 0; i < mutator->applied_count && used < room; i++)
        used += (size_t)snprintf(hooks->description + used, room - used, "%s%s", i ? "+" : "",
                                 mutator->applied[i]);
    return hooks->description;
}

uint8_t afl_custom_queue_new_entry(void *data, const char *filename, const char *parent_filename)
{
    struct engine *engine = ((struct hooks *)data)->engine;
    const char *name = file_name(filename);
    backlog_note_queued(&engine->backlog, filename);
    if (parent_filename)
        queue_welcome(engine, filename,
                      !strstr(name, ",op:colorization") && !strstr(name, ",op:its") &&
                          !strstr(name, ",op:backlog"));
    else
        queue_welcome_first(engine, filename);
    return 0; // The file is unchanged.
}

int32_t afl_custom_init_trim(void *data, uint8_t *buf, size_t buf_size)
{
    struct hooks *hooks = data;
    struct engine *engine = hooks->engine;
    hooks->trim_step = 0;
    const struct entry *entry = picked_entry(hooks);
    // Trimming takes as long as a turn, and an entry that adds no code will get few of those.
    if ((entry && (entry->novelty != NOVELTY_EDGE || entry->is_slow)) ||
        !binary_decode(&engine->partner, buf, buf_size, NULL))
        return 0;
    shrink_start(&hooks->shrinker, &engine->partner, engine->learning.learner->rules, false);
    return shrink_next(&hooks->shrinker) ? TRIM_STEPS : 0;
}

size_t afl_custom_trim(void *data, uint8_t **out_buf)
{
    const struct buffer *candidate = &((struct hooks *)data)->shrinker.encoded;
    *out_buf = candidate->data;
    return candidate->size;
}

int32_t afl_custom_post_trim(void *data, unsigned char success)
{
    struct hooks *hooks = data;
    struct shrinker *shrinker = &hooks->shrinker;
    trim_judge(hooks->engine->learning.learner, shrinker, success);
    hooks->picked = clock_now();
    return shrink_next(shrinker) ? ++hooks->trim_step : TRIM_STEPS;
}
