#include "afl-mutator/text/study.h"

#include "afl-mutator/engine.h"
#include "afl-mutator/mutations/mutations.h"
#include "base/clock.h"
#include "base/hash.h"
#include "prog/binary.h"
#include "prog/technique.h"

#include <string.h>

#define HOST_GAIN 0.8 // An entry takes over as a host if it needs only this share of the time.
#define STEP_SECONDS 0.01
#define LONGEST_STEP 2.0
#define SLOWEST_HOST 0.003
#define REST 2.0 // How many times as long all else gets. It grows with time that taught nothing.

enum {
    MOST_TRIALS = 4, // Of one parameter.
    MOST_STATES = 3000,
    LEAST_NAME_SWEEPS = 12,
    LONGEST_TEXT = 1024,
};

// A context, and a way to get there.
struct state {
    struct host host; // Or none, if the language's own will do.
    struct word witness;
    struct cursor cursor;
    bool is_swept;
    bool is_repeat; // It was found to take the same tokens as another with its last one.
};

struct study {
    struct language language;
    struct vocabulary vocabulary;
    struct lexer lexer;
    struct host host; // The quickest so far.
    bool knows_words;
    struct table states; // By language_key.
    struct table signatures;
    struct state **list;
    uint32_t count;
    uint32_t next;     // The first of those that this pass has not come to.
    bool is_unsettled; // Another pass may find more.
    // By last token: the sweeps that found something new, and those that did not.
    uint16_t news[MOST_TOKENS], repeats[MOST_TOKENS];
    uint32_t name_sweeps; // In which a name was accepted.
    double seconds, lessons;
};

struct parameter {
    struct study *study;
    uint32_t entries, trials;
};

void studies_free(struct studies *studies)
{
    for (uint32_t i = 0; i < studies->count; i++) {
        language_close(&studies->list[i]->language);
        table_free(&studies->list[i]->vocabulary.plain);
        table_free(&studies->list[i]->states);
        table_free(&studies->list[i]->signatures);
    }
    table_free(&studies->parameters);
    buffer_free(&studies->text);
    arena_free(&studies->arena);
}

const struct language *studies_language(const struct studies *studies, uint64_t parameter)
{
    const struct parameter *known = table_get(&studies->parameters, parameter);
    return known && known->study && known->study->knows_words ? &known->study->language : NULL;
}

// NULL unless the load is a text that a call takes, and with `is_tracked` the tracked one.
static struct parameter *parameter_of(struct engine *engine, struct prog *prog,
                                      const struct stmt *load, bool is_tracked)
{
    struct generator generator = {.prog = prog, .rules = engine->learning.learner->rules};
    if (!pick_is_text(load) ||
        (is_tracked && pick_taker(&generator, load).call != prog_target(prog)))
        return NULL;
    return table_obtain(&engine->studies.parameters, pick_taker_key(&generator, load),
                        &engine->studies.arena, sizeof(struct parameter));
}

static bool can_host(const struct entry *entry)
{
    return !entry->is_slow && entry->seconds < SLOWEST_HOST;
}

bool studies_note(struct engine *engine, const struct entry *entry, struct prog *prog)
{
    struct studies *studies = &engine->studies;
    bool has_language = false;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct parameter *parameter = parameter_of(engine, prog, prog->stmts[i], false);
        has_language |= parameter && parameter->study;
        parameter = can_host(entry) ? parameter_of(engine, prog, prog->stmts[i], true) : NULL;
        struct host *host = parameter && parameter->study ? &parameter->study->host : NULL;
        if (host && entry->function == host->entry->function && entry->has_worked &&
            entry->seconds < host->entry->seconds * HOST_GAIN)
            *host = (struct host){entry, i};
        // An early entry may not even get as far as its text.
        if (parameter && !parameter->study && parameter->trials < MOST_TRIALS &&
            ++parameter->entries >= 1U << 2 * parameter->trials) {
            parameter->trials++;
            ARENA_PUSH(&studies->arena, studies->waiting, studies->waiting_count,
                       ((struct host){entry, i}));
        }
    }
    return has_language;
}

