#include "afl-mutator/grower.h"

#include "afl-mutator/mutations/mutations.h"
#include "base/clock.h"
#include "base/hash.h"
#include "learn/experiment/results.h"
#include "prog/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NONSENSE "\1 ) \2 ] "
#define STEP_SECONDS 3.0 // A step makes hundreds of runs, and afl-fuzz waits for it.

enum {
    MOST_WORDS = 400, // That are tried as tokens,
    MOST_TOKENS = 160,
    LONGEST_TOKEN = 24,
    MOST_DEPTH = 24,
    MOST_STEPS = 60,
    ENOUGH = 4, // Steps in which the call works.
};

static const char *const plain_tokens[] = {"zq", "Zq", "ZQ", "z_9", "1", "\"zq\"", "\n"};

enum {
    PLAIN_NAMES = 4, // The first of those.
};

struct token {
    const char *text;
    uint64_t history; // Of where it was accepted. Tokens with the same are alike to the parser.
    uint32_t uses;    // Of those.
    bool is_word;     // Of a dictionary, so perhaps a name after all.
};

struct grower {
    struct learner *learner;
    struct arena arena;
    struct prog prog;
    struct stmt *input;
    struct token *tokens;
    uint32_t token_count;
    struct buffer prefix, text;
    uint32_t depth, steps, successes;
    double deadline; // Of this step.
};

static const struct shared_run *run_with(struct grower *grower, const char *token, const char *tail,
                                         unsigned flags)
{
    struct buffer *text = &grower->text;
    struct value *value = &grower->input->value;
    text->size = 0;
    buffer_format(text, "%s%s%s", buffer_text(&grower->prefix), token, tail);
    value->bytes = text->data;
    value->count = (uint32_t)text->size;
    if (value->kind == VALUE_STRING)
        value->capacity = value_usual_capacity(value->count, false);
    else
        grower->input->count = value->count;
    return learner_run(grower->learner, &grower->prog, flags, LEARNER_PROBE_MS);
}

static uint64_t latest_path(const struct grower *grower)
{
    uint32_t count = 0;
    const uint8_t *counts =
        learner_edges(grower->learner, prog_target(&grower->prog)->function, &count);
    return hash_bytes(counts, count, 0);
}

// Whether the library reads on past the token. `*works` if the text may end there.
static bool is_accepted(struct grower *grower, const char *token, bool *works)
{
    const struct shared_run *run = run_with(grower, token, "    ", RUN_TRACED | RUN_OBSERVE);
    uint64_t path = latest_path(grower);
    *works =
        results_call_worked(grower->learner->rules, &grower->prog, run, prog_target(&grower->prog));
    return *works || (run->outcome == OUTCOME_DONE &&
                      run_with(grower, token, " zq ", RUN_TRACED)->outcome == OUTCOME_DONE &&
                      latest_path(grower) != path);
}

// Hit counts aside, since those follow a word's length.
static uint64_t route_of(struct grower *grower, const char *token)
{
    run_with(grower, token, " ", RUN_TRACED);
    return learner_route(grower->learner, prog_target(&grower->prog)->function);
}

static bool has_room_for(const struct grower *grower, const char *text)
{
    for (uint32_t i = 0; i < grower->token_count; i++)
        if (strcmp(grower->tokens[i].text, text) == 0)
            return false;
    return grower->token_count < MOST_TOKENS;
}

static void add_token(struct grower *grower, const char *text, bool is_word)
{
    if (has_room_for(grower, text))
        ARENA_PUSH(&grower->arena, grower->tokens, grower->token_count,
                   ((struct token){text, .is_word = is_word}));
}

// A word is worth trying only if the library reads it as something else than any name.
static void add_word(struct grower *grower, struct word word, const uint64_t names[PLAIN_NAMES])
{
    bool is_quoted =
        word.size > 2 && strchr("'\"", *word.bytes) && word.bytes[word.size - 1] == *word.bytes;
    word = (struct word){word.bytes + is_quoted, word.size - 2 * is_quoted};
    for (uint32_t i = 0; i < word.size; i++)
        if (!isgraph(word.bytes[i]) || word.bytes[i] == '%' || i == LONGEST_TOKEN)
            return;
    const char *text = arena_format(&grower->arena, "%.*s", (int)word.size, word.bytes);
    if (!word.size || !has_room_for(grower, text))
        return;
    uint64_t route = route_of(grower, text);
    for (int i = 0; i < PLAIN_NAMES; i++)
        if (route == names[i])
            return;
    add_token(grower, text, true);
}

// Whole words, or the first words of phrases, which a library's own texts in its language start
// with.
static void add_words(struct grower *grower, const struct dictionary *source, bool of_phrases,
                      const uint64_t names[PLAIN_NAMES])
{
    uint32_t count = MIN_OF(source->count, MOST_WORDS);
    for (uint32_t i = 0; i < count && clock_now() < grower->deadline; i++) {
        struct word word = source->words[(uint64_t)i * source->count / count];
        const uint8_t *blank = memchr(word.bytes, ' ', word.size);
        word.size = blank ? (uint32_t)(blank - word.bytes) : word.size;
        if ((blank != NULL) == of_phrases && (!blank || isupper(*word.bytes)))
            add_word(grower, word, names);
    }
}

