#include "drivers/audition.h"

#include "base/clock.h"
#include "base/file.h"
#include "drivers/slots.h"
#include "gen/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOWEST_MS = 1000,
    MOST_INSTANCES = 16, // Of a parameterised test.
    HOMES_ABOVE = 2,     // How far up from a test's folder its data is looked for.
};

struct audition {
    struct workshop *workshop;
    const struct project *project;
    struct suite *suite;
    struct trial list, trial, other;
    struct buffer input;
    struct table claimed; // Notes of the list.
    double linking;
    struct error *error;
};

const char *audition_seed_path(struct arena *arena, const char *dir, const struct driver *driver)
{
    return arena_format(arena, "%s/gen/seeds/test-%s-%04x", dir,
                        suite_plain_name(arena, driver->name),
                        (unsigned)(fields_hash(driver->name, strlen(driver->name)) >> 20) & 0xffff);
}

static bool link_again(struct audition *audition)
{
    struct workshop *workshop = audition->workshop;
    double start = clock_now();
    bool done = workshop_write_table(workshop, audition->error) &&
                workshop_link(workshop, workshop->dir, NULL, audition->error);
    audition->linking += clock_now() - start;
    return done;
}

static struct words list_instances(struct audition *audition, size_t index,
                                   const struct draft *draft)
{
    struct arena *arena = &audition->suite->arena;
    struct words names = {0};
    for (size_t i = 0; i < audition->list.count && names.count < MOST_INSTANCES; i++) {
        const struct note *note = &audition->list.notes[i];
        char *name = arena_format(&audition->list.arena, "%s", (const char *)note->data);
        char *key = strsep(&name, "\t");
        if (!name || table_get(&audition->claimed, i + 1) ||
            !suite_restore_name(key, audition->suite->tests[index].source) ||
            strcmp(key, draft->key) != 0 ||
            (note->id && (note->id < draft->first_line || note->id > draft->last_line)))
            continue;
        table_put(&audition->claimed, i + 1, audition);
        words_add(arena, &names, arena_format(arena, "%s", name));
    }
    return names;
}

static void add_builds(struct audition *audition, const struct test_source *source,
                       struct words *folders)
{
    const struct compilations *files = &audition->project->files;
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].file, source->path) == 0)
            words_add(&audition->suite->arena, folders, files->items[i].folder);
}

// Build systems run a test in its build's folder, its own, or the project's.
static struct words list_homes(struct audition *audition, const struct test_source *source)
{
    static const char ways[] = {HOME_LINKED, HOME_INSIDE};
    struct arena *arena = &audition->suite->arena;
    struct words folders = {0}, homes = {0};
    const char *folder = source->path;
    add_builds(audition, source, &folders);
    for (int i = 0; i <= HOMES_ABOVE; i++)
        words_add(arena, &folders, folder = path_folder(arena, folder));
    words_add(arena, &folders, path_real(arena, "."));
    for (size_t i = 0; i < COUNT_OF(ways) * folders.count; i++) {
        const char *home =
            arena_format(arena, "%c%s", ways[i / folders.count], folders.items[i % folders.count]);
        if (!words_contain(&homes, home))
            words_add(arena, &homes, home);
    }
    return homes;
}

static size_t count_missing(const struct trial *trial)
{
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        count += trial->notes[i].kind == NOTE_PATH && trial->notes[i].id;
    return count;
}

// Leaves in `trial` the best recording, and sets the driver's home to that one's.
static bool record(struct audition *audition, const struct test_source *source,
                   struct driver *driver)
{
    struct trial_plan plan = {audition->workshop->dir, &audition->input, "",
                              .milliseconds = SLOWEST_MS};
    struct trial *best = &audition->trial, *other = &audition->other;
    audition->input.size = 0;
    buffer_format(&audition->input, "%s", driver->name);
    driver->home = "";
    if (!trial_run(best, &plan, audition->error))
        return false;
    struct words homes = list_homes(audition, source);
    for (size_t i = 0; i < homes.count && best->fault.kind != FAULT_TIMEOUT &&
                       (!best->passes || count_missing(best));
         i++) {
        plan.recording = homes.items[i];
        if (!trial_run(other, &plan, audition->error))
            return false;
        if (!other->passes || (best->passes && count_missing(other) >= count_missing(best)))
            continue;
        struct trial worse = *best;
        *best = *other;
        *other = worse;
        driver->home = homes.items[i];
    }
    return true;
}

static const char *explain(struct audition *audition, const char *how)
{
    struct arena *arena = &audition->suite->arena;
    if (audition->trial.fault.kind == FAULT_TIMEOUT)
        return arena_format(arena, "it takes more than %g s, which is too slow to fuzz",
                            SLOWEST_MS / 1000.0);
    return arena_format(arena, "%s: %s", how, trial_explain(&audition->trial, arena));
}

static bool try_instance(struct audition *audition, size_t index, const struct draft *draft,
                         const char *name)
{
    struct suite *suite = audition->suite;
    struct test_case *test = &suite->tests[index];
    struct suite_driver made = {.driver.name = name, .test = (uint32_t)index};
    if (!record(audition, suite->sources[test->source], &made.driver))
        return false;
    test->reason = audition->trial.passes
                       ? slots_make(&suite->arena, &draft->roots, &audition->trial, &made.driver,
                                    &audition->input)
                       : explain(audition, "it fails on its own constants, in the sandbox");
    if (test->reason)
        return true;
    test->reason = "";
    ARENA_PUSH(&suite->arena, suite->drivers, suite->driver_count, made);
    return file_write(audition_seed_path(&suite->arena, audition->workshop->dir, &made.driver),
                      audition->input.data, audition->input.size, audition->error);
}