static void try_host(struct engine *engine, struct host host)
{
    struct studies *studies = &engine->studies;
    probe_open(engine, host);
    struct parameter *parameter =
        parameter_of(engine, &engine->parent, engine->parent.stmts[host.load], true);
    if (!parameter || parameter->study || !probe_is_parsing(engine, (struct word){0}))
        return;
    struct lexer lexer = probe_lexer(engine);
    schedule_open(&engine->schedule, host.entry->function, STYLE_TEXT);
    for (uint32_t i = 0; !parameter->study && i < studies->count; i++)
        if (probe_is_same_lexer(&lexer, &studies->list[i]->lexer))
            parameter->study = studies->list[i];
    if (parameter->study)
        return;
    parameter->study = arena_alloc(&studies->arena, sizeof(struct study));
    parameter->study->lexer = lexer;
    parameter->study->host = host;
    language_open(&parameter->study->language, &studies->arena);
    ARENA_PUSH(&studies->arena, studies->list, studies->count, parameter->study);
}

// `witness` is copied, with `token` after it.
static struct state *reach(struct study *study, struct host host, const struct cursor *cursor,
                           struct word witness, struct word token)
{
    struct arena *arena = study->language.arena;
    uint64_t key = language_key(&study->language, cursor);
    struct state *state = table_get(&study->states, key);
    if (state || study->count == MOST_STATES || witness.size > LONGEST_TEXT)
        return state;
    const char *text =
        arena_format(arena, "%.*s%s%.*s", (int)witness.size, witness.bytes,
                     witness.size && token.size ? " " : "", (int)token.size, token.bytes);
    state = arena_alloc(arena, sizeof *state);
    *state =
        (struct state){host, {(const uint8_t *)text, (uint32_t)strlen(text)}, .cursor = *cursor};
    table_put(&study->states, key, state);
    ARENA_PUSH(arena, study->list, study->count, state);
    return state;
}

static void note_reserved(struct study *study, const struct token_set *refused)
{
    struct language *language = &study->language;
    study->name_sweeps++;
    for (uint16_t i = 0; i < language->token_count; i++) {
        struct token *token = &language->tokens[i];
        if (!token->is_reserved && token_set_has(refused, i))
            study->is_unsettled = token->is_reserved = true;
    }
}

struct sweep {
    const struct state *state;
    struct token_set accepted, refused;
    uint16_t waiting[PROBE_PAIRS];
    uint32_t count;
};

static void try_waiting(struct engine *engine, struct language *language, struct sweep *sweep)
{
    const struct cursor *cursor = &sweep->state->cursor;
    struct word tokens[PROBE_PAIRS];
    struct answer answers[PROBE_PAIRS];
    for (uint32_t i = 0; i < sweep->count; i++)
        tokens[i] = language->tokens[sweep->waiting[i]].text;
    probe_tokens(engine, sweep->state->witness, tokens, sweep->count, answers);
    for (uint32_t i = 0; i < sweep->count; i++) {
        token_set_add(answers[i].reads_on ? &sweep->accepted : &sweep->refused, sweep->waiting[i]);
        if (!answers[i].reads_on)
            continue;
        language_note_step(language, cursor, sweep->waiting[i], false);
        struct cursor next = *cursor;
        language_advance(language, &next, sweep->waiting[i]);
        if (answers[i].works)
            language_note_end(language, &next);
    }
    sweep->count = 0;
}

// Gives the tokens that are allowed. One that has always passed as a name need not be tried
// where one does.
static struct token_set try_all(struct engine *engine, struct study *study,
                                const struct state *state)
{
    struct language *language = &study->language;
    struct sweep sweep = {.state = state};
    for (uint16_t i = TOKEN_LINE; i < language->token_count; i++) {
        const struct token *token = &language->tokens[i];
        if (token->is_reserved || study->name_sweeps < LEAST_NAME_SWEEPS ||
            !token_set_has(&sweep.accepted, TOKEN_NAME))
            sweep.waiting[sweep.count++] = i;
        if (sweep.count == PROBE_PAIRS || i + 1 == language->token_count)
            try_waiting(engine, language, &sweep);
    }
    if (token_set_has(&sweep.accepted, TOKEN_NAME))
        note_reserved(study, &sweep.refused);
    struct context context = {.follows = sweep.accepted};
    struct token_set allowed = {0};
    for (uint16_t i = TOKEN_LINE; i < language->token_count; i++)
        if (language_allows(language, &context, i))
            token_set_add(&allowed, i);
    return allowed;
}

