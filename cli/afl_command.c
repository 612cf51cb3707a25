#include "cli/afl_command.h"

#include "cli/instance.h"
#include "prog/shared.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

// Those of afl-fuzz's flags that take a value, in any version.
#define FLAGS_WITH_VALUES "abBceEfFgGiIKlLmMopPsStTVwx"
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

// The value that --afl gives to a flag that takes one, or NULL.
static const char *user_flag(const struct options *options, char letter)
{
    const struct words *flags = &options->afl_flags;
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag =
            flags->items[i][0] == '-' ? strpbrk(flags->items[i], FLAGS_WITH_VALUES) : NULL;
        if (!flag)
            continue;
        const char *value = flag + 1;
        if (!*value && i + 1 < flags->count)
            value = flags->items[++i];
        if (*flag == letter)
            return value;
    }
    return NULL;
}

const char *afl_command_instance(const struct options *options, struct error *error)
{
    if (user_flag(options, 'i') || user_flag(options, 'o')) {
        error_format(error, "--afl cannot take -i or -o, as a campaign keeps its programs in its "
                            "own folder; put more seeds in DIR/seeds");
        return NULL;
    }
    const char *name = user_flag(options, 'M') ? user_flag(options, 'M') : user_flag(options, 'S');
    if (name && (!*name || strpbrk(name, "./:"))) {
        error_format(error, "'%s' cannot name an instance; give -M or -S letters and digits", name);
        return NULL;
    }
    return name ? name : "default";
}

// AFL++ takes any value for yes, so a user's 0 has to become no variable at all.
static void switch_on(struct arena *arena, struct command *command, const char *name)
{
    const char *value = getenv(name);
    bool is_off = value && (!*value || strcmp(value, "0") == 0);
    words_add(arena, &command->environment, is_off ? name : arena_format(arena, "%s=1", name));
}

static bool is_bound_to_one_cpu(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
}

static void add_environment(struct options *options, const char *dir, struct command *command)
{
    struct arena *arena = &options->arena;
    words_add(arena, &command->environment,
              arena_format(arena, "AFL_CUSTOM_MUTATOR_LIBRARY=%s/mutator.so", dir));
    switch_on(arena, command, "AFL_CUSTOM_MUTATOR_ONLY");
    // So that a printed command loses nothing when it is run a second time.
    switch_on(arena, command, "AFL_AUTORESUME");
    switch_on(arena, command, "AFL_SKIP_CPUFREQ");
    switch_on(arena, command, "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES");
    // Left to choose, afl-fuzz would move away from the one CPU that it was given.
    if (!getenv("AFL_NO_AFFINITY") && !user_flag(options, 'b'))
        switch_on(arena, command, is_bound_to_one_cpu() ? "AFL_NO_AFFINITY" : "AFL_TRY_AFFINITY");
    if (options->no_sandbox)
        words_add(arena, &command->environment, NO_SANDBOX_VARIABLE "=1");
    if (options->fork)
        words_add(arena, &command->environment, FORK_VARIABLE "=1");
}

static void add_default(struct options *options, struct command *command, const char *flag,
                        const char *value)
{
    if (value && !user_flag(options, flag[1]))
        WORDS_ADD(&options->arena, &command->argv, flag, value);
}

// Newer versions of AFL++ take `-c -` for no CmpLog, and older ones for a file.
static void add_user_flags(struct options *options, struct command *command)
{
    const struct words *flags = &options->afl_flags;
    for (size_t i = 0; i < flags->count; i++) {
        if (strcmp(flags->items[i], "-c") == 0 && i + 1 < flags->count &&
            strcmp(flags->items[i + 1], "-") == 0)
            i++;
        else if (strcmp(flags->items[i], "-c-") != 0)
            words_add(&options->arena, &command->argv, flags->items[i]);
    }
}

struct command afl_command(struct options *options, const char *dir, struct feedback feedback,
                           const char *instance, uint64_t seconds)
{
    struct arena *arena = &options->arena;
    struct command command = {0};
    add_environment(options, dir, &command);
    const char *seeds = instance_has_inputs(instance) ? "-" : arena_format(arena, "%s/seeds", dir);
    WORDS_ADD(arena, &command.argv, "afl-fuzz", "-i", seeds, "-o",
              arena_format(arena, "%s/out", dir));
    bool is_emulated = strcmp(feedback.backend, BACKEND_QEMU) == 0;
    if (is_emulated)
        words_add(arena, &command.environment, arena_format(arena, "AFL_PATH=%s", dir));
    if (is_emulated && !words_contain(&options->afl_flags, "-Q"))
        words_add(arena, &command.argv, "-Q");
    // Some versions mix up the two programs when -c names a second.
    add_default(options, &command, "-c", feedback.has_cmplog ? "0" : NULL);
    add_default(options, &command, "-l",
                feedback.has_cmplog && !user_flag(options, 'c') ? "1" : NULL);
    add_default(options, &command, "-t", "1000");
    add_default(options, &command, "-p", "fast");
    add_default(options, &command, "-s", options->seed);
    add_default(options, &command, "-V", seconds ? arena_format(arena, "%" PRIu64, seconds) : NULL);
    add_user_flags(options, &command);
    WORDS_ADD(arena, &command.argv, "--", arena_format(arena, "%s/harness", dir));
    return command;
}

static void append_word(struct buffer *line, const char *word)
{
    if (*word && !word[strspn(word, SHELL_SAFE)]) {
        buffer_format(line, "%s ", word);
        return;
    }
    buffer_format(line, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_format(line, "'\\''");
        else
            buffer_append(line, word, 1);
    }
    buffer_format(line, "' ");
}

const char *afl_command_text(struct arena *arena, const struct command *command)
{
    struct buffer line = {0};
    const struct words *changes = &command->environment;
    for (size_t i = 0; i < changes->count; i++)
        if (!strchr(changes->items[i], '='))
            buffer_format(&line, "%s-u %s ", line.size ? "" : "env ", changes->items[i]);
    for (size_t i = 0; i < changes->count; i++) {
        const char *equals = strchr(changes->items[i], '=');
        if (!equals)
            continue;
        buffer_append(&line, changes->items[i], (size_t)(equals + 1 - changes->items[i]));
        append_word(&line, equals + 1);
    }
    for (size_t i = 0; i < command->argv.count; i++)
        append_word(&line, command->argv.items[i]);
    const char *text = arena_format(arena, "%.*s", (int)line.size - 1, buffer_text(&line));
    buffer_free(&line);
    return text;
}
