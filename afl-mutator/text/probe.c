#include "afl-mutator/text/probe.h"

#include "afl-mutator/finds.h"
#include "afl-mutator/intake.h"
#include "afl-mutator/mutations/mutations.h"
#include "afl-mutator/pace.h"
#include "prog/binary.h"

#include <string.h>

#define WORD(text) ((struct word){(const uint8_t *)(text), sizeof(text) - 1})
// Both have one length, so that only a lexer can tell them apart.
#define SILENCE "    "
#define SPEECH " zq "

struct word probe_open(struct engine *engine, struct host host)
{
    struct prog *prog = &engine->parent;
    binary_decode(prog, host.entry->program.bytes, host.entry->program.size, NULL);
    engine->studies.host = host;
    const struct value *value = &prog->stmts[host.load]->value;
    return (struct word){arena_copy(&prog->arena, value->bytes, value->count), value->count};
}

// Leaves the program in the engine's `encoded`.
static void encode_with(struct engine *engine, struct word prefix, struct word token,
                        struct word tail)
{
    struct buffer *text = &engine->studies.text;
    struct stmt *load = engine->parent.stmts[engine->studies.host.load];
    struct generator generator = {.prog = &engine->parent};
    struct slot slot = {.type = load->type, .user = load, .value = &load->value};
    text->size = 0;
    buffer_append(text, prefix.bytes, prefix.size);
    buffer_append(text, " ", prefix.size > 0);
    buffer_append(text, token.bytes, token.size);
    buffer_append(text, tail.bytes, tail.size);
    // What does not fit is refused by the harness.
    if (!edit_bytes(&generator, &slot,
                    (struct edit){0, load->value.count, text->data, (uint32_t)text->size}) ||
        !binary_encode(&engine->parent, &engine->encoded, NULL))
        engine->encoded.size = 0;
}

static void add_probe(struct engine *engine, struct word prefix, struct word token,
                      struct word tail)
{
    encode_with(engine, prefix, token, tail);
    lot_add(&engine->lot, &engine->encoded, engine->studies.host.entry->context);
}

static void run_probes(struct engine *engine, struct sight *sights)
{
    intake_probes(engine, engine->studies.host.entry, "study", engine->studies.deadline, sights);
}

void probe_paths(struct engine *engine, const struct word *texts, uint32_t count, uint64_t *paths)
{
    struct sight sights[BATCH_PROGRAMS];
    engine->lot.count = 0;
    for (uint32_t i = 0; i < count; i++)
        add_probe(engine, WORD(" "), texts[i], WORD(" "));
    run_probes(engine, sights);
    for (uint32_t i = 0; i < count; i++)
        paths[i] = sights[i].tracked.path;
}

void probe_tokens(struct engine *engine, struct word prefix, const struct word *tokens,
                  uint32_t count, struct answer *answers)
{
    struct sight sights[BATCH_PROGRAMS];
    engine->lot.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        add_probe(engine, prefix, tokens[i], WORD(SILENCE));
        add_probe(engine, prefix, tokens[i], WORD(SPEECH));
    }
    run_probes(engine, sights);
    for (uint32_t i = 0; i < count; i++) {
        const struct sight *alone = &sights[2 * i], *followed = alone + 1;
        answers[i] = (struct answer){
            alone->outcome != OUTCOME_FAULT && alone->tracked.trace != followed->tracked.trace,
            finds_has_worked(engine, engine->studies.host.entry->function, alone)};
    }
}

bool probe_is_parsing(struct engine *engine, struct word prefix)
{
    const struct word tokens[] = {WORD(""), WORD("\1 ) \2 ]")};
    struct answer answers[COUNT_OF(tokens)];
    probe_tokens(engine, prefix, tokens, COUNT_OF(tokens), answers);
    return answers[0].reads_on && !answers[1].reads_on && !answers[1].works;
}

bool probe_works_only_once(struct engine *engine, struct word text, struct word separator)
{
    const struct function *function = engine->studies.host.entry->function;
    struct sight sights[2];
    engine->lot.count = 0;
    add_probe(engine, text, separator, WORD(""));
    add_probe(engine, text, separator, text);
    run_probes(engine, sights);
    return finds_has_worked(engine, function, &sights[0]) &&
           !finds_has_worked(engine, function, &sights[1]);
}

struct lexer probe_lexer(struct engine *engine)
{
    static uint8_t of_name[SHARED_MAP_SIZE];
    struct screen *screen = engine->screen;
    const struct entry *entry = engine->studies.host.entry;
    encode_with(engine, WORD(""), WORD("zq"), WORD(" "));
    screen_alone(screen, &engine->encoded, entry->context, pace_limit_ms(entry->seconds));
    memcpy(of_name, screen->tracked_map, screen->map_size);
    encode_with(engine, WORD(""), WORD("17"), WORD(" "));
    screen_alone(screen, &engine->encoded, entry->context, pace_limit_ms(entry->seconds));
    struct lexer lexer = {0};
    for (uint32_t i = 0; i < screen->map_size && lexer.count < LEXER_EDGES; i++)
        if (!of_name[i] != !screen->tracked_map[i])
            lexer.edges[lexer.count++] = (uint16_t)i;
    return lexer;
}

bool probe_is_same_lexer(const struct lexer *one, const struct lexer *other)
{
    uint32_t common = 0;
    for (uint32_t i = 0, j = 0; i < one->count && j < other->count;) {
        uint16_t ours = one->edges[i], theirs = other->edges[j];
        common += ours == theirs;
        i += ours <= theirs;
        j += ours >= theirs;
    }
    return 2 * common > MAX_OF(one->count, other->count);
}
