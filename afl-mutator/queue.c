#include "afl-mutator/queue.h"

#include "afl-mutator/finds.h"
#include "base/clock.h"
#include "base/file.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "runner/sharing.h"

#define FIRST_WELCOME_SECONDS 1.0
#define CATCH_UP_SECONDS 0.01
#define MEND_SECONDS 1.0

void queue_welcome(struct engine *engine, const char *path)
{
    struct buffer program = {0};
    struct entry *entry = NULL;
    if (file_read(path, LIMIT_FILE_SIZE, &program, NULL)) {
        entry =
            schedule_find(&engine->schedule, (struct word){program.data, (uint32_t)program.size});
        entry = entry ? entry : finds_take_foreign(engine, &program);
    }
    if (entry && !entry->name)
        entry->name = arena_format(&engine->schedule.arena, "%s", file_name(path));
    buffer_free(&program);
}

void queue_welcome_first(struct engine *engine, const char *path)
{
    struct arena *arena = &engine->schedule.arena;
    if (engine->welcome_seconds >= FIRST_WELCOME_SECONDS) {
        ARENA_PUSH(arena, engine->unseen.paths, engine->unseen.count,
                   arena_format(arena, "%s", path));
        return;
    }
    double start = clock_now();
    queue_welcome(engine, path);
    engine->welcome_seconds += clock_now() - start;
}

void queue_catch_up(struct engine *engine)
{
    double start = clock_now();
    if (!engine->unseen.count || start < engine->next_welcome)
        return;
    while (engine->unseen.count && clock_now() < start + CATCH_UP_SECONDS)
        queue_welcome(engine, engine->unseen.paths[--engine->unseen.count]);
    engine->next_welcome = clock_after_rest(start, 1);
}

void queue_save_mended(struct engine *engine)
{
    const struct learner *learner = engine->learning.learner;
    struct arena *arena = &engine->schedule.arena;
    struct prog *prog = &engine->find;
    struct buffer *mended = &engine->encoded;
    struct generator generator = {.prog = prog, .rules = learner->rules, .rng = &engine->rng};
    if (!learner->instance)
        return;
    const char *folder = arena_format(arena, "%s/" MENDED_FOLDER, learner->instance);
    file_empty_folder(folder);
    double deadline = clock_now() + MEND_SECONDS;
    for (uint32_t i = 0; i < engine->schedule.count && clock_now() < deadline; i++) {
        const struct entry *entry = engine->schedule.list[i];
        if (entry->name && binary_decode(prog, entry->program.bytes, entry->program.size, NULL) &&
            !refine_check(prog, learner->rules, NULL) && refine(&generator) &&
            binary_encode(prog, mended, NULL) && file_make_folder(folder, NULL))
            file_write(file_join(arena, folder, entry->name), mended->data, mended->size, NULL);
    }
}
