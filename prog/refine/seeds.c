#include "prog/refine/seeds.h"

#include "api/names.h"
#include "base/file.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"

#include <string.h>
#include <unistd.h>

#define PREFIX "first-"

enum {
    TRIES = 8,
};

static bool make_seed(const struct rules *rules, const struct function *function,
                      struct buffer *out)
{
    struct prog prog = {.api = rules->api};
    struct rng rng = {function->hash};
    struct generator generator = {.prog = &prog, .rules = rules, .rng = &rng, .tame = true};
    bool made = false;
    for (int tries = 0; !made && tries < TRIES && rules_of(rules, function)->is_target; tries++) {
        generate_program(&generator, function);
        made = refine(&generator) && binary_encode(&prog, out, NULL);
    }
    prog_free(&prog);
    return made;
}

// A file of ours that no longer loads would only be refused. Any other may be the user's.
static void remove_stale(struct api *api, const char *folder, struct arena *arena)
{
    struct file_list files = {0};
    struct buffer contents = {0};
    file_list(folder, arena, &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = file_name(files.paths[i]);
        if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || strchr(name, '.') ||
            api_function(api, name + strlen(PREFIX)))
            continue;
        struct prog prog = {.api = api};
        if (file_read(files.paths[i], LIMIT_FILE_SIZE, &contents, NULL) &&
            binary_has_magic(contents.data, contents.size) &&
            !binary_decode(&prog, contents.data, contents.size, NULL))
            unlink(files.paths[i]);
        prog_free(&prog);
    }
    buffer_free(&contents);
}

// Of two seeds with one trace, AFL++ switches off one. It may go on favouring that one, and then
// hardly fuzzes the other.
static bool has_pilot_seed(struct api *api, const char *folder, const struct function *function,
                           struct arena *arena)
{
    struct prog prog = {.api = api};
    bool loads = prog_load(&prog,
                           arena_format(arena, "%s/" SEEDS_PILOT_NAME, folder,
                                        name_for_file(arena, function->name), 0U),
                           NULL);
    prog_free(&prog);
    return loads;
}

bool seeds_write(struct api *api, const char *dir, struct error *error)
{
    struct rules *rules = rules_load(api, dir, error);
    if (!rules)
        return false;
    struct arena arena = {0};
    struct buffer seed = {0};
    const char *folder = file_join(&arena, dir, "seeds");
    bool written = file_make_folder(folder, error);
    remove_stale(api, folder, &arena);
    for (uint32_t i = 0; written && i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        const char *path = arena_format(&arena, "%s/" PREFIX "%.200s", folder,
                                        name_for_file(&arena, function->name));
        if (has_pilot_seed(api, folder, function, &arena))
            unlink(path);
        else if (make_seed(rules, function, &seed) && !file_holds(path, &seed))
            written = file_write(path, seed.data, seed.size, error);
    }
    buffer_free(&seed);
    arena_free(&arena);
    rules_free(rules);
    return written;
}

bool seeds_is_ours(const char *path)
{
    const char *name = file_name(path);
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 ||
           strncmp(name, SEEDS_PILOT_PREFIX, strlen(SEEDS_PILOT_PREFIX)) == 0;
}