// What follows an operator is the same everywhere, but not what follows a value or a bracket.
static bool is_foregone(const struct study *study, const struct state *state)
{
    uint16_t last = state->cursor.last;
    return !token_is_name(last) && !language_bracket(&study->language, last) &&
           study->repeats[last] >= 2 * study->news[last] + (last < PLAIN_TOKENS ? 8 : 0) &&
           study->news[last];
}

static void sweep(struct engine *engine, struct study *study, struct state *state)
{
    struct language *language = &study->language;
    state->is_swept = true;
    state->is_repeat = is_foregone(study, state);
    if (state->is_repeat)
        return;
    probe_open(engine, state->host.entry ? state->host : study->host);
    if (!probe_is_parsing(engine, state->witness))
        return;
    struct token_set accepted = try_all(engine, study, state);
    uint64_t signature = hash_bytes(&accepted, sizeof accepted, 0);
    if (state == study->list[0])
        table_put(&study->signatures, signature, state);
    else if (table_get(&study->signatures, signature) && !language->separator &&
             !state->cursor.depth && !language->tokens[state->cursor.last].is_keyword &&
             state->cursor.last >= PLAIN_TOKENS && state->cursor.before_last)
        language->separator = state->cursor.last;
    signature = hash_number(state->cursor.last, signature);
    state->is_repeat = table_get(&study->signatures, signature) != NULL;
    table_put(&study->signatures, signature, state);
    (state->is_repeat ? study->repeats : study->news)[state->cursor.last]++;
    study->lessons += !state->is_repeat;
}

// What is accepted anywhere, as a line's end often is, leads nowhere new.
static void branch_out(struct study *study, const struct state *state)
{
    const struct language *language = &study->language;
    const struct context *context = language_context(language, &state->cursor);
    for (uint16_t i = TOKEN_LINE; context && !state->is_repeat && i < language->token_count; i++) {
        bool is_like_name = token_is_value(i) && i != TOKEN_NAME;
        if (!language_allows(language, context, i) ||
            (is_like_name && token_set_has(&context->follows, TOKEN_NAME)) ||
            (i == TOKEN_LINE && language_allows(language, &language->after[TOKEN_START], i)))
            continue;
        struct cursor cursor = state->cursor;
        language_advance(language, &cursor, i);
        reach(study, state->host, &cursor, state->witness, language->tokens[i].text);
    }
}

static bool has_work(const struct study *study)
{
    return !study->knows_words || study->next < study->count || study->is_unsettled;
}

static void take_step(struct engine *engine, struct study *study)
{
    struct studies *studies = &engine->studies;
    if (!study->knows_words) {
        if (!studies->candidates.count)
            studies->candidates = vocabulary_candidates(engine->api, &studies->arena);
        uint16_t before = study->language.token_count;
        probe_open(engine, study->host);
        study->knows_words =
            !vocabulary_step(engine, &study->vocabulary, &study->language, &studies->candidates);
        study->lessons += study->language.token_count - before;
        reach(study, (struct host){0}, &(struct cursor){0}, (struct word){0}, (struct word){0});
        return;
    }
    if (study->next == study->count) {
        study->next = 0;
        study->is_unsettled = false;
    }
    struct state *state = study->list[study->next++];
    if (!state->is_swept)
        sweep(engine, study, state);
    branch_out(study, state);
}

