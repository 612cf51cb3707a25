// Every option is one row of a table, which both the parser and the help read.
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

enum option_kind {
    OPTION_FLAG,   // bool
    OPTION_TEXT,   // const char *
    OPTION_NUMBER, // const char *
    OPTION_LIST,   // struct words, with one for each use
    OPTION_SPLIT,  // struct words, with those of each use
};

struct option {
    const char *name;
    const char *letter; // With its dash. Options that no verb takes together may share one.
    enum option_kind kind;
    size_t field;
    const char *value;
    const char *help;
};

enum {
    MAX_DIGITS = 18, // So that every number fits an int64_t.
};

#define FIELD(name) offsetof(struct options, name)

static const struct option all_options[] = {
    {"dir", "-o", OPTION_TEXT, FIELD(dir), "DIR", "the campaign folder"},
    {"output", "-o", OPTION_TEXT, FIELD(output), "FILE", "the file to write"},
    {"folder", "-o", OPTION_TEXT, FIELD(folder), "FOLDER", "the folder to write"},
    {"header", "-H", OPTION_LIST, FIELD(request.headers), "HEADER",
     "a path, or a name on the include path; repeatable"},
    {"library", "-l", OPTION_LIST, FIELD(request.libraries), "LIBRARY",
     "a .so or .a file, or a linker name; repeatable"},
    {"pkg", "", OPTION_LIST, FIELD(request.packages), "NAME",
     "take include paths and libraries from pkg-config"},
    {"only", "", OPTION_LIST, FIELD(request.only), "GLOB",
     "call only functions that match; repeatable"},
    {"skip", "", OPTION_LIST, FIELD(request.skip), "GLOB",
     "call no function that matches; repeatable"},
    {"backend", "", OPTION_TEXT, FIELD(request.backend), "NAME",
     "the source of coverage: auto (default), afl, native, e9 or qemu"},
    {"cc", "", OPTION_TEXT, FIELD(request.compiler), "COMPILER",
     "for the harness: another of AFL++'s, or a cross compiler"},
    {"init", "", OPTION_TEXT, FIELD(request.init), "FILE.c",
     "its callfuzz_init() runs once, before any program"},
    {"project", "", OPTION_TEXT, FIELD(project), "FOLDER",
     "in place of -H and -l: build this source tree, and fuzz its API"},
    {"configure", "", OPTION_SPLIT, FIELD(configure), "'FLAGS'", "for the project's build system"},
    {"changed", "", OPTION_TEXT, FIELD(revision), "REVISION",
     "aim at the code that has changed since this git revision"},
    {"commands", "-p", OPTION_TEXT, FIELD(commands), "FILE",
     "analyse the source in this compile_commands.json"},
    {"attributes", "", OPTION_LIST, FIELD(attributes), "FILE",
     "another library's attributes.json; repeatable"},
    {"assertions", "", OPTION_TEXT, FIELD(assertions), "MODE",
     "a failed one: end (the input; default), ignore, or null (only null checks end it)"},
    {"seconds", "-V", OPTION_NUMBER, FIELD(seconds), "SECONDS", "stop after this long"},
    {"jobs", "-j", OPTION_NUMBER, FIELD(afl.jobs), "JOBS", "run this many instances of afl-fuzz"},
    {"seed", "-s", OPTION_NUMBER, FIELD(afl.seed), "SEED", "the random seed"},
    {"dictionary", "-x", OPTION_LIST, FIELD(dictionaries), "FILE",
     "words in AFL++'s format, for strings and buffers; repeatable"},
    {"data", "", OPTION_LIST, FIELD(data), "FOLDER",
     "sample files for buffer and file arguments; repeatable"},
    {"afl", "", OPTION_SPLIT, FIELD(afl.flags), "'FLAGS'", "more flags for afl-fuzz"},
    {"dry-run", "", OPTION_FLAG, FIELD(dry_run), "", "print the afl-fuzz command and stop"},
    {"fail-on", "", OPTION_TEXT, FIELD(fail_on), "VERDICT",
     "the mildest that gives status 1: bug (default), unconfirmed or hardening"},
    {"known", "", OPTION_TEXT, FIELD(known), "FILE", "ids of findings that do not give status 1"},
    {"sarif", "", OPTION_TEXT, FIELD(sarif), "FILE", "also write the findings there, as SARIF"},
    {"env", "", OPTION_LIST, FIELD(allowance.variables), "NAME",
     "let the library see this variable, from now on; repeatable"},
    {"allow-read", "", OPTION_LIST, FIELD(allowance.readable), "PATH",
     "let it read this file or folder, from now on; repeatable"},
    {"no-sandbox", "", OPTION_FLAG, FIELD(afl.no_sandbox), "",
     "let the library reach your files and the network"},
    {"fork", "", OPTION_FLAG, FIELD(afl.fork), "", "run each program in a new process"},
    {"driver", "", OPTION_FLAG, FIELD(driver), "", "write a fuzz driver, LLVMFuzzerTestOneInput"},
    {"all", "", OPTION_FLAG, FIELD(all), "", "list every function, however many there are"},
    {"json", "", OPTION_FLAG, FIELD(json), "", "print one JSON value and nothing else"},
};

static bool takes(const struct verb *verb, const struct option *option)
{
    return words_match(option->name, verb->options);
}

bool options_want_help(const struct words *arguments)
{
    for (size_t i = 0; i < arguments->count && strcmp(arguments->items[i], "--") != 0; i++)
        if (strcmp(arguments->items[i], "--help") == 0 || strcmp(arguments->items[i], "-h") == 0)
            return true;
    return false;
}

