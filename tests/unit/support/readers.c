#include "tests/unit/support/readers.h"

#include "base/file.h"
#include "base/hash.h"
#include "campaign/afl/instance.h"
#include "campaign/cov/counts.h"
#include "campaign/fuzz/new_seeds.h"
#include "dict/dictionary.h"
#include "drivers/suite.h"
#include "gen/allowed.h"
#include "gen/path.h"
#include "gen/recipe.h"
#include "learn/pilot_state.h"
#include "learn/rule_history.h"
#include "learn/source/attributes.h"
#include "learn/source/commands.h"
#include "prog/binary.h"
#include "prog/generate/generate.h"
#include "prog/text/text.h"
#include "project/lists.h"
#include "project/project.h"
#include "protocol/effort.h"
#include "report/history.h"
#include "runner/needs.h"
#include "tests/unit/support/toy.h"
#include "triage/finding.h"
#include "triage/known.h"
#include "triage/ledger.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIXTURES "tests/fixtures/"
#define STORED FIXTURES "stored/campaign/"
#define TOY_PROGRAMS FIXTURES "toy/*.txt " FIXTURES "stored/forms.txt"
#define INSTANCE STORED "out/default/"
#define INSTANCE_FILES                                                                             \
    INSTANCE "fuzzer_stats " INSTANCE "plot_data " INSTANCE "callfuzz_outcomes " INSTANCE          \
             "callfuzz_seeds " FIXTURES "stored/" EFFORT_FILE
#define RULES FIXTURES "rules/every.rules " STORED "*.rules"

enum {
    MOST_TYPES = 5000, // Reading derives types, so a model that has grown to this is replaced.
};

static struct error error;
static char folder[] = "/tmp/callfuzz-readers-XXXXXX";

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "expected that %s; the last message was: %s\n", what, error.text);
    abort();
}

static bool judge(bool accepted)
{
    require(accepted || *error.text, "a refusal has a message");
    *error.text = 0;
    return accepted;
}

// It frees both.
static void require_same(struct buffer *first, struct buffer *second)
{
    const char *left = buffer_text(first), *right = buffer_text(second);
    bool same = first->size == second->size && memcmp(left, right, first->size) == 0;
    if (!same)
        fprintf(stderr, "first:\n%s\nthen:\n%s\n", left, right);
    require(same, "a round trip changes nothing");
    buffer_free(first);
    buffer_free(second);
}

static void remove_folder(void)
{
    file_empty_folder(folder);
    rmdir(folder);
}

// The one file that readers of paths are given. It lies where a finding's would.
static const char *scratch(void)
{
    static char path[128];
    if (!*path) {
        require(mkdtemp(folder) && atexit(remove_folder) == 0, "/tmp can be written");
        snprintf(path, sizeof path, "%s/findings/one", folder);
        require(file_make_folder(path, &error), "/tmp can be written");
        snprintf(path, sizeof path, "%s/findings/one/finding.json", folder);
    }
    return path;
}

static const char *as_file(const void *data, size_t size)
{
    unlink(scratch()); // To rename over a file makes some file systems flush it.
    require(file_write(scratch(), data, size, &error), "/tmp can be written");
    return scratch();
}

// For a reader that is given the folder, and knows its file's name.
static const char *as_part(struct arena *arena, const char *name, const void *data, size_t size)
{
    const char *file = as_file(data, size), *path = file_join(arena, folder, name);
    require(file_make_folder(path_folder(arena, path), &error) && rename(file, path) == 0,
            "/tmp can be written");
    return path;
}

static struct buffer contents_of(const char *path)
{
    struct buffer contents = {0};
    require(file_read(path, SIZE_MAX / 2, &contents, &error), "a file can be read");
    return contents;
}

// The stored campaign's library and one other, whose samples the one model then serves.
static struct api *model_with(struct api **api, const char *header)
{
    if (*api && (*api)->type_count < MOST_TYPES)
        return *api;
    struct buffer text = contents_of(header), stored = contents_of(FIXTURES "stored/tally.h");
    buffer_append(&text, stored.data, stored.size);
    api_free(*api);
    *api = header_api(buffer_text(&text));
    buffer_free(&text);
    buffer_free(&stored);
    return *api;
}

static struct api *program_model(void)
{
    static struct api *api;
    return model_with(&api, FIXTURES "toy/toy.h");
}

static struct api *rule_model(void)
{
    static struct api *api;
    return model_with(&api, FIXTURES "rules/shop.h");
}

static void require_same_program(const struct prog *prog, const struct prog *again)
{
    struct buffer first = {0}, second = {0};
    text_print(prog, &first);
    text_print(again, &second);
    require_same(&first, &second);
}

