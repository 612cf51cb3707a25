// The `cov` verb.
#include "campaign/cov/cov.h"
#include "base/plain.h"
#include "cli/cli.h"

#include <jansson.h>

static void print_json(const struct cov *cov)
{
    static const char *const fate_keys[FATES] = {"counted", "break_rules", "fault", "invalid"};
    json_t *all = cov_counts_to_json(&cov->counts);
    json_t *programs = json_object();
    for (int fate = 0; fate < FATES; fate++)
        json_object_set_new(programs, fate_keys[fate], json_integer((json_int_t)cov->fates[fate]));
    json_object_set_new(all, "programs", programs);
    output_print_json(all);
}

static void print_count(struct cov_count count, struct arena *arena)
{
    printf("%7u of %-7u%6s  ", count.covered, count.total, cov_count_share(count, arena));
}

static void print_heading(const char *subject)
{
    printf("%24s  %24s  %s\n", "Lines", "Branches", subject);
}

static void print_row(const struct cov_part *part, struct arena *arena)
{
    print_count(part->lines, arena);
    print_count(part->branches, arena);
    if (part->function)
        printf("%s (%s)\n", plain_text(arena, part->function),
               plain_text(arena, file_name(part->file)));
    else
        puts(part->file ? plain_text(arena, part->file) : "Total");
}

static void print_functions(const struct cov_parts *functions, bool lists_all, struct arena *arena)
{
    size_t entered = 0, whole = 0;
    for (size_t i = 0; i < functions->count; i++) {
        entered += functions->items[i].lines.covered > 0;
        whole += cov_part_is_covered(&functions->items[i]);
    }
    size_t shown =
        lists_all ? functions->count : MIN_OF(functions->count - whole, COUNTS_SHORT_LIST);
    if (shown) {
        putchar('\n');
        print_heading("Function, the least covered first");
    }
    for (size_t i = 0; i < shown; i++)
        print_row(&functions->items[i], arena);
    printf("\nFunctions: %zu of %zu entered, and %zu covered in full%s.\n", entered,
           functions->count, whole, shown < functions->count ? "; --all lists every one" : "");
}

static void print_text(struct cov *cov, const struct options *options)
{
    struct arena *arena = &cov->campaign->arena;
    print_heading("File");
    for (size_t i = 0; i < cov->counts.files.count; i++)
        print_row(&cov->counts.files.items[i], arena);
    print_row(&cov->counts.all, arena);
    print_functions(&cov->counts.functions, options->all, arena);
    printf("Programs: %s.\n", cov_describe_fates(cov));

    const struct words *libraries = &cov->libraries;
    struct words show = {0};
    WORDS_ADD(arena, &show, file_name(cov->tools.cov), "show", "-instr-profile",
              file_join(arena, options->dir, PROFILE_NAME), libraries->items[0]);
    for (size_t i = 1; i < libraries->count; i++)
        WORDS_ADD(arena, &show, "-object", libraries->items[i]);
    printf("To see each line: %s\n", words_for_shell(arena, &show));
}

static bool check(struct options *options, struct error *error)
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
        print_text(&cov, options);
    return true;
}

const struct verb cov_verb = {
    .name = "cov",
    .need = NEEDS_LIBRARY,
    .summary = "count the lines and branches that the queue covers, on a coverage build",
    .usage = "DIR (-l COVERAGE_BUILD)... [--all] [--json] [-- LINK FLAGS]",
    .example = "work -l coverage/libfoo.so",
    .options = "library all json env allow-read no-sandbox fork",
    .operands = {1, 1},
    .runs_tools = true,
    .takes_rest = true,
    .takes_drivers = true,
    .check = check,
    .work = measure,
};