static bool try_test(struct audition *audition, size_t index, const struct draft *draft)
{
    struct test_case *test = &audition->suite->tests[index];
    struct words names = list_instances(audition, index, draft);
    if (names.count == 0)
        test->reason = "its framework does not list it, as when it has no instance";
    else if (words_match(test->name, "DISABLED_* *.DISABLED_*"))
        test->reason = "it is disabled";
    else if (names.count == 1 && !strchr(test->name, '.') && !strstr(names.items[0], RENAMED_MARK))
        test->name = names.items[0]; // With its suites.
    bool is_wanted = !*test->reason;
    for (size_t i = 0; is_wanted && i < names.count; i++)
        if (!try_instance(audition, index, draft, names.items[i]))
            return false;
    return true;
}

static bool is_discovered(const struct suite *suite, const struct draft *drafts, size_t count,
                          const char *key)
{
    bool is = false;
    for (size_t i = 0; !is && i < count; i++) {
        char *own = memory_format("%s", key);
        is = suite_restore_name(own, suite->tests[i].source) && strcmp(own, drafts[i].key) == 0;
        free(own);
    }
    return is;
}

// The framework may know of tests that the sources did not show. Instances are named once.
static void add_undiscovered(struct audition *audition, const struct draft *drafts)
{
    struct suite *suite = audition->suite;
    size_t count = suite->test_count;
    for (size_t i = 0; i < audition->list.count; i++) {
        char *name = arena_format(&suite->arena, "%s", (const char *)audition->list.notes[i].data);
        const char *key = strsep(&name, "\t");
        if (!name || table_get(&audition->claimed, i + 1) ||
            is_discovered(suite, drafts, count, key))
            continue;
        char *last = strrchr(name, '/');
        if (last && !last[1 + strspn(last + 1, "_0123456789")])
            *last = 0;
        struct test_case test = {
            name, .reason = "it is defined in a header, takes a data set, or is added at run time"};
        if (strcmp(suite->tests[suite->test_count - 1].name, name) != 0)
            ARENA_PUSH(&suite->arena, suite->tests, suite->test_count, test);
    }
}

// A test stays if any of its instances does.
static bool check_seeds(struct audition *audition, bool *has_changed)
{
    struct suite *suite = audition->suite;
    struct trial_plan plan = {audition->workshop->dir, &audition->input, NULL, 4 * SLOWEST_MS,
                              .twice = true};
    size_t kept = 0;
    for (size_t i = 0; i < suite->driver_count; i++) {
        struct suite_driver driver = suite->drivers[i];
        const char *seed = audition_seed_path(&suite->arena, plan.dir, &driver.driver);
        if (!file_read(seed, SIZE_MAX / 2, &audition->input, audition->error) ||
            !trial_run(&audition->trial, &plan, audition->error))
            return false;
        driver.driver.is_once = audition->trial.passes == 1;
        driver.microseconds = audition->trial.microseconds;
        *has_changed |= audition->trial.passes < 2;
        if (audition->trial.passes) {
            suite->drivers[kept++] = driver;
        } else {
            suite->tests[driver.test].reason = explain(audition, "it fails on its own seed");
            unlink(seed);
        }
    }
    suite->driver_count = kept;
    for (size_t i = 0; i < kept; i++)
        suite->tests[suite->drivers[i].test].reason = "";
    return true;
}

static bool list_tests(struct audition *audition)
{
    struct trial_plan plan = {.dir = audition->workshop->dir};
    struct workshop *workshop = audition->workshop;
    return trial_run(&audition->list, &plan, audition->error) &&
           (audition->list.status == 0 ||
            error_set(audition->error, "the tests' program does not start: %s%s%s",
                      trial_explain(&audition->list, &audition->suite->arena),
                      workshop->missing.count ? "\n" : "",
                      workshop->missing.count ? workshop_missing_text(workshop) : ""));
}

bool audition_suite(struct workshop *workshop, const struct project *project,
                    const struct draft *drafts, double *linking, struct error *error)
{
    struct suite *suite = workshop->suite;
    struct audition audition = {workshop, project, suite, .error = error};
    bool has_changed = false;
    for (size_t i = 0; i < suite->source_count; i++)
        if (*suite->sources[i]->framework)
            add_builds(&audition, suite->sources[i], &workshop->builds);
    bool done =
        file_make_folder(arena_format(&suite->arena, "%s/gen/seeds", workshop->dir), error) &&
        link_again(&audition) && list_tests(&audition);
    for (size_t i = 0; done && i < suite->test_count; i++)
        done = *suite->tests[i].reason || try_test(&audition, i, &drafts[i]);
    add_undiscovered(&audition, drafts);
    done = done && link_again(&audition) && check_seeds(&audition, &has_changed) &&
           (!has_changed || link_again(&audition));
    *linking = audition.linking;
    trial_free(&audition.list);
    trial_free(&audition.trial);
    trial_free(&audition.other);
    buffer_free(&audition.input);
    table_free(&audition.claimed);
    return done;
}
