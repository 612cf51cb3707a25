// The account is read from the disk, so the status rests only on what was seen through and stored.
#include "cli/account.h"

#include "base/plain.h"
#include "base/warning.h"
#include "campaign/afl/instance.h"
#include "campaign/fuzz/recover.h"
#include "campaign/saved.h"
#include "campaign/triager.h"
#include "cli/colour.h"
#include "gen/path.h"
#include "project/project.h"
#include "triage/known.h"
#include "triage/sarif.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_UNFIT_SHOWN = 10,
};

struct account {
    struct campaign *campaign;
    const struct options *options;
    struct closing closing;

    struct triage_tally tally;
    struct archive archive;
    struct unexamined_list unexamined;
};

static enum verdict mildest_failure(const struct options *options)
{
    return options->fail_on ? verdict_named(options->fail_on) : VERDICT_BUG;
}

// So a mistake in a file's name does not come to light only after the run.
bool account_check_options(struct options *options, struct error *error)
{
    if (mildest_failure(options) >= VERDICT_MISUSE)
        return error_set(error, "--fail-on takes bug, unconfirmed or hardening, and not '%s'",
                         options->fail_on);
    if (options->sarif && file_is_folder(&options->arena, options->sarif))
        return error_set(error, "%s is a folder; give --sarif the name of a file", options->sarif);
    return !options->known ||
           known_read(&options->arena, options->known, &options->known_ids, error);
}

static bool is_known(const struct account *account, const struct finding *finding)
{
    return words_contain(&account->options->known_ids, finding->id);
}

static bool is_shown(const struct account *account, const struct finding *finding)
{
    return !finding->gone &&
           (!account->options->operands.count || words_contain(&account->tally.named, finding->id));
}

// Of those that are not known. VERDICTS counts those that are.
static unsigned count_shown(const struct account *account, enum verdict verdict)
{
    const struct findings *findings = &account->archive.findings;
    unsigned count = 0;
    for (uint32_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        count += (is_known(account, finding) ? VERDICTS : finding->verdict) == verdict &&
                 is_shown(account, finding);
    }
    return count;
}

static void print_finding(const struct finding *finding, bool is_known, struct arena *arena)
{
    static const enum colour colours[VERDICTS] = {[VERDICT_BUG] = COLOUR_RED,
                                                  [VERDICT_UNCONFIRMED] = COLOUR_YELLOW,
                                                  [VERDICT_HARDENING] = COLOUR_YELLOW};
    putchar('\n');
    colour_print(stdout, colours[finding->verdict], verdict_names[finding->verdict]);
    printf("  %s%s\n  %s\n  %s\n", finding->id, is_known ? "  (known)" : "",
           plain_text(arena, finding->symptom), plain_text(arena, finding->reason));
    if (*finding->rule)
        printf("  Rule: %s\n", finding->rule);
    if (finding->functions.count > 1)
        printf("  Through: %s\n", words_join(arena, &finding->functions, ", "));
    if (finding->unchecked)
        printf("  It could not be tried on this build, so it still counts: %s\n"
               "  If it no longer applies, delete its folder.\n",
               plain_text(arena, finding->unchecked));
    printf("  %s/%s%s\n", finding->folder, finding_source_name(finding),
           finding->reproduced || finding_is_unbuilt(finding) ? "" : " (does not reproduce it)");
}

static void print_unfit(struct account *account)
{
    unsigned shown = 0;
    for (uint32_t i = 0; i < account->unexamined.count && shown < MOST_UNFIT_SHOWN; i++) {
        const struct unexamined *fault = &account->unexamined.items[i];
        if (fault->reason)
            printf("\nunexamined  %s\n  %s\n", fault->path,
                   plain_text(&account->campaign->arena, fault->reason));
        shown += fault->reason != NULL;
    }
}

static void print_text(struct account *account)
{
    const struct findings *findings = &account->archive.findings;
    for (uint32_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        bool fails =
            finding->verdict <= mildest_failure(account->options) && !is_known(account, finding);
        if (is_shown(account, finding) && (fails || !account->closing.is_brief))
            print_finding(finding, is_known(account, finding), &account->campaign->arena);
    }
    print_unfit(account);
    unsigned bugs = count_shown(account, VERDICT_BUG);
    unsigned unconfirmed = count_shown(account, VERDICT_UNCONFIRMED);
    unsigned hardening = count_shown(account, VERDICT_HARDENING);
    unsigned misuse = count_shown(account, VERDICT_MISUSE);
    size_t fresh = account->tally.fresh;
    printf("\nFindings: %u bug%s, %u unconfirmed, %u hardening, %u misuse", bugs, plural(bugs),
           unconfirmed, hardening, misuse);
    if (account->options->known)
        printf(", and %u known", count_shown(account, VERDICTS));
    printf(". Triaged %zu new %s%s", fresh, account->campaign->kind->input, plural(fresh));
    if (account->tally.harmless)
        printf(", of which %zu did not fault", account->tally.harmless);
    printf(".\n");
    if (account->closing.is_brief && unconfirmed + hardening + misuse)
        printf("`callfuzz triage` lists them all, and `callfuzz report` writes a page.\n");
}

