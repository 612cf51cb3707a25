#include "dict/samples.h"

#include "api/names.h"
#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    KEPT = 32, // Samples for one parameter.
    CANDIDATES = 48,
    MAGIC_SIZE = 4,
    MOST_KINSHIP = 5, // Words that two names share.
    MADE = 12,        // Outputs of one function.
};

struct suitable {
    const struct word *words[KEPT];
    uint32_t credits;
    uint32_t next_general, next_named;
};

struct made {
    const struct function *maker;
    struct word words[MADE];
    uint32_t count;
};

// Goes over the files below a folder, each with the name of the innermost `@NAME` above it, or "".
struct walk {
    struct arena *arena;
    bool (*visit)(struct walk *walk, const char *parameter);
    void *context;
    struct buffer contents;
    struct table folders; // Those seen, since links may lead in a circle.
    uint32_t too_large;
    struct error *error;
};

static bool is_new_folder(struct walk *walk, const char *folder, const char *parameter)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return false;
    uint64_t key = hash_number(status.st_ino, hash_text(parameter, status.st_dev));
    bool is_new = !table_get(&walk->folders, key);
    table_put(&walk->folders, key, walk);
    return is_new;
}

static bool walk_folder(struct walk *walk, const char *folder, const char *parameter)
{
    struct file_list files = {0};
    if (is_new_folder(walk, folder, parameter))
        file_list(folder, walk->arena, &files);
    bool done = true;
    for (size_t i = 0; done && i < files.count; i++) {
        const char *path = files.paths[i], *name = file_name(path);
        struct stat status = {0};
        stat(path, &status);
        if (S_ISDIR(status.st_mode))
            done = walk_folder(walk, path, *name == '@' ? name + 1 : parameter);
        else if (S_ISREG(status.st_mode) && status.st_size > LIMIT_SAMPLE_SIZE)
            walk->too_large++;
        else if (S_ISREG(status.st_mode) && status.st_size > 0)
            done = file_read(path, LIMIT_SAMPLE_SIZE, &walk->contents, walk->error) &&
                   walk->visit(walk, parameter);
    }
    return done;
}

static bool is_known(const struct api *api, const char *name)
{
    for (uint32_t i = 0; i < api->function_count; i++)
        for (uint32_t j = 0; j < api->functions[i]->param_count; j++)
            if (strcmp(api->functions[i]->params[j].name, name) == 0)
                return true;
    for (uint32_t i = 0; i < api->type_count; i++)
        if (type_is_record(api->types[i]) && type_member(api->types[i], name) >= 0)
            return true;
    return false;
}

struct import {
    struct api *api;
    const char *dir;
    struct sample_counts *counts;
};

// The copy is named after its contents, so to give one twice changes nothing.
static bool import_one(struct walk *walk, const char *parameter)
{
    struct import *import = walk->context;
    const struct buffer *contents = &walk->contents;
    if (*parameter && !is_known(import->api, parameter))
        import->counts->unknown = arena_format(&import->api->arena, "%s", parameter);
    import->counts->taken++;
    const char *folder = arena_format(walk->arena, "%s/" SAMPLES_FOLDER "%s%s", import->dir,
                                      *parameter ? "/@" : "", parameter);
    const char *path = arena_format(walk->arena, "%s/%016" PRIx64, folder,
                                    hash_bytes(contents->data, contents->size, 0));
    return file_exists(path) || (file_make_folder(folder, walk->error) &&
                                 file_write(path, contents->data, contents->size, walk->error));
}

