// The `cov` verb.
#include "campaign/cov/cov.h"
#include "cli/cli.h"

#include <jansson.h>

static json_t *counts_json(const struct cov_file *file)
{
    return json_pack("{s{sI sI} s{sI sI}}", "lines", "covered", file->lines.covered, "total",
                     file->lines.total, "branches", "covered", file->branches.covered, "total",
                     file->branches.total);
}

static void print_json(const struct cov *cov)
{
    static const char *const fate_keys[FATES] = {"counted", "break_rules", "fault", "invalid"};
    json_t *all = counts_json(&cov->report.all);
    json_t *programs = json_object();
    for (int fate = 0; fate < FATES; fate++)
        json_object_set_new(programs, fate_keys[fate], json_integer((json_int_t)cov->fates[fate]));
    json_object_set_new(all, "programs", programs);
    json_t *files = json_array();
    for (size_t i = 0; i < cov->report.file_count; i++) {
        json_t *file = counts_json(&cov->report.files[i]);
        json_object_set_new(file, "file", json_string(cov->report.files[i].name));
        json_array_append_new(files, file);
    }
    json_object_set_new(all, "files", files);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(all);
}

static void print_count(struct cov_count count)
{
    printf("%7lld of %-7lld", count.covered, count.total);
    if (count.total)
        printf("%5.1f%%  ", 100.0 * (double)count.covered / (double)count.total);
    else
        printf("%6s  ", "-");
}

static void print_row(const struct cov_file *file)
{
    print_count(file->lines);
    print_count(file->branches);
    puts(file->name);
}

static void print_text(struct cov *cov, const char *dir)
{
    printf("%24s  %24s  %s\n", "Lines", "Branches", "File");
    for (size_t i = 0; i < cov->report.file_count; i++)
        print_row(&cov->report.files[i]);
    print_row(&cov->report.all);
    printf("\nPrograms: %s.\n", cov_describe_fates(cov));

    struct arena *arena = &cov->campaign->arena;
    const struct words *libraries = &cov->libraries;
    struct words show = {0};
    WORDS_ADD(arena, &show, file_name(cov->tools.cov), "show", "-instr-profile",
              file_join(arena, dir, PROFILE_NAME), libraries->items[0]);
    for (size_t i = 1; i < libraries->count; i++)
        WORDS_ADD(arena, &show, "-object", libraries->items[i]);
    printf("To see each line: %s\n", words_for_shell(arena, &show));
}

static bool check(const struct options *options, struct error *error)
{
    return options->request.libraries.count ||
           error_set(error, "no coverage build is given; compile the library with clang "
                            "-fprofile-instr-generate -fcoverage-mapping, and name it with -l");
}

static bool measure(struct campaign *campaign, struct options *options, struct error *error)
{
    struct cov cov = {campaign, .request = options->request};
    if (!cov_measure(&cov, options->dir, error))
        return false;
    if (options->json)
        print_json(&cov);
    else
        print_text(&cov, options->dir);
    return true;
}

const struct verb cov_verb = {
    .name = "cov",
    .need = NEEDS_LIBRARY,
    .summary = "count the lines and branches that the queue covers, on a coverage build",
    .usage = "DIR (-l COVERAGE_BUILD)... [--json] [-- LINK FLAGS]",
    .example = "work -l coverage/libfoo.so",
    .options = "library json env allow-read no-sandbox fork",
    .operands = {1, 1},
    .takes_rest = true,
    .takes_drivers = true,
    .check = check,
    .work = measure,
};
