#include "afl-mutator/text/vocabulary.h"

#include "afl-mutator/engine.h"
#include "afl-mutator/pace.h"
#include "base/hash.h"

#include <ctype.h>
#include <string.h>

#define PAIRED_MARKS "!%&*+-./:<=>?^|~"

enum {
    MOST_WHOLE = 12000,
    MOST_CANDIDATES = 24000,
    LONGEST_PART = 13,
    // With no keyword among so many, the rest are not tried.
    PATIENCE = 1500,
};

struct collector {
    struct arena *arena;
    struct dictionary words, packed;
    struct table seen;
};

// Any other is only a long name, or a hash.
static bool is_packed(struct word word)
{
    uint32_t lower = 0, upper = 0;
    for (uint32_t i = 0; i < word.size; i++) {
        lower += islower(word.bytes[i]) != 0;
        upper += isupper(word.bytes[i]) != 0;
    }
    return MAX_OF(lower, upper) >= word.size - word.size / 32;
}

static void add(struct collector *collector, struct word word, uint32_t most)
{
    uint64_t hash = hash_bytes(word.bytes, word.size, 0);
    if (word.size < 2 || (word.size > LONGEST_TOKEN && !is_packed(word)) ||
        collector->words.count >= most || table_get(&collector->seen, hash))
        return;
    table_put(&collector->seen, hash, collector);
    struct dictionary *list = word.size > LONGEST_TOKEN ? &collector->packed : &collector->words;
    ARENA_PUSH(collector->arena, list->words, list->count, word);
}

static void add_words_of(struct collector *collector, struct word text)
{
    for (uint32_t start = 0, end = 0; start < text.size; start = end + 1) {
        for (end = start; end < text.size &&
                          (isalpha(text.bytes[end]) ||
                           (end > start && (isdigit(text.bytes[end]) || text.bytes[end] == '_')));)
            end++;
        add(collector, (struct word){text.bytes + start, end - start}, MOST_WHOLE);
    }
}

static void add_dictionary(struct collector *collector, const struct dictionary *dictionary)
{
    for (uint32_t i = 0; i < dictionary->count; i++)
        add_words_of(collector, dictionary->words[i]);
}

struct dictionary vocabulary_candidates(const struct api *api, struct arena *arena)
{
    struct collector collector = {.arena = arena};
    add_dictionary(&collector, &api->given_words);
    add_dictionary(&collector, &api->own_words);
    add_dictionary(&collector, &api->all_words);
    for (uint32_t i = 0; i < api->function_count; i++) {
        const char *doc = api->functions[i]->doc ? api->functions[i]->doc : "";
        add_words_of(&collector, (struct word){(const uint8_t *)doc, (uint32_t)strlen(doc)});
    }
    for (uint32_t size = 2; size <= LONGEST_PART; size++) {
        for (uint32_t i = 0; i < collector.packed.count; i++) {
            struct word packed = collector.packed.words[i];
            for (uint32_t at = 0; at + size <= packed.size; at++)
                if (isalpha(packed.bytes[at]))
                    add(&collector, (struct word){packed.bytes + at, size}, MOST_CANDIDATES);
        }
    }
    table_free(&collector.seen);
    return collector.words;
}

// What a name is compared with is a keyword.
static void add_compared(struct engine *engine, struct language *language)
{
    struct learner *learner = engine->learning.learner;
    struct word name = language->tokens[TOKEN_NAME].text;
    uint64_t path;
    probe_paths(engine, &name, 1, &path);
    learner_run(learner, &engine->parent, RUN_COMPARE,
                pace_limit_ms(engine->studies.host.entry->seconds));
    const struct comparisons *log = runner_comparisons(learner->runner);
    for (uint32_t i = 0, count = log->count; i < MIN_OF(count, COMPARISONS); i++) {
        struct comparison item = log->items[i];
        for (int side = 0; item.kind == COMPARED_BYTES && side < 2; side++)
            if (item.sizes[!side] == name.size &&
                memcmp(item.bytes[!side], name.bytes, name.size) == 0)
                language_add_token(language, (struct word){item.bytes[side], item.sizes[side]});
    }
}

// Two marks are one token if they are read in another way than with a space between.
static void add_pairs(struct engine *engine, struct language *language, uint8_t first)
{
    enum {
        COUNT = sizeof PAIRED_MARKS - 1
    };
    uint8_t bytes[COUNT][5];
    struct word texts[2 * COUNT];
    uint64_t paths[2 * COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(bytes[i], (uint8_t[]){first, PAIRED_MARKS[i], first, ' ', PAIRED_MARKS[i]}, 5);
        texts[2 * i] = (struct word){bytes[i], 2};
        texts[2 * i + 1] = (struct word){bytes[i] + 2, 3};
    }
    probe_paths(engine, texts, 2 * COUNT, paths);
    uint32_t odd = 0;
    for (size_t i = 0; i < COUNT; i++)
        odd += paths[2 * i] != paths[2 * i + 1];
    for (size_t i = 0; i < COUNT && odd < COUNT / 3; i++)
        if (paths[2 * i] != paths[2 * i + 1])
            language_add_token(language, texts[2 * i]);
}

static bool is_keyword(struct engine *engine, struct vocabulary *vocabulary, struct word word,
                       uint64_t path)
{
    uint8_t bytes[LONGEST_TOKEN][LONGEST_TOKEN];
    struct word others[LONGEST_TOKEN];
    uint64_t paths[LONGEST_TOKEN];
    if (table_get(&vocabulary->plain, path))
        return false;
    for (uint32_t i = 0; i < word.size; i++) {
        memcpy(bytes[i], word.bytes, word.size);
        bytes[i][i] = (tolower(bytes[i][i]) == 'q' ? 'J' : 'Q') | (bytes[i][i] & ('a' - 'A'));
        others[i] = (struct word){bytes[i], word.size};
    }
    probe_paths(engine, others, word.size, paths);
    for (uint32_t i = 0; i < word.size; i++)
        table_put(&vocabulary->plain, paths[i], vocabulary);
    return !table_get(&vocabulary->plain, path);
}

bool vocabulary_step(struct engine *engine, struct vocabulary *vocabulary,
                     struct language *language, const struct dictionary *candidates)
{
    if (!vocabulary->next) {
        add_compared(engine, language);
        for (const char *mark = PAIRED_MARKS; *mark; mark++)
            add_pairs(engine, language, (uint8_t)*mark);
    }
    const struct word *words = candidates->words + vocabulary->next;
    uint32_t count = MIN_OF(candidates->count - vocabulary->next, BATCH_PROGRAMS);
    uint64_t paths[BATCH_PROGRAMS];
    probe_paths(engine, words, count, paths);
    for (uint32_t i = 0; i < count; i++) {
        if (language_has_token(language, words[i]) ||
            !is_keyword(engine, vocabulary, words[i], paths[i]))
            continue;
        language_add_token(language, words[i]);
        vocabulary->keywords++;
    }
    vocabulary->next += count;
    return vocabulary->next < candidates->count && language->token_count < MOST_TOKENS &&
           (vocabulary->keywords || vocabulary->next < PATIENCE);
}
