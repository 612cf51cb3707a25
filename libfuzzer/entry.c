// libFuzzer's hooks. As under afl-fuzz, the engine runs its own programs and hands over those that
// are new or that crash. See protocol/guest.h for where they run.
#include "afl-mutator/engine.h"
#include "afl-mutator/finds.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/hook.h"
#include "base/words.h"
#include "libfuzzer/cargo.h"
#include "libfuzzer/hearing.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "protocol/guest.h"
#include "sandbox/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LENGTH_FLAG "-max_len=1048576"

enum {
    RUN_MS = 1000,
};

HOOK int LLVMFuzzerInitialize(int *argc, char ***argv);
HOOK int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
HOOK size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

extern const char callfuzz_cargo[], callfuzz_cargo_end[];

// libFuzzer gives up unless some input covers something.
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t has_run[sizeof(long)];

static struct {
    struct arena arena;
    struct engine *engine;
    struct hearings hearings;
    const char *crash_folder;
    struct prog prog;
    struct file_list seeds; // Those in the cargo that libFuzzer has not been given yet.
    struct table seen;      // Inputs, by hash.
    struct buffer *inputs;  // Those that the engine has not been given yet.
    size_t input_count, taken;
    uint64_t counted; // Programs of the engine's own that libFuzzer has counted.
    bool is_seeded, is_minimising;
} host;

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "callfuzz: %s\n", why);
    _exit(2);
}

static const char *make_campaign(const char *name)
{
    char self[PATH_MAX];
    struct error error = {"cannot find its own executable, as /proc is not mounted"};
    const char *dir = file_join(&host.arena, scratch_path(), name);
    if (!realpath("/proc/self/exe", self) ||
        !cargo_unload(callfuzz_cargo, (size_t)(callfuzz_cargo_end - callfuzz_cargo), dir, &error) ||
        !file_link(self, file_join(&host.arena, dir, "harness"), &error))
        give_up(error.text);
    return dir;
}

static const char *make_folder(const char *name)
{
    struct error error;
    const char *folder = file_join(&host.arena, scratch_path(), name);
    if (!file_make_folder(folder, &error))
        give_up(error.text);
    return folder;
}

// Not before the first input, since a libFuzzer that only starts others needs none of this.
static void open_host(void)
{
    struct error error;
    int here = open(".", O_PATH | O_CLOEXEC);
    if (!scratch_create(error.text, sizeof error.text))
        give_up(error.text);
    // libFuzzer's own paths are relative to this.
    if (fchdir(here) != 0)
        give_up("cannot return to the current folder");
    close(here);
    // The harness has its own limits, and a hearing may take longer than libFuzzer's.
    signal(SIGALRM, SIG_IGN);
    guest_prepare_host(make_folder("profile"));
    host.crash_folder = make_folder("crash");
    host.hearings.dir = make_campaign("judge");
    const char *dir = make_campaign("fuzz");
    host.engine = engine_open(dir, make_folder("fuzz/out/default"), 0, &error);
    if (!host.engine)
        give_up(error.text);
    host.prog.api = host.engine->api;
    host.hearings.start = clock_now();
    file_list(file_join(&host.arena, dir, "seeds"), &host.arena, &host.seeds);
}

// The user's own -max_len comes later, and wins.
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    if (!guest_is_host(*argc, *argv))
        return guest_serve();
    struct words words = {0};
    WORDS_ADD(&host.arena, &words, **argv, MAX_LENGTH_FLAG);
    words_add_all(&host.arena, &words, &(struct words){(const char **)*argv + 1, (size_t)*argc});
    *argv = (char **)words.items;
    ++*argc;
    return 0;
}

static void keep_for_engine(const uint8_t *data, size_t size)
{
    uint64_t hash = hash_bytes(data, size, 0);
    if (table_get(&host.seen, hash) ||
        schedule_find(&host.engine->schedule, (struct word){data, (uint32_t)size}))
        return;
    table_put(&host.seen, hash, &host);
    ARENA_PUSH(&host.arena, host.inputs, host.input_count,
               ((struct buffer){arena_copy(&host.arena, data, size), .size = size}));
}

static void run(const uint8_t *data, size_t size)
{
    struct screen *screen = host.engine->screen;
    struct sight sight =
        screen_alone(screen, &(struct buffer){(uint8_t *)data, .size = size},
                     prog_target(&host.prog)->function->id, RUN_MS / screen->slowdown);
    if (screen->learner->failed)
        give_up(screen->learner->failure.text);
    if (sight.outcome != OUTCOME_FAULT) {
        guest_show_counts(screen->tracked_map, screen->map_size);
        guest_show_counts(screen->others_map, screen->map_size);
        keep_for_engine(data, size);
        return;
    }
    const char *reason = hearing_hold(&host.hearings, &host.prog, &screen->lone_fault);
    if (reason)
        guest_crash(data, size, host.crash_folder, reason);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!host.engine)
        open_host();
    *has_run = 1;
    if (size <= LIMIT_FILE_SIZE && binary_has_magic(data, size) &&
        binary_decode(&host.prog, data, size, NULL) && prog_target(&host.prog) &&
        refine_check(&host.prog, host.engine->learning.learner->rules, NULL))
        run(data, size);
    return 0;
}

// The program for libFuzzer, or NULL.
static const struct buffer *work(struct engine *engine)
{
    if (host.seeds.count)
        return file_read(host.seeds.paths[--host.seeds.count], LIMIT_FILE_SIZE,
                         &engine->given.program, NULL)
                   ? &engine->given.program
                   : NULL;
    for (double end = clock_now() + 2 * ENGINE_MOMENT;
         host.taken < host.input_count && clock_now() < end;)
        finds_take_foreign(engine, &host.inputs[host.taken++]);
    return engine_next(engine) ? &engine->given.program : NULL;
}

static size_t give_filler(uint8_t *data)
{
    *data = 0;
    return 1;
}

// libFuzzer counts each call as a run. So it gets one that is no program for each that the engine
// has run by itself, and its figures and its -runs mean what they say.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    (void)size;
    struct engine *engine = host.engine;
    // Only -minimize_crash mutates before it has run anything, and no new program is of use to it.
    host.is_minimising |= !engine;
    if (host.is_minimising)
        return give_filler(data);
    if (!host.is_seeded)
        engine->rng.state = seed;
    host.is_seeded = true;
    bool owes = host.counted < engine->learning.programs && !engine->learning.outbox.count;
    const struct buffer *program = owes ? NULL : work(engine);
    host.counted += owes;
    if (engine->learning.learner->failed)
        give_up(engine->learning.learner->failure.text);
    if (!program || !program->size || program->size > max_size)
        return give_filler(data);
    memcpy(data, program->data, program->size);
    return program->size;
}