// How many of the tokens the library reads past. It is taken to stop for good at a mistake.
static uint32_t count_accepted(struct engine *engine, struct word text,
                               const struct lexeme *lexemes, uint32_t count)
{
    uint32_t low = 0, high = count;
    for (uint32_t middle = high; low < high; middle = (low + high + 1) / 2) {
        struct answer answer;
        probe_tokens(engine, (struct word){0}, &(struct word){text.bytes, lexemes[middle - 1].end},
                     1, &answer);
        if (answer.reads_on)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void keep_text(struct engine *engine, struct language *language, struct word text,
                      bool has_worked)
{
    text.bytes = arena_copy(language->arena, text.bytes, text.size);
    language_note_text(language, text, has_worked);
    // Another function may read the same language, and have yet to accept anything.
    if (has_worked)
        samples_add(&engine->samples, &engine->rng, engine->studies.host.entry->function,
                    text.bytes, text.size);
    if (has_worked && language->separator &&
        probe_works_only_once(engine, text, language->tokens[language->separator].text))
        ARENA_PUSH(language->arena, language->definitions.words, language->definitions.count, text);
}

static void read_text(struct engine *engine, struct study *study, struct host host,
                      struct entry *entry)
{
    struct language *language = &study->language;
    struct lexeme lexemes[MOST_LEXEMES];
    struct word text = probe_open(engine, host);
    uint32_t count = language_read(language, text, lexemes);
    uint32_t accepted = count_accepted(engine, text, lexemes, count);
    struct cursor cursor = {0};
    for (uint32_t i = 0; i < accepted; i++) {
        language_note_step(language, &cursor, lexemes[i].token, entry->has_worked);
        language_advance(language, &cursor, lexemes[i].token);
    }
    entry->is_read = true;
    entry->text = host.load;
    entry->viable = accepted ? lexemes[accepted - 1].end : 0;
    struct word viable = {text.bytes, entry->viable};
    if (entry->has_worked && accepted == count)
        language_note_end(language, &cursor);
    // Only a text with what it needs before it may get this far.
    struct state *last = accepted ? reach(study, host, &cursor, viable, (struct word){0}) : NULL;
    if (last && last->is_swept && !language_context(language, &cursor)) {
        *last =
            (struct state){host,
                           {arena_copy(language->arena, viable.bytes, viable.size), viable.size},
                           .cursor = cursor};
        study->is_unsettled = true;
    }
    if (accepted > 1 && viable.size <= LONGEST_TEXT && (entry->has_worked || accepted == count))
        keep_text(engine, language, viable, entry->has_worked);
}

// False if it has to wait for the words of a language.
static bool read_entry(struct engine *engine, struct entry *entry)
{
    struct prog *prog = &engine->parent;
    if (entry->novelty == NOVELTY_COUNT || !can_host(entry))
        return true;
    binary_decode(prog, entry->program.bytes, entry->program.size, NULL);
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct parameter *parameter = parameter_of(engine, prog, prog->stmts[i], true);
        if (parameter && parameter->study && !parameter->study->knows_words)
            return false;
        if (parameter && parameter->study)
            read_text(engine, parameter->study, (struct host){entry, i}, entry);
    }
    return true;
}

// The one that has taught most in its time.
static struct study *pick_study(const struct studies *studies)
{
    struct study *picked = NULL;
    double best = 0;
    for (uint32_t i = 0; i < studies->count; i++) {
        struct study *study = studies->list[i];
        double pace = (study->lessons + 2) / (study->seconds + 0.1);
        if (has_work(study) && pace > best) {
            best = pace;
            picked = study;
        }
    }
    return picked;
}

void studies_attend(struct engine *engine)
{
    struct studies *studies = &engine->studies;
    double start = clock_now();
    if (start < studies->next_step || !technique_is_on(TECHNIQUE_LANGUAGES))
        return;
    studies->deadline = start + LONGEST_STEP;
    while (studies->waiting_count && clock_now() < start + STEP_SECONDS)
        try_host(engine, studies->waiting[--studies->waiting_count]);
    const struct schedule *schedule = &engine->schedule;
    while (studies->count && studies->read < schedule->count &&
           clock_now() < start + STEP_SECONDS && read_entry(engine, schedule->list[studies->read]))
        studies->read++;
    struct study *study = pick_study(studies);
    double began = clock_now(), lessons = study ? study->lessons : 0;
    while (study && has_work(study) && clock_now() < began + STEP_SECONDS)
        take_step(engine, study);
    if (study) {
        study->seconds += clock_now() - began;
        studies->idle_seconds = study->lessons > lessons
                                    ? studies->idle_seconds / 2
                                    : studies->idle_seconds + clock_now() - began;
    }
    studies->next_step = clock_after_rest(start, REST + studies->idle_seconds);
}