static void gather_tokens(struct grower *grower)
{
    uint64_t names[PLAIN_NAMES];
    for (size_t i = 0; i < COUNT_OF(plain_tokens); i++) {
        add_token(grower, plain_tokens[i], false);
        if (i < PLAIN_NAMES)
            names[i] = route_of(grower, plain_tokens[i]);
    }
    // The line end is mostly a blank, and accepted anywhere.
    grower->tokens[grower->token_count - 1].uses = MOST_STEPS;
    for (int mark = '!'; mark <= '~'; mark++)
        if (ispunct(mark) && !strchr("\"'`\\#_", mark))
            add_token(grower, arena_format(&grower->arena, "%c", mark), false);
    // What a name is compared with is a keyword.
    run_with(grower, plain_tokens[0], " ", RUN_COMPARE);
    const struct comparisons *log = runner_comparisons(grower->learner->runner);
    for (uint32_t i = 0; i < MIN_OF(log->count, COMPARISONS); i++) {
        const struct comparison *item = &log->items[i];
        for (int side = 0; item->kind == COMPARED_BYTES && side < 2; side++)
            if (item->sizes[!side] == 2 && memcmp(item->bytes[!side], plain_tokens[0], 2) == 0)
                add_token(grower,
                          arena_format(&grower->arena, "%.*s",
                                       (int)MIN_OF(item->sizes[side], LONGEST_TOKEN),
                                       item->bytes[side]),
                          false);
    }
    const struct api *api = grower->prog.api;
    add_words(grower, &api->given_words, false, names);
    add_words(grower, &api->own_words, true, names);
    add_words(grower, &api->own_words, false, names);
}

static bool is_text(const struct stmt *load)
{
    return stmt_is_array(load) && !load->operand_count && type_is_byte(load->type->target) &&
           load->value.domain != DOMAIN_FIXED &&
           (load->value.kind == VALUE_STRING || load->value.kind == VALUE_BYTES);
}

struct grower *grower_open(struct learner *learner, const struct prog *prog)
{
    struct grower *grower = memory_alloc(sizeof *grower);
    *grower = (struct grower){learner, .prog = {.api = learner->api}};
    for (uint32_t i = 0; i < prog->count; i++) {
        if (!is_text(prog->stmts[i]))
            continue;
        prog_copy(&grower->prog, prog);
        grower->input = grower->prog.stmts[i];
        struct generator generator = {.prog = &grower->prog, .rules = learner->rules};
        bool works = false;
        if (pick_taker(&generator, grower->input).call == prog_target(&grower->prog) &&
            is_accepted(grower, "", &works) && !is_accepted(grower, NONSENSE, &works))
            return grower;
    }
    grower_close(grower);
    return NULL;
}

void grower_close(struct grower *grower)
{
    if (!grower)
        return;
    prog_free(&grower->prog);
    buffer_free(&grower->prefix);
    buffer_free(&grower->text);
    arena_free(&grower->arena);
    free(grower);
}

// Words that have fared just as a plain name has are not tried again.
static void take_token(struct grower *grower, struct token picked)
{
    uint64_t of_names = grower->tokens[0].history;
    uint32_t kept = 0;
    buffer_format(&grower->prefix, "%s ", picked.text);
    for (uint32_t i = 0; i < grower->token_count; i++) {
        struct token token = grower->tokens[i];
        token.uses += token.history == picked.history;
        if (!token.is_word || !of_names || token.history != of_names)
            grower->tokens[kept++] = token;
    }
    grower->token_count = kept;
}

// The token that has been used least leads out of a loop in the grammar.
bool grower_step(struct grower *grower, void (*found)(void *context, const struct prog *prog),
                 void *context)
{
    grower->deadline = clock_now() + STEP_SECONDS;
    if (!grower->steps++) {
        gather_tokens(grower);
        return true;
    }
    struct token *picked = NULL;
    bool has_worked = false;
    uint32_t start = rng_below(&grower->learner->rng, grower->token_count);
    for (uint32_t i = 0; i < grower->token_count && clock_now() < grower->deadline; i++) {
        struct token *token = &grower->tokens[(start + i) % grower->token_count];
        bool works = false;
        if (!is_accepted(grower, token->text, &works))
            continue;
        if (works)
            found(context, &grower->prog);
        has_worked |= works;
        token->history = hash_number(grower->steps, token->history);
        if (!picked || token->uses < picked->uses)
            picked = token;
    }
    if (picked)
        take_token(grower, *picked);
    // If anything goes, the parser is skipping text.
    bool works = false;
    if (!picked || ++grower->depth > MOST_DEPTH || is_accepted(grower, NONSENSE, &works))
        grower->prefix.size = grower->depth = 0;
    grower->successes += has_worked;
    return grower->steps < MOST_STEPS && grower->successes < ENOUGH;
}