void options_print_help(const struct verb *verb)
{
    printf("callfuzz %s: %s\n\nUsage:\n  callfuzz %s %s\n\nOptions:\n", verb->name, verb->summary,
           verb->name, verb->usage);
    for (size_t i = 0; i < COUNT_OF(all_options); i++) {
        const struct option *option = &all_options[i];
        if (takes(verb, option))
            printf("  %2s%c --%s %-*s %s\n", option->letter, *option->letter ? ',' : ' ',
                   option->name, 16 - (int)strlen(option->name), option->value, option->help);
    }
    printf("  %-23s %s\n", "-h, --help", "show this help");
    printf("\nExample:\n  callfuzz %s %s\n", verb->name, verb->example);
}

// `spelling` is "-o" or "--dir". Where several options have it, the verb's own comes first.
static const struct option *find_option(const struct verb *verb, const char *spelling)
{
    const struct option *found = NULL;
    for (size_t i = 0; i < COUNT_OF(all_options); i++) {
        const struct option *option = &all_options[i];
        bool matches = spelling[1] == '-' ? strcmp(spelling + 2, option->name) == 0
                                          : strcmp(spelling, option->letter) == 0;
        if (matches && (!found || takes(verb, option)))
            found = option;
    }
    return found;
}

static bool store(const struct option *option, const char *spelling, const char *value,
                  struct options *options, struct error *error)
{
    void *field = (char *)options + option->field;
    if (option->kind == OPTION_LIST) {
        words_add(&options->arena, field, value);
        return true;
    }
    if (option->kind == OPTION_SPLIT)
        return words_split(&options->arena, field, value) ||
               error_set(error, "the value of %s has a quote that is not closed", spelling);
    size_t digits = strspn(value, "0123456789");
    if (option->kind == OPTION_NUMBER && (value[digits] || digits > MAX_DIGITS))
        return error_set(error, "%s needs a whole number of at most %d digits, not '%s'", spelling,
                         MAX_DIGITS, value);
    const char **text = field;
    if (*text)
        return error_set(error, "%s is given twice", spelling);
    *text = value;
    return true;
}

// Reads the option at `*at`, and leaves `*at` at its last word.
static bool parse_option(const struct verb *verb, const struct words *arguments, size_t *at,
                         struct options *options, struct error *error)
{
    const char *word = arguments->items[*at];
    bool is_long = word[1] == '-';
    int length = is_long ? (int)strcspn(word, "=") : 2;
    const char *spelling = arena_format(&options->arena, "%.*s", length, word);
    const char *value = word[length] ? word + length + is_long : NULL;

    const struct option *option = find_option(verb, spelling);
    if (!option && verb->takes_rest && strchr("IDUL", word[1]))
        return error_set(error, "%s is a compiler flag, so put it last, after --", word);
    if (!option)
        return error_set(error, "there is no option %s", is_long ? spelling : word);
    if (!takes(verb, option))
        return error_set(error, "%s is not an option of %s", spelling, verb->name);
    if (option->kind == OPTION_FLAG) {
        *((bool *)options + option->field) = true;
        return !value || error_set(error, "%s takes no value", spelling);
    }
    if (!value && *at + 1 < arguments->count)
        value = arguments->items[++*at];
    bool is_next_option = value && option->kind != OPTION_SPLIT && option->kind != OPTION_NUMBER &&
                          value[0] == '-' && value[1];
    if (!value || !*value || is_next_option)
        return error_set(error, "%s needs a value: %s %s", spelling, spelling, option->value);
    return store(option, spelling, value, options, error);
}

static bool place_operands(const struct verb *verb, const struct words *operands,
                           struct options *options, struct error *error)
{
    if (operands->count > verb->operands.max)
        return error_set(error, "unexpected argument '%s'", operands->items[verb->operands.max]);
    if (operands->count < verb->operands.min)
        return error_set(error, "an argument is missing: callfuzz %s %s", verb->name, verb->usage);
    if (operands->count == 0)
        return true;
    if (verb->lacks_dir_operand) {
        options->operands = *operands;
        return true;
    }
    if (options->dir)
        return error_set(error, "two campaign folders are given, '%s' and '%s'", options->dir,
                         operands->items[0]);
    options->dir = operands->items[0];
    for (size_t i = 1; i < operands->count; i++)
        words_add(&options->arena, &options->operands, operands->items[i]);
    return true;
}

static bool parse(const struct verb *verb, const struct words *arguments, struct options *options,
                  struct error *error)
{
    struct words operands = {0};
    bool ended = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if (ended || word[0] != '-' || !word[1])
            words_add(&options->arena,
                      ended && verb->takes_rest ? &options->request.flags : &operands, word);
        else if (strcmp(word, "--") == 0)
            ended = true;
        else if (!parse_option(verb, arguments, &i, options, error))
            return false;
    }
    return place_operands(verb, &operands, options, error);
}

bool options_parse(const struct verb *verb, const struct words *arguments, struct options *options,
                   struct error *error)
{
    return parse(verb, arguments, options, error) ||
           error_set(error, "%s; see 'callfuzz %s --help'", error->text, verb->name);
}

void options_spell_build(struct options *options, struct words *argv)
{
    struct arena *arena = &options->arena;
    for (const struct option *option = all_options; option < all_options + COUNT_OF(all_options);
         option++) {
        void *field = (char *)options + option->field;
        if (!words_match(option->name, BUILD_OPTIONS))
            continue;
        struct words values = option->kind == OPTION_LIST
                                  ? *(struct words *)field
                                  : (struct words){field, *(const char **)field != NULL};
        for (size_t i = 0; i < values.count; i++)
            WORDS_ADD(arena, argv,
                      *option->letter ? option->letter : arena_format(arena, "--%s", option->name),
                      values.items[i]);
    }
    if (options->request.flags.count > 0)
        words_add(arena, argv, "--");
    words_add_all(arena, argv, &options->request.flags);
}
