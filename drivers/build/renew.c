#include "drivers/build/renew.h"

#include "base/file.h"
#include "drivers/build/compile.h"

#include <string.h>

// The rewritten test gives the original's path in #line, and may find its data by __FILE__.
static bool rename_lines(const char *file, const char *old, const char *new, struct error *error)
{
    struct buffer text = {0}, quoted = {0}, out = {0};
    bool done = file_read(file, SIZE_MAX / 2, &text, error);
    buffer_quote(&quoted, old, strlen(old));
    const char *next = buffer_text(&text), *end = next + text.size;
    for (const char *found; (found = memmem(next, (size_t)(end - next), quoted.data, quoted.size));
         next = found + quoted.size) {
        buffer_append(&out, next, (size_t)(found - next));
        buffer_quote(&out, new, strlen(new));
    }
    buffer_append(&out, next, (size_t)(end - next));
    done = done && file_write(file, out.data, out.size, error);
    buffer_free(&text);
    buffer_free(&quoted);
    buffer_free(&out);
    return done;
}

static bool move_source(struct driver_build *build, size_t index, const struct move *move,
                        struct error *error)
{
    struct suite *suite = build->suite;
    struct test_source *source = suite->sources[index];
    const char *old = source->path;
    source->path = move_word(&suite->arena, move, old);
    move_words(&suite->arena, move, &source->flags);
    move_words(&suite->arena, move, &source->headers);
    return rename_lines(suite_file(&suite->arena, suite, build->dir, index, NULL), old,
                        source->path, error);
}

static void move_driver(struct arena *arena, struct driver *driver, const struct move *move)
{
    struct driver_slot *slots =
        arena_copy(arena, driver->slots, driver->slot_count * sizeof *slots);
    for (uint32_t i = 0; i < driver->slot_count; i++)
        slots[i].path = move_word(arena, move, slots[i].path);
    driver->slots = slots;
    driver->home = move_word(arena, move, driver->home);
}

// Where its constants are was worked out from a test's text, so that has to be the same.
static bool read_source(struct driver_build *build, size_t index, struct error *error)
{
    struct suite *suite = build->suite;
    struct test_source *source = suite->sources[index];
    if (!file_read(source->path, SIZE_MAX / 2, &source->text, error))
        return false;
    if (!*source->framework)
        return true;
    struct buffer old = {0};
    bool is_same =
        file_read(suite_file(&suite->arena, suite, build->dir, index, ".original"), SIZE_MAX / 2,
                  &old, error) &&
        ((old.size == source->text.size && memcmp(old.data, source->text.data, old.size) == 0) ||
         error_set(error,
                   "the tests in %s have changed; run 'callfuzz drivers' again, which "
                   "keeps the queue and the findings",
                   source->path));
    buffer_free(&old);
    return is_same;
}

// Without its sources, the harness can still be linked with a new library.
static bool needs_compiling(const struct suite *suite, const struct recipe *last)
{
    bool has_changed = last->move.has_project || recipe_has_changed(last, RECIPE_SELF);
    for (size_t i = 0; i < suite->source_count; i++) {
        if (!file_exists(suite->sources[i]->path))
            return false;
        has_changed |= recipe_has_changed(last, suite->sources[i]->path);
    }
    for (size_t i = 0; i < last->headers.count; i++)
        has_changed |= recipe_has_changed(last, last->headers.items[i]);
    return has_changed;
}

static bool compile(struct driver_build *build, struct error *error)
{
    for (size_t i = 0; i < build->suite->source_count; i++)
        if (!read_source(build, i, error))
            return false;
    return compile_again(build, error);
}

bool renew_suite(struct driver_build *build, const struct recipe *last, struct error *error)
{
    struct suite *suite = build->suite;
    struct arena *arena = &suite->arena;
    bool done = file_copy_folder(arena, file_join(arena, last->dir, "gen"),
                                 file_join(arena, build->dir, "gen"), error) &&
                compile_copy_runtime(build, error);
    for (size_t i = 0; done && i < suite->source_count; i++)
        done = move_source(build, i, &last->move, error);
    for (size_t i = 0; i < suite->driver_count; i++)
        move_driver(arena, &suite->drivers[i].driver, &last->move);
    return done && (!needs_compiling(suite, last) || compile(build, error)) &&
           driver_build_write_table(build, error) &&
           driver_build_link(build, build->dir, NULL, error);
}