// A valid program may be too large for either form.
static void round_trip_program(const struct prog *prog)
{
    struct prog again = {.api = prog->api};
    struct buffer form = {0};
    text_print(prog, &form);
    if (form.size <= LIMIT_TEXT_SIZE) {
        require(text_parse(&again, "printed", buffer_text(&form), form.size, &error),
                "a printed program parses");
        require_same_program(prog, &again);
    }
    if (judge(binary_encode(prog, &form, &error))) {
        require(binary_decode(&again, form.data, form.size, &error), "an encoded program decodes");
        require_same_program(prog, &again);
    }
    buffer_free(&form);
    prog_free(&again);
}

static bool read_program(const uint8_t *data, size_t size)
{
    struct prog prog = {.api = program_model()};
    bool accepted = judge(prog_read(&prog, "input", data, size, &error));
    if (accepted)
        round_trip_program(&prog);
    prog_free(&prog);
    return accepted;
}

// Nearly every change would stop at the skeleton's hash, so that is made to fit.
static bool read_binary(const uint8_t *data, size_t size)
{
    if (size < WIRE_HEADER_SIZE)
        return read_program(data, size);
    uint8_t *sealed = memcpy(memory_alloc(size), data, size);
    uint32_t skeleton = 0;
    memcpy(&skeleton, data + WIRE_MAGIC_SIZE + 1, sizeof skeleton);
    uint64_t hash =
        hash_bytes(data + WIRE_HEADER_SIZE, MIN_OF(skeleton, size - WIRE_HEADER_SIZE), 0);
    memcpy(sealed + WIRE_HEADER_SIZE - sizeof hash, &hash, sizeof hash);
    bool accepted = binary_has_magic(sealed, size) && read_program(sealed, size);
    free(sealed);
    return accepted;
}

static struct buffer print_rules(const struct rules *rules, enum rule_source source)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->source == source)
            rules_print_learned(rules->items[i], &text);
    return text;
}

// Finding the header's hints takes far longer than reading a file, so most inputs go without.
static struct rules *start_rules(bool has_hints)
{
    return has_hints ? rules_new(rule_model()) : rules_new_empty(rule_model());
}

static bool read_rules_from(enum rule_source source, const uint8_t *data, size_t size)
{
    struct rules *rules = start_rules(size % 16 == 0);
    bool accepted = judge(rules_parse(rules, "input", (const char *)data, size, source, &error));
    struct buffer first = print_rules(rules, source);
    if (accepted && first.size) {
        struct rules *again = start_rules(false);
        require(rules_parse(again, "printed", buffer_text(&first), first.size, source, &error),
                "printed rules parse");
        struct buffer second = print_rules(again, source);
        require_same(&first, &second);
        rules_free(again);
    }
    buffer_free(&first);
    rules_free(rules);
    return accepted;
}

static bool read_user_rules(const uint8_t *data, size_t size)
{
    return read_rules_from(SOURCE_USER, data, size);
}

// These have evidence, and a mistake costs only its line.
static bool read_learned_rules(const uint8_t *data, size_t size)
{
    return read_rules_from(SOURCE_FAULT, data, size);
}

static bool reprint_history(struct buffer *text, struct buffer *out)
{
    struct rule_history history = {0};
    bool accepted = judge(rule_history_merge(&history, "input", buffer_text(text), &error));
    rule_history_print(&history, out);
    rule_history_free(&history);
    return accepted;
}

static bool reprint_dictionary(struct buffer *text, struct buffer *out)
{
    struct arena arena = {0};
    struct dictionary dictionary = {0};
    bool accepted =
        judge(dictionary_read(&arena, as_file(text->data, text->size), &dictionary, &error));
    for (uint32_t i = 0; i < dictionary.count; i++)
        dictionary_print_word(out, dictionary.words[i]);
    arena_free(&arena);
    return accepted;
}

// A model that loads must be safe to use, so a program is made from it.
static void use_model(struct api *api, uint64_t seed)
{
    struct rules *rules = rules_new(api);
    struct rng rng = {seed};
    struct prog prog = {.api = api};
    struct buffer out = {0};
    struct generator generator = {.prog = &prog, .rules = rules, .rng = &rng};
    const struct function *function = generate_target(&generator);
    if (function)
        generate_program(&generator, function);
    if (prog_validate(&prog, NULL)) {
        text_print(&prog, &out);
        binary_encode(&prog, &out, NULL);
    }
    buffer_free(&out);
    prog_free(&prog);
    rules_free(rules);
}

