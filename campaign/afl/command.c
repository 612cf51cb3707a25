#include "campaign/afl/command.h"

#include "campaign/afl/instance.h"
#include "gen/backends/backend.h"
#include "protocol/shared.h"
#include "runner/needs.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

// Those of afl-fuzz's flags that take a value, in any version before 5.03.
#define FLAGS_WITH_VALUES "abBceEfFgGiIKlLmMopPsStTVwx"

enum {
    MOST_JOBS = 1024,
    CMPLOG_EVERY = 8,
    LEAST_TIMEOUT_MS = 1000,
};

// One word of --afl, with the next if that is its value.
struct flag {
    size_t first, end;  // Its words.
    const char *letter; // In the first word, after any that take no value. NULL if none takes one.
    const char *value;
};

// As in 404 for 4.04c, which is also taken for one that cannot be asked.
static unsigned afl_version(void)
{
    static unsigned version;
    if (version)
        return version;
    struct arena arena = {0};
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(&arena, &command.argv, "afl-fuzz", "-h");
    process_run(&command, &result, NULL);
    char *text = strstr(buffer_text(&result.output), "afl-fuzz++");
    version = text ? 100 * (unsigned)strtoul(text + strlen("afl-fuzz++"), &text, 10) : 0;
    version = version && *text == '.' ? version + (unsigned)strtoul(text + 1, NULL, 10) : 404;
    process_result_free(&result);
    arena_free(&arena);
    return version;
}

// Moves on from a zeroed flag, or from the one before.
static bool next_flag(const struct words *flags, struct flag *flag)
{
    if (flag->end >= flags->count)
        return false;
    const char *word = flags->items[flag->end];
    flag->first = flag->end++;
    flag->letter = word[0] == '-' ? strpbrk(word, afl_version() < 503 ? FLAGS_WITH_VALUES
                                                                      : FLAGS_WITH_VALUES "r")
                                  : NULL;
    flag->value = flag->letter ? flag->letter + 1 : NULL;
    // From 5.03 the value of -L may be left out, and so must be in the same word.
    if (flag->letter && *flag->letter == 'L' && !*flag->value && afl_version() >= 503)
        flag->letter = flag->value = NULL;
    if (flag->value && !*flag->value && flag->end < flags->count)
        flag->value = flags->items[flag->end++];
    return true;
}

// The value that --afl gives to a flag that takes one, or NULL.
static const char *user_flag(const struct afl_settings *settings, char letter)
{
    for (struct flag flag = {0}; next_flag(&settings->flags, &flag);)
        if (flag.letter && *flag.letter == letter)
            return flag.value;
    return NULL;
}

bool afl_command_counts_runs(const struct afl_settings *settings)
{
    return user_flag(settings, 'E');
}

static bool check_flags(const struct afl_settings *settings, uint64_t jobs, struct error *error)
{
    if (jobs < 1 || jobs > MOST_JOBS)
        return error_set(error, "-j needs a number from 1 to %d, such as one for each core",
                         MOST_JOBS);
    if (user_flag(settings, 'i') || user_flag(settings, 'o'))
        return error_set(error, "--afl cannot take -i or -o, as a campaign keeps its programs in "
                                "its own folder; put more seeds in DIR/seeds");
    for (struct flag flag = {0}; next_flag(&settings->flags, &flag);)
        if (flag.letter && !*flag.value && flag.end == flag.first + 1)
            return error_set(error, "--afl has -%c without its value", *flag.letter);
    for (const char *letter = "bfs"; jobs > 1 && *letter; letter++)
        if (user_flag(settings, *letter))
            return error_set(error,
                             "with -j, --afl cannot take -%c, as each instance needs a value of "
                             "its own; %s",
                             *letter, *letter == 's' ? "give -s to callfuzz" : "leave it out");
    return true;
}