static void fill_list(const struct account *account)
{
    const struct findings *findings = &account->archive.findings;
    for (uint32_t i = 0; i < findings->count; i++) {
        if (!is_shown(account, findings->items[i]))
            continue;
        json_t *json = finding_to_json(findings->items[i]);
        json_object_set_new(json, "known", json_boolean(is_known(account, findings->items[i])));
        json_array_append_new(account->closing.list, json);
    }
    for (uint32_t i = 0; i < account->unexamined.count; i++)
        json_array_append_new(account->closing.list,
                              unexamined_to_json(&account->unexamined.items[i]));
}

static bool write_sarif(const struct account *account, struct error *error)
{
    struct campaign *campaign = account->campaign;
    const struct findings *findings = &account->archive.findings;
    struct project project = {.arena = &campaign->arena};
    struct sarif_job job = {
        campaign->dir, project_load(&project, campaign->dir, NULL) ? project.folder : ".", VERSION,
        .known = &account->options->known_ids,
        .is_complete = !account->unexamined.count && !account->closing.has_failed};
    for (uint32_t i = 0; i < findings->count; i++)
        if (is_shown(account, findings->items[i]))
            ARENA_PUSH(&campaign->arena, job.findings.items, job.findings.count,
                       findings->items[i]);
    const char *path = account->options->sarif;
    return file_make_folder(path_folder(&campaign->arena, path_absolute(&campaign->arena, path)),
                            error) &&
           sarif_write(&job, path, error);
}

static void print_gone(const struct account *account)
{
    const struct findings *findings = &account->archive.findings;
    for (uint32_t i = 0; !account->options->operands.count && i < findings->count; i++)
        if (findings->items[i]->gone)
            fprintf(account->options->json ? stderr : stdout, "gone  %s (%s)\n",
                    findings->items[i]->id, verdict_names[findings->items[i]->verdict]);
}

static void explain_unexamined(const struct account *account, struct error *error)
{
    uint32_t count = account->unexamined.count, waiting = 0;
    for (uint32_t i = 0; i < count; i++)
        waiting += !account->unexamined.items[i].reason;
    if (waiting)
        error_format(error, "the time ran out with %u fault%s unexamined; run `callfuzz triage %s`",
                     count, plural(count), account->options->dir);
    else
        error_format(error,
                     "%u saved fault%s cannot be examined on this build; delete any that no longer "
                     "applies (`callfuzz triage --json` lists them all)",
                     count, plural(count));
}

static enum exit_status conclude(struct account *account, struct error *error)
{
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    print_gone(account);
    if (account->closing.list)
        fill_list(account);
    if (account->closing.is_brief || !account->options->json)
        print_text(account);
    else
        output_print_json(json_incref(account->closing.list));
    if (account->options->sarif && !write_sarif(account, error))
        return EXIT_FAILED;
    bool fails = false;
    for (enum verdict verdict = 0; verdict <= mildest_failure(account->options); verdict++)
        fails |= count_shown(account, verdict) > 0;
    if (!account->unexamined.count)
        return fails ? EXIT_FOUND : EXIT_DONE;
    fflush(stdout);
    explain_unexamined(account, error);
    if (fails)
        warning_print("%s", error->text);
    return fails ? EXIT_FOUND : EXIT_FAILED;
}

static enum exit_status examine(struct account *account, struct error *error)
{
    struct campaign *campaign = account->campaign;
    const struct words *names = &account->options->operands;
    if (!names->count && !instance_check_readable(campaign->out, error))
        return EXIT_FAILED;
    struct saved_faults faults = names->count ? saved_named(names, &campaign->arena)
                                              : saved_list(campaign, &campaign->arena);
    bool done = triager_run(campaign, &faults, account->closing.deadline, &account->tally, error) &&
                archive_open(&account->archive, campaign->dir, error);
    if (done && !names->count)
        account->unexamined = saved_unexamined(&faults, &account->archive, &campaign->arena);
    enum exit_status status = done ? conclude(account, error) : EXIT_FAILED;
    archive_close(&account->archive);
    arena_free(&account->tally.arena);
    return status;
}

enum exit_status account_give(struct campaign *campaign, const struct options *options,
                              struct closing closing, struct error *error)
{
    enum exit_status status =
        examine(&(struct account){campaign, options, .closing = closing}, error);
    recover_sweep(campaign); // After a triage that was stopped.
    return status;
}