// Takes what a writer has just left in the scratch file.
static void take_saved(bool saved, struct buffer *out)
{
    require(saved, "what was read can be saved");
    *out = contents_of(scratch());
}

static bool reprint_api(struct buffer *text, struct buffer *out)
{
    struct api *api = api_load(as_file(text->data, text->size), &error);
    if (!judge(api))
        return false;
    take_saved(api_save(api, scratch(), &error), out);
    use_model(api, hash_bytes(text->data, text->size, 0));
    api_free(api);
    return true;
}

static bool reprint_recipe(struct buffer *text, struct buffer *out)
{
    struct recipe recipe = {0};
    bool accepted =
        judge(recipe_load(&recipe, as_file(text->data, text->size), &error) == RECIPE_LOADED);
    if (accepted)
        take_saved(recipe_save(&recipe, scratch(), &error), out);
    recipe_free(&recipe);
    return accepted;
}

static bool reprint_suite(struct buffer *text, struct buffer *out)
{
    struct suite suite = {0};
    bool accepted = judge(suite_load(&suite, as_file(text->data, text->size), &error));
    if (accepted)
        take_saved(suite_save(&suite, scratch(), &error), out);
    suite_free(&suite);
    return accepted;
}

static bool reprint_finding(struct buffer *text, struct buffer *out)
{
    struct findings findings = {0};
    as_file(text->data, text->size);
    bool accepted = judge(findings_load(&findings, folder, &error));
    if (accepted)
        take_saved(finding_save(findings.items[0], &error), out);
    findings_free(&findings);
    return accepted;
}

static bool reprint_pilot(struct buffer *text, struct buffer *out)
{
    const struct api *api = rule_model();
    struct pilot_state state = {.rounds = memory_alloc(api->function_count)};
    bool accepted = judge(pilot_state_load(&state, api, as_file(text->data, text->size), &error));
    if (accepted)
        take_saved(pilot_state_save(&state, api, scratch(), &error), out);
    free(state.rounds);
    return accepted;
}

static bool reprint_coverage(struct buffer *text, struct buffer *out)
{
    struct arena arena = {0};
    struct cov_counts counts;
    bool accepted =
        judge(cov_counts_load(&counts, as_file(text->data, text->size), &arena, &error));
    if (accepted)
        take_saved(cov_counts_save(&counts, scratch(), &error), out);
    arena_free(&arena);
    return accepted;
}

static bool reprint_ledger(struct buffer *text, struct buffer *out)
{
    struct ledger ledger = {0};
    ledger_load(&ledger, as_file(text->data, text->size));
    take_saved(ledger_save(&ledger, scratch(), &error), out);
    ledger_free(&ledger);
    return true;
}

static bool reprint_list(struct buffer *text, struct buffer *out)
{
    struct arena arena = {0};
    struct words words = lists_load(&arena, as_file(text->data, text->size));
    take_saved(lists_save(&words, scratch(), &error), out);
    arena_free(&arena);
    return true;
}

// `reprint` reads a file's text, and writes out what it read.
static bool round_trip(bool (*reprint)(struct buffer *text, struct buffer *out),
                       const uint8_t *data, size_t size)
{
    struct buffer text = {0}, first = {0}, second = {0};
    buffer_append(&text, data, size);
    bool accepted = reprint(&text, &first);
    if (accepted) {
        require(reprint(&first, &second), "what was written can be read");
        require_same(&first, &second);
    }
    buffer_free(&text);
    buffer_free(&first);
    return accepted;
}

