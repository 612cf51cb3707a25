#include "afl-mutator/hooks.h"

#include "afl-mutator/home.h"
#include "afl-mutator/queue.h"
#include "afl-mutator/recount.h"
#include "base/clock.h"
#include "base/file.h"
#include "dict/dictionary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CMPLOG_SECONDS 0.002 // A pass takes longer than this, and picking an entry less.
#define CMPLOG_REST 19.0     // How many times as long as AFL++'s CmpLog stage all else gets.

enum {
    // afl-fuzz takes in other instances' programs after each cycle, so its rounds are kept short,
    // until the work that it does between them has grown with the queue.
    ENTRIES_A_CALL = 512,
};

struct hooks {
    struct engine *engine;
    struct recount recount;
    uint64_t counted; // Programs of our own that afl-fuzz has been told of.
    double picked;    // When afl-fuzz last picked an entry.
    char description[ORIGIN_SIZE + 4];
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
    struct error error;
    struct hooks *hooks = memory_alloc(sizeof *hooks);
    hooks->recount.state = afl;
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

// The engine chooses its own parents, so the entry matters only to AFL++'s own stages.
uint8_t afl_custom_queue_get(void *data, const char *filename)
{
    (void)filename;
    ((struct hooks *)data)->picked = clock_now();
    return 1;
}

uint32_t afl_custom_fuzz_count(void *data, const uint8_t *buf, size_t buf_size)
{
    (void)buf, (void)buf_size;
    struct hooks *hooks = data;
    double spent = has_cmplog() ? clock_now() - hooks->picked : 0;
    return 1 + hooks->engine->schedule.count / ENTRIES_A_CALL +
           (spent > CMPLOG_SECONDS ? (uint32_t)(spent * CMPLOG_REST / ENGINE_MOMENT) : 0);
}

size_t afl_custom_fuzz(void *data, const uint8_t *buf, size_t buf_size, uint8_t **out_buf,
                       const uint8_t *add_buf, size_t add_buf_size, size_t max_size)
{
    static uint8_t filler;
    (void)buf, (void)buf_size, (void)add_buf, (void)add_buf_size;
    struct hooks *hooks = data;
    struct engine *engine = hooks->engine;
    struct learning *learning = &engine->learning;
    if (!hooks->recount.looks)
        check_cmplog(engine);
    bool has_program = engine->screen && !recount_seek(&hooks->recount) && engine_next(engine) &&
                       engine->given.program.size <= max_size;
    // To go on would be to fuzz while no fault could be reported.
    if (learning->learner->failed)
        home_give_up(learning->learner->failure.text);
    // Giving nothing would make afl-fuzz deaf to its time limit, so it gets what is no program.
    learning->fillers += !has_program;
    recount_add(&hooks->recount, (int64_t)(learning->programs - hooks->counted) - !has_program);
    hooks->counted = learning->programs;
    *out_buf = has_program ? engine->given.program.data : &filler;
    return has_program ? engine->given.program.size : sizeof filler;
}

const char *afl_custom_describe(void *data, size_t max_description_len)
{
    struct hooks *hooks = data;
    snprintf(hooks->description, MIN_OF(max_description_len, sizeof hooks->description), "op:%s",
             hooks->engine->given.origin);
    return hooks->description;
}

uint8_t afl_custom_queue_new_entry(void *data, const char *filename, const char *parent_filename)
{
    struct engine *engine = ((struct hooks *)data)->engine;
    backlog_note_queued(&engine->backlog, filename);
    if (engine->screen)
        (parent_filename ? queue_welcome : queue_welcome_first)(engine, filename);
    return 0; // The file is unchanged.
}

// Programs are trimmed before afl-fuzz gets them. Without these three it would try to cut bytes.
int32_t afl_custom_init_trim(void *data, const uint8_t *buf, size_t buf_size)
{
    (void)data, (void)buf, (void)buf_size;
    return 0;
}

size_t afl_custom_trim(void *data, uint8_t **out_buf)
{
    (void)data, (void)out_buf;
    return 0;
}

int32_t afl_custom_post_trim(void *data, unsigned char success)
{
    (void)data, (void)success;
    return 0;
}
