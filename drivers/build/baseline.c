#include "drivers/build/baseline.h"

#include "base/clock.h"
#include "base/file.h"
#include "drivers/build/slots.h"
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

struct baseline {
    struct driver_build *build;
    const struct test_project *project;
    struct suite *suite;
    struct test_run list, run, other;
    struct buffer input;
    struct table claimed; // Notes of the list.
    double linking;
    struct error *error;
};

const char *baseline_seed_path(struct arena *arena, const char *dir, const struct driver *driver)
{
    return arena_format(arena, "%s/gen/seeds/test-%s-%04x", dir,
                        suite_plain_name(arena, driver->name),
                        (unsigned)(fields_hash(driver->name, strlen(driver->name)) >> 20) & 0xffff);
}

static bool link_again(struct baseline *baseline)
{
    struct driver_build *build = baseline->build;
    double start = clock_now();
    bool done = driver_build_write_table(build, baseline->error) &&
                driver_build_link(build, build->dir, NULL, baseline->error);
    baseline->linking += clock_now() - start;
    return done;
}

static struct words list_instances(struct baseline *baseline, size_t index,
                                   const struct draft *draft)
{
    struct arena *arena = &baseline->suite->arena;
    struct words names = {0};
    for (size_t i = 0; i < baseline->list.count && names.count < MOST_INSTANCES; i++) {
        const struct note *note = &baseline->list.notes[i];
        char *name = arena_format(&baseline->list.arena, "%s", (const char *)note->data);
        char *key = strsep(&name, "\t");
        if (!name || table_get(&baseline->claimed, i + 1) ||
            !suite_restore_name(key, baseline->suite->tests[index].source) ||
            strcmp(key, draft->key) != 0 ||
            (note->id && (note->id < draft->first_line || note->id > draft->last_line)))
            continue;
        table_put(&baseline->claimed, i + 1, baseline);
        words_add(arena, &names, arena_format(arena, "%s", name));
    }
    return names;
}

static void add_build_folders(struct baseline *baseline, const struct test_source *source,
                              struct words *folders)
{
    const struct compilations *files = &baseline->project->files;
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].file, source->path) == 0)
            words_add(&baseline->suite->arena, folders, files->items[i].folder);
}

// Build systems run a test in its build's folder, its own, or the project's.
static struct words list_homes(struct baseline *baseline, const struct test_source *source)
{
    static const char ways[] = {HOME_LINKED, HOME_INSIDE};
    struct arena *arena = &baseline->suite->arena;
    struct words folders = {0}, homes = {0};
    const char *folder = source->path;
    add_build_folders(baseline, source, &folders);
    for (int i = 0; i <= HOMES_ABOVE; i++)
        words_add(arena, &folders, folder = path_folder(arena, folder));
    words_add(arena, &folders, path_real(arena, "."));
    for (size_t i = 0; i < COUNT_OF(ways) * folders.count; i++) {
        const char *home =
            arena_format(arena, "%c%s", ways[i / folders.count], folders.items[i % folders.count]);
        words_add_once(arena, &homes, home);
    }
    return homes;
}

static size_t count_missing(const struct test_run *run)
{
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++)
        count += run->notes[i].kind == NOTE_PATH && run->notes[i].id;
    return count;
}

// Leaves in `run` the best recording, and sets the driver's home to that one's.
static bool record(struct baseline *baseline, const struct test_source *source,
                   struct driver *driver)
{
    struct test_request request = {baseline->build->dir, &baseline->input, "",
                                   .milliseconds = SLOWEST_MS};
    struct test_run *best = &baseline->run, *other = &baseline->other;
    baseline->input.size = 0;
    buffer_format(&baseline->input, "%s", driver->name);
    driver->home = "";
    if (!test_run(best, &request, baseline->error))
        return false;
    struct words homes = list_homes(baseline, source);
    for (size_t i = 0; i < homes.count && best->fault.kind != FAULT_TIMEOUT &&
                       (!best->passes || count_missing(best));
         i++) {
        request.recording = homes.items[i];
        if (!test_run(other, &request, baseline->error))
            return false;
        if (!other->passes || (best->passes && count_missing(other) >= count_missing(best)))
            continue;
        struct test_run worse = *best;
        *best = *other;
        *other = worse;
        driver->home = homes.items[i];
    }
    return true;
}

static const char *explain(struct baseline *baseline, const char *how)
{
    struct arena *arena = &baseline->suite->arena;
    if (baseline->run.fault.kind == FAULT_TIMEOUT)
        return arena_format(arena, "it takes more than %g s, which is too slow to fuzz",
                            SLOWEST_MS / 1000.0);
    return arena_format(arena, "%s: %s", how, test_run_explain(&baseline->run, arena));
}