#define ROUND_TRIP(what)                                                                           \
    static bool read_##what(const uint8_t *data, size_t size)                                      \
    {                                                                                              \
        return round_trip(reprint_##what, data, size);                                             \
    }

ROUND_TRIP(history)
ROUND_TRIP(dictionary)
ROUND_TRIP(api)
ROUND_TRIP(recipe)
ROUND_TRIP(suite)
ROUND_TRIP(finding)
ROUND_TRIP(pilot)
ROUND_TRIP(coverage)
ROUND_TRIP(ledger)
ROUND_TRIP(list)

// Only an analysis of bitcode can write these.
static bool read_attributes(const uint8_t *data, size_t size)
{
    struct analysis analysis = {0};
    bool accepted = judge(attributes_load(&analysis, as_file(data, size), &error));
    analysis_free(&analysis);
    return accepted;
}

// The file is only ever added to, so there is no writer to go round with.
static bool read_needs(const uint8_t *data, size_t size)
{
    static struct needs needs;
    struct arena arena = {0};
    const char *path = as_part(&arena, "needs.json", data, size);
    needs.count = 0;
    bool accepted = judge(needs_load(&needs, folder, &error));
    unlink(path);
    arena_free(&arena);
    return accepted;
}

static bool read_project(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct project project = {.arena = &arena}, again = project;
    const char *path = as_part(&arena, PROJECT_FILE, data, size);
    bool accepted = judge(project_load(&project, folder, &error));
    if (accepted)
        require(project_save(&project, NULL) && project_load(&again, folder, NULL) &&
                    again.configure.count == project.configure.count,
                "a project is read back");
    unlink(path);
    arena_free(&arena);
    return accepted;
}

static bool read_known(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    bool accepted = judge(known_read(&arena, as_file(data, size), &(struct words){0}, &error));
    arena_free(&arena);
    return accepted;
}

static bool read_allowed(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *path = as_part(&arena, ALLOWED_FILE, data, size);
    bool accepted = judge(allowed_read(&arena, folder, &(struct words){0}, &error));
    unlink(path);
    arena_free(&arena);
    return accepted;
}

static bool read_commands(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    bool accepted =
        judge(commands_read(&arena, as_file(data, size), &(struct compilations){0}, &error));
    arena_free(&arena);
    return accepted;
}

// What cannot be understood in an instance's folder counts for nothing, so nothing is refused. The
// bytes are tried as each of its files.
static bool read_instance(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"fuzzer_stats",   "plot_data", "callfuzz_outcomes",
                                        "callfuzz_seeds", EFFORT_FILE, "queue/id:0"};
    struct campaign campaign = {0};
    struct arena *arena = &campaign.arena;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        as_part(arena, file_join(arena, "out/one", names[i]), data, size);
    const char *out = file_join(arena, folder, "out"), *instance = file_join(arena, out, "one");
    double stability = instance_totals(out, arena).stability;
    require(stability >= 0 && stability <= 100, "stability is a percentage");
    instance_pulse(instance);
    effort_add(&(struct effort){0}, instance);
    require(new_seeds_deliver(&campaign, instance, &(struct new_seeds){0}, &error),
            "seeds are delivered");
    struct history history = history_read(out, arena);
    struct buffer page = {0};
    plot_draw(&history.entries, "", &page);
    buffer_free(&page);
    file_empty_folder(instance);
    arena_free(arena);
    return true;
}

const struct reader readers[] = {
    {"project", read_project, FIXTURES "stored/project.json"},
    {"known", read_known, FIXTURES "stored/known.txt"},
    {"binary", read_binary, TOY_PROGRAMS " " STORED "witnesses/*"},
    {"text", read_program, TOY_PROGRAMS " " STORED "findings/*/program.txt"},
    {"rules", read_user_rules, RULES},
    {"learned", read_learned_rules, RULES},
    {"dictionary", read_dictionary, FIXTURES "stored/words.dict " STORED "dictionaries/*"},
    {"api", read_api, STORED "api.json"},
    {"history", read_history, STORED "learned.history"},
    {"pilot", read_pilot, STORED "pilot.json"},
    {"needs", read_needs, FIXTURES "stored/needs.json"},
    {"build", read_recipe, STORED "build.json"},
    {"attributes", read_attributes, STORED "attributes.json"},
    {"finding", read_finding, STORED "findings/*/finding.json"},
    {"drivers", read_suite, FIXTURES "stored/drivers.json"},
    {"coverage", read_coverage, FIXTURES "stored/coverage.json"},
    {"ledger", read_ledger, STORED "findings/.ledger"},
    {"list", read_list, FIXTURES "stored/headers.list"},
    {"allowed", read_allowed, FIXTURES "stored/sandbox.allow"},
    {"commands", read_commands, FIXTURES "stored/compile_commands.json"},
    {"instance", read_instance, INSTANCE_FILES},
    {0},
};

static void pack(const char *path, struct buffer *sample)
{
    struct prog prog = {.api = program_model()};
    require(prog_load(&prog, path, &error) && binary_encode(&prog, sample, &error),
            "a sample is a program");
    prog_free(&prog);
}

void reader_samples(const struct reader *reader, struct samples *samples)
{
    char *patterns = memory_format("%s", reader->samples);
    for (char *rest = patterns, *pattern; (pattern = strsep(&rest, " "));) {
        glob_t found;
        require(glob(pattern, 0, NULL, &found) == 0, "each pattern has a sample");
        for (size_t i = 0; i < found.gl_pathc && samples->count < COUNT_OF(samples->items); i++) {
            struct buffer *sample = &samples->items[samples->count++];
            *sample = contents_of(found.gl_pathv[i]);
            if (reader->read == read_binary)
                pack(found.gl_pathv[i], sample);
        }
        globfree(&found);
    }
    free(patterns);
}