bool samples_import(struct api *api, const char *dir, const char *folder,
                    struct sample_counts *counts, struct error *error)
{
    struct stat status;
    *counts = (struct sample_counts){0};
    if (stat(folder, &status) != 0)
        return error_set(error, "cannot open %s: %s; give --data a folder of sample files", folder,
                         strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return error_set(error, "%s is not a folder; put it in one, and give --data that", folder);
    struct arena arena = {0};
    struct import import = {api, dir, counts};
    struct walk walk = {.arena = &arena, .visit = import_one, .context = &import, .error = error};
    bool done = walk_folder(&walk, folder, "") &&
                (counts->taken ||
                 error_set(error, "%s has no sample; a sample is a file of 1 byte to %d KiB",
                           folder, LIMIT_SAMPLE_SIZE >> 10));
    counts->too_large = walk.too_large;
    buffer_free(&walk.contents);
    table_free(&walk.folders);
    arena_free(&arena);
    return done;
}

static bool load_one(struct walk *walk, const char *parameter)
{
    struct samples *samples = walk->context;
    struct arena *arena = &samples->arena;
    if ((samples->size += walk->contents.size) > LIMIT_SAMPLES_SIZE)
        return error_set(walk->error,
                         "the samples come to over %d MiB; remove some from the campaign's "
                         "folder '" SAMPLES_FOLDER "'",
                         LIMIT_SAMPLES_SIZE >> 20);
    struct dictionary *dictionary = &samples->general;
    if (*parameter)
        dictionary =
            table_obtain(&samples->named, hash_text(parameter, 0), arena, sizeof *dictionary);
    struct word word = {arena_copy(arena, walk->contents.data, walk->contents.size),
                        (uint32_t)walk->contents.size};
    ARENA_PUSH(arena, dictionary->words, dictionary->count, word);
    return true;
}

bool samples_load(struct samples *samples, const char *dir, struct error *error)
{
    struct walk walk = {
        .arena = &samples->arena, .visit = load_one, .context = samples, .error = error};
    bool done = walk_folder(&walk, file_join(walk.arena, dir, SAMPLES_FOLDER), "");
    buffer_free(&walk.contents);
    table_free(&walk.folders);
    return done;
}

void samples_free(struct samples *samples)
{
    for (uint32_t i = 0; i < samples->made_count; i++)
        for (uint32_t j = 0; j < samples->made[i]->count; j++)
            free((void *)samples->made[i]->words[j].bytes);
    table_free(&samples->made_by);
    table_free(&samples->named);
    table_free(&samples->suitable);
    arena_free(&samples->arena);
}

void samples_add(struct samples *samples, struct rng *rng, const struct function *maker,
                 const uint8_t *bytes, uint32_t size)
{
    struct made *made = table_obtain(&samples->made_by, maker->hash, &samples->arena, sizeof *made);
    made->maker = maker;
    if (!made->count)
        ARENA_PUSH(&samples->arena, samples->made, samples->made_count, made);
    for (uint32_t i = 0; i < made->count; i++)
        if (made->words[i].size == size && memcmp(made->words[i].bytes, bytes, size) == 0)
            return;
    struct word *word = &made->words[made->count < MADE ? made->count++ : rng_below(rng, MADE)];
    *word = (struct word){memcpy(memory_resize((void *)word->bytes, size), bytes, size), size};
}

// Comparisons may have led to a format's magic, and a longer sample is more likely a whole one. A
// reader is mostly named like its writer.
static const struct word *pick_made(const struct samples *samples, struct rng *rng,
                                    const struct function *taker, struct word held)
{
    const struct word *picked = NULL;
    uint32_t total = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        const struct made *made = samples->made[rng_below(rng, samples->made_count)];
        const struct word *word = &made->words[rng_below(rng, made->count)];
        uint32_t alike = 0;
        while (alike < MIN_OF(MIN_OF(held.size, word->size), MAGIC_SIZE) &&
               held.bytes[alike] == word->bytes[alike])
            alike++;
        unsigned kinship = MIN_OF(name_overlap(taker->name, made->maker->name), MOST_KINSHIP);
        if (rng_takes(rng, &total, MIN_OF(word->size, 128) << (2 * alike + 2 * kinship)))
            picked = word;
    }
    return picked;
}

bool samples_pick(struct samples *samples, struct rng *rng, const struct function *function,
                  const char *parameter, struct word held, struct sample *sample)
{
    const struct dictionary *named = table_get(&samples->named, hash_text(parameter, 0));
    bool has_given = named || samples->general.count;
    if (!has_given && !samples->made_count)
        return false;
    uint64_t key = hash_text(parameter, function->hash);
    struct suitable *taker = table_obtain(&samples->suitable, key, &samples->arena, sizeof *taker);
    sample->taker = taker;
    if (taker->credits && rng_percent(rng, 50))
        sample->word = taker->words[rng_below(rng, MIN_OF(taker->credits, KEPT))];
    else if (samples->made_count && (!has_given || rng_percent(rng, 30)))
        sample->word = pick_made(samples, rng, function, held);
    else if (named && (!samples->general.count || rng_percent(rng, 80)))
        sample->word = &named->words[taker->next_named++ % named->count];
    else
        sample->word = &samples->general.words[taker->next_general++ % samples->general.count];
    return true;
}

void samples_credit(const struct sample *sample)
{
    sample->taker->words[sample->taker->credits++ % KEPT] = sample->word;
}