bool afl_command_team(struct arena *arena, const struct afl_settings *settings, struct team *team,
                      struct error *error)
{
    uint64_t jobs = settings->jobs ? strtoull(settings->jobs, NULL, 10) : 1;
    if (!check_flags(settings, jobs, error))
        return false;
    const char *name =
        user_flag(settings, 'M') ? user_flag(settings, 'M') : user_flag(settings, 'S');
    if (name && (!*name || strpbrk(name, "./:")))
        return error_set(error, "'%s' cannot name an instance; give -M or -S letters and digits",
                         name);
    *team = (struct team){.has_main = user_flag(settings, 'M') || (jobs > 1 && !name)};
    name = name ? name : "default";
    words_add(arena, &team->names, name);
    for (uint64_t i = 2; i <= jobs; i++)
        words_add(arena, &team->names, arena_format(arena, "%s-%" PRIu64, name, i));
    return true;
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

static void add_environment(struct arena *arena, const struct afl_settings *settings,
                            const char *dir, struct command *command)
{
    words_add(arena, &command->environment,
              arena_format(arena, "AFL_CUSTOM_MUTATOR_LIBRARY=%s/mutator.so", dir));
    switch_on(arena, command, "AFL_CUSTOM_MUTATOR_ONLY");
    // So that a printed command loses nothing when it is run a second time.
    switch_on(arena, command, "AFL_AUTORESUME");
    // In minutes. Left alone, afl-fuzz takes in the programs of other instances every 10 to 30.
    if (!getenv("AFL_SYNC_TIME") && afl_version() >= 401)
        words_add(arena, &command->environment, "AFL_SYNC_TIME=1");
    // That stage would write its guesses at length fields into our programs.
    if (afl_version() >= 440)
        switch_on(arena, command, "AFL_FRAMESHIFT_DISABLE");
    switch_on(arena, command, "AFL_FAST_CAL");
    switch_on(arena, command, "AFL_SKIP_CPUFREQ");
    switch_on(arena, command, "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES");
    // Left to choose, afl-fuzz would move away from the one CPU that it was given.
    if (!getenv("AFL_NO_AFFINITY") && !user_flag(settings, 'b'))
        switch_on(arena, command, is_bound_to_one_cpu() ? "AFL_NO_AFFINITY" : "AFL_TRY_AFFINITY");
    // It would override the other, and AFL++'s own Docker image sets it.
    if (getenv("AFL_TRY_AFFINITY") && (getenv("AFL_NO_AFFINITY") || is_bound_to_one_cpu()))
        words_add(arena, &command->environment, "AFL_TRY_AFFINITY");
    if (settings->no_sandbox)
        words_add(arena, &command->environment, NO_SANDBOX_VARIABLE "=1");
    if (settings->fork)
        words_add(arena, &command->environment, FORK_VARIABLE "=1");
}

static void add_default(struct arena *arena, const struct afl_settings *settings,
                        struct command *command, const char *flag, const char *value)
{
    if (!user_flag(settings, flag[1]))
        WORDS_ADD(arena, &command->argv, flag, value);
}

static void add_role(struct arena *arena, const struct afl_settings *settings,
                     const struct job *job, size_t index, struct command *command)
{
    const struct words *names = &job->team->names;
    bool is_named = user_flag(settings, 'M') || user_flag(settings, 'S');
    if (names->count > 1)
        words_add(arena, &command->environment, "AFL_NO_UI=1");
    if (index > 0 || (names->count > 1 && !is_named))
        WORDS_ADD(arena, &command->argv, index > 0 ? "-S" : "-M", names->items[index]);
}

// The name and the foreign queues are the first instance's alone.
static void add_user_flags(struct arena *arena, const struct afl_settings *settings, size_t index,
                           struct command *command)
{
    const struct words *flags = &settings->flags;
    for (struct flag flag = {0}; next_flag(flags, &flag);) {
        const char *word = flags->items[flag.first];
        // Newer versions of AFL++ take `-c -` for no CmpLog, and older ones for a file.
        if (flag.letter && *flag.letter == 'c' && strcmp(flag.value, "-") == 0)
            continue;
        if (index == 0 || !flag.letter || !strchr("MSF", *flag.letter))
            words_add_all(arena, &command->argv,
                          &(struct words){flags->items + flag.first, flag.end - flag.first});
        else if (flag.letter > word + 1)
            words_add(arena, &command->argv,
                      arena_format(arena, "%.*s", (int)(flag.letter - word), word));
    }
}

static void add_tuning(struct arena *arena, const struct afl_settings *settings,
                       const struct job *job, size_t index, struct command *command)
{
    // A main instance takes only the first two.
    static const char *const schedules[] = {"fast", "explore", "coe", "rare", "exploit", "quad"};
    // Every CmpLog instance works through the same programs, so a few are enough. Some versions mix
    // up the two programs when -c names a second.
    if (job->feedback.wants_cmplog && index % CMPLOG_EVERY == 0 && !user_flag(settings, 'c')) {
        add_default(arena, settings, command, "-c",
                    afl_version() >= 401 ? "0" : file_join(arena, job->dir, "harness"));
        add_default(arena, settings, command, "-l", "1");
    }
    add_default(arena, settings, command, "-t",
                arena_format(arena, "%u", MAX_OF(job->feedback.slowest_ms * 3, LEAST_TIMEOUT_MS)));
    add_default(arena, settings, command, "-p", schedules[index % COUNT_OF(schedules)]);
    if (settings->seed)
        add_default(arena, settings, command, "-s",
                    arena_format(arena, "%llu", strtoull(settings->seed, NULL, 10) + index));
    if (job->seconds)
        add_default(arena, settings, command, "-V", arena_format(arena, "%" PRIu64, job->seconds));
}

static struct command make_command(struct arena *arena, const struct afl_settings *settings,
                                   const struct job *job, size_t index)
{
    const char *dir = job->dir;
    const char *out = file_join(arena, dir, "out");
    const char *instance = file_join(arena, out, job->team->names.items[index]);
    struct command command = {0};
    add_environment(arena, settings, dir, &command);
    const char *seeds = instance_has_inputs(instance) ? "-" : file_join(arena, dir, "seeds");
    WORDS_ADD(arena, &command.argv, "afl-fuzz", "-i", seeds, "-o", out);
    bool is_emulated = backend_named(job->feedback.backend)->needs_qemu_mode;
    if (is_emulated)
        words_add(arena, &command.environment, arena_format(arena, "AFL_PATH=%s", dir));
    if (is_emulated && !words_contain(&settings->flags, "-Q"))
        words_add(arena, &command.argv, "-Q");
    add_role(arena, settings, job, index, &command);
    add_tuning(arena, settings, job, index, &command);
    add_user_flags(arena, settings, index, &command);
    WORDS_ADD(arena, &command.argv, "--", file_join(arena, dir, "harness"));
    return command;
}

// afl-fuzz must not stop a program that the harness would let finish.
static unsigned slowest_program_ms(const char *dir)
{
    struct needs *needs = memory_alloc(sizeof *needs);
    needs_load(needs, dir, NULL);
    unsigned ms = needs_of_dearest(needs).ms;
    free(needs);
    return ms;
}

struct command *afl_commands(struct arena *arena, const struct afl_settings *settings,
                             const struct job *job)
{
    struct job timed = *job;
    timed.feedback.slowest_ms = MAX_OF(job->feedback.slowest_ms, slowest_program_ms(job->dir));
    size_t count = job->team->names.count;
    struct command *commands = arena_alloc(arena, count * sizeof *commands);
    for (size_t i = 0; i < count; i++)
        commands[i] = make_command(arena, settings, &timed, i);
    return commands;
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
        buffer_format(&line, "%.*s=%s ", (int)(equals - changes->items[i]), changes->items[i],
                      words_quote(arena, equals + 1));
    }
    const char *text =
        arena_format(arena, "%s%s", buffer_text(&line), words_for_shell(arena, &command->argv));
    buffer_free(&line);
    return text;
}