static bool try_instance(struct baseline *baseline, size_t index, const struct draft *draft,
                         const char *name)
{
    struct suite *suite = baseline->suite;
    struct test_case *test = &suite->tests[index];
    struct suite_driver made = {.driver.name = name, .test = (uint32_t)index};
    if (!record(baseline, suite->sources[test->source], &made.driver))
        return false;
    test->reason = baseline->run.passes
                       ? slots_make(&suite->arena, &draft->roots, &baseline->run, &made.driver,
                                    &baseline->input)
                       : explain(baseline, "it fails on its own constants, in the sandbox");
    if (test->reason)
        return true;
    test->reason = "";
    ARENA_PUSH(&suite->arena, suite->drivers, suite->driver_count, made);
    return file_write(baseline_seed_path(&suite->arena, baseline->build->dir, &made.driver),
                      baseline->input.data, baseline->input.size, baseline->error);
}

static bool try_test(struct baseline *baseline, size_t index, const struct draft *draft)
{
    struct test_case *test = &baseline->suite->tests[index];
    struct words names = list_instances(baseline, index, draft);
    if (names.count == 0)
        test->reason = "its framework does not list it, as when it has no instance";
    else if (words_match(test->name, "DISABLED_* *.DISABLED_*"))
        test->reason = "it is disabled";
    else if (names.count == 1 && !strchr(test->name, '.') && !strstr(names.items[0], RENAMED_MARK))
        test->name = names.items[0]; // With its suites.
    bool is_wanted = !*test->reason;
    for (size_t i = 0; is_wanted && i < names.count; i++)
        if (!try_instance(baseline, index, draft, names.items[i]))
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
static void add_undiscovered(struct baseline *baseline, const struct draft *drafts)
{
    struct suite *suite = baseline->suite;
    size_t count = suite->test_count;
    for (size_t i = 0; i < baseline->list.count; i++) {
        char *name = arena_format(&suite->arena, "%s", (const char *)baseline->list.notes[i].data);
        const char *key = strsep(&name, "\t");
        if (!name || table_get(&baseline->claimed, i + 1) ||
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
static bool check_seeds(struct baseline *baseline, bool *has_changed)
{
    struct suite *suite = baseline->suite;
    struct test_request request = {baseline->build->dir, &baseline->input, NULL, 4 * SLOWEST_MS,
                                   .twice = true};
    size_t kept = 0;
    for (size_t i = 0; i < suite->driver_count; i++) {
        struct suite_driver driver = suite->drivers[i];
        const char *seed = baseline_seed_path(&suite->arena, request.dir, &driver.driver);
        if (!file_read(seed, SIZE_MAX / 2, &baseline->input, baseline->error) ||
            !test_run(&baseline->run, &request, baseline->error))
            return false;
        driver.driver.is_once = baseline->run.passes == 1;
        driver.microseconds = baseline->run.microseconds;
        *has_changed |= baseline->run.passes < 2;
        if (baseline->run.passes) {
            suite->drivers[kept++] = driver;
        } else {
            suite->tests[driver.test].reason = explain(baseline, "it fails on its own seed");
            unlink(seed);
        }
    }
    suite->driver_count = kept;
    for (size_t i = 0; i < kept; i++)
        suite->tests[suite->drivers[i].test].reason = "";
    return true;
}

static bool list_tests(struct baseline *baseline)
{
    struct test_request request = {.dir = baseline->build->dir};
    struct driver_build *build = baseline->build;
    return test_run(&baseline->list, &request, baseline->error) &&
           (baseline->list.status == 0 ||
            error_set(baseline->error, "the tests' program does not start: %s%s%s",
                      test_run_explain(&baseline->list, &baseline->suite->arena),
                      build->missing.count ? "\n" : "",
                      build->missing.count ? driver_build_missing_text(build) : ""));
}

bool baseline_run(struct driver_build *build, const struct test_project *project,
                  const struct draft *drafts, double *linking, struct error *error)
{
    struct suite *suite = build->suite;
    struct baseline baseline = {build, project, suite, .error = error};
    bool has_changed = false;
    for (size_t i = 0; i < suite->source_count; i++)
        if (*suite->sources[i]->framework)
            add_build_folders(&baseline, suite->sources[i], &build->folders);
    bool done = file_make_folder(file_join(&suite->arena, build->dir, "gen/seeds"), error) &&
                link_again(&baseline) && list_tests(&baseline);
    for (size_t i = 0; done && i < suite->test_count; i++)
        done = *suite->tests[i].reason || try_test(&baseline, i, &drafts[i]);
    add_undiscovered(&baseline, drafts);
    done = done && link_again(&baseline) && check_seeds(&baseline, &has_changed) &&
           (!has_changed || link_again(&baseline));
    *linking = baseline.linking;
    test_run_free(&baseline.list);
    test_run_free(&baseline.run);
    test_run_free(&baseline.other);
    buffer_free(&baseline.input);
    table_free(&baseline.claimed);
    return done;
}
