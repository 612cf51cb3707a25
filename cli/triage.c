// The `triage` verb.
#include "cli/triage.h"

#include "cli/colour.h"
#include "cli/instance.h"
#include "cli/learn.h"
#include "drivers/docket.h"
#include "learn/fault.h"
#include "triage/plain.h"
#include "triage/triage.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PILOT_SECONDS 30.0

struct session {
    struct campaign *campaign;
    const struct options *options;
    struct triage triage; // For drivers it only holds the findings,
    struct docket docket; // and this does the work.
    struct table named;   // The findings of the programs that the user named.
    size_t fresh, harmless, unreadable;
};

static bool take(struct session *session, const char *path, bool even_explained,
                 struct error *error)
{
    struct finding *finding = NULL;
    bool is_new = false;
    bool is_named = session->options->operands.count > 0;
    enum triage_status status =
        session->campaign->suite
            ? docket_take(&session->docket, path, &finding, &is_new, error)
            : triage_program(&session->triage, path, even_explained, &finding, &is_new, error);
    session->fresh += is_new;
    session->harmless += is_new && status == TRIAGE_NO_FAULT;
    session->unreadable += status == TRIAGE_UNREADABLE;
    if (status == TRIAGE_FOUND)
        table_put(&session->named, (uintptr_t)finding, finding);
    if (status == TRIAGE_NO_FAULT && is_named)
        fprintf(stderr, "%s does not fault.\n", path);
    if (isatty(STDERR_FILENO) && is_new)
        fprintf(stderr, "Triaging: %zu programs, %u findings\r", session->fresh,
                session->triage.findings.count);
    return status != TRIAGE_FAILED && !(status == TRIAGE_UNREADABLE && is_named);
}

static bool take_all(struct session *session, const struct file_list *files, bool even_explained,
                     struct error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (!take(session, files->paths[i], even_explained, error))
            return false;
    return true;
}

// A folder stands for the programs in it.
static void list_named(const struct words *names, struct arena *arena, struct file_list *files)
{
    for (size_t i = 0; i < names->count; i++) {
        struct file_list inside = {0};
        file_list(names->items[i], arena, &inside);
        for (size_t j = 0; j < inside.count; j++)
            if (strcmp(file_name(inside.paths[j]), "README.txt") != 0)
                ARENA_PUSH(arena, files->paths, files->count, inside.paths[j]);
        if (!file_exists(arena_format(arena, "%s/.", names->items[i])))
            ARENA_PUSH(arena, files->paths, files->count, names->items[i]);
    }
}

// Time or memory that a rule accounts for is dear to replay, and never a finding.
static bool is_explained_cost(const char *name)
{
    const char *kind = strchr(name, ',');
    return kind && strstr(kind, "," FAULT_LABEL_EXPLAINED) &&
           (strstr(kind, fault_kind_name(FAULT_TIMEOUT)) ||
            strstr(kind, fault_kind_name(FAULT_MEMORY)));
}

static bool take_programs(struct session *session, struct error *error)
{
    struct campaign *campaign = session->campaign;
    struct file_list files = {0};
    if (session->options->operands.count) {
        list_named(&session->options->operands, &campaign->arena, &files);
        return take_all(session, &files, true, error);
    }

    if (!instance_check_readable(campaign->out, error))
        return false;
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    struct file_list kept = {0};
    file_list(campaign_path(campaign, "faults"), &campaign->arena, &kept);
    for (size_t i = 0; i < kept.count; i++)
        if (!is_explained_cost(file_name(kept.paths[i])))
            ARENA_PUSH(&campaign->arena, files.paths, files.count, kept.paths[i]);
    return take_all(session, &totals.crashes, true, error) &&
           take_all(session, &totals.hangs, true, error) && take_all(session, &files, false, error);
}

static bool is_shown(const struct session *session, const struct finding *finding)
{
    return !session->options->operands.count || table_get(&session->named, (uintptr_t)finding);
}

static void print_finding(const struct finding *finding, struct arena *arena)
{
    static const enum colour colours[VERDICTS] = {
        [VERDICT_BUG] = COLOUR_RED, [VERDICT_HARDENING] = COLOUR_YELLOW};
    putchar('\n');
    colour_print(stdout, colours[finding->verdict], verdict_names[finding->verdict]);
    printf("  %s\n  %s\n  %s\n", finding->id, plain_text(arena, finding->symptom),
           plain_text(arena, finding->reason));
    if (*finding->rule)
        printf("  Rule: %s\n", finding->rule);
    if (finding->functions.count > 1)
        printf("  Through: %s\n", words_join(arena, &finding->functions, ", "));
    printf("  %s/%s%s\n", finding->folder, finding_source_name(finding),
           finding->reproduced || (finding->test && finding->verdict == VERDICT_MISUSE)
               ? ""
               : " (does not reproduce it)");
}

static void print_text(struct session *session, bool brief)
{
    const struct findings *findings = &session->triage.findings;
    unsigned counts[VERDICTS] = {0};
    for (uint32_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        if (finding->gone || !is_shown(session, finding))
            continue;
        counts[finding->verdict]++;
        if (finding->verdict == VERDICT_BUG || !brief)
            print_finding(finding, &session->campaign->arena);
    }
    printf("\nFindings: %u bug%s, %u hardening, %u misuse. Triaged %zu new %s%s",
           counts[VERDICT_BUG], counts[VERDICT_BUG] == 1 ? "" : "s", counts[VERDICT_HARDENING],
           counts[VERDICT_MISUSE], session->fresh, session->campaign->suite ? "input" : "program",
           session->fresh == 1 ? "" : "s");
    if (session->harmless)
        printf(", of which %zu did not fault", session->harmless);
    printf(".\n");
    if (brief && counts[VERDICT_HARDENING] + counts[VERDICT_MISUSE])
        printf("`callfuzz triage` lists them all, and `callfuzz report` writes a page.\n");
}

static void print_json(const struct session *session)
{
    const struct findings *findings = &session->triage.findings;
    json_t *list = json_array();
    for (uint32_t i = 0; i < findings->count; i++)
        if (!findings->items[i]->gone && is_shown(session, findings->items[i]))
            json_array_append_new(list, finding_to_json(findings->items[i]));
    json_dumpf(list, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(list);
}

static enum exit_status conclude(struct session *session, bool brief)
{
    const struct findings *findings = &session->triage.findings;
    enum exit_status status = EXIT_DONE;
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    for (uint32_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        if (finding->gone && !session->options->operands.count)
            fprintf(session->options->json ? stderr : stdout, "gone  %s (%s)\n", finding->id,
                    verdict_names[finding->verdict]);
        if (!finding->gone && finding->verdict == VERDICT_BUG && is_shown(session, finding))
            status = EXIT_FOUND;
    }
    if (session->unreadable)
        colour_print_warning("%zu saved faults are no programs for this build of the library",
                             session->unreadable);
    if (session->options->json)
        print_json(session);
    else
        print_text(session, brief);
    return status;
}

// What was found before a bad file or a failure is kept all the same.
static bool triage_programs(struct session *session, struct learner **learner, struct error *error)
{
    struct campaign *campaign = session->campaign;
    const char *runtime = campaign_find_runtime(&campaign->arena, error);
    // The same seed every time, so that a verdict does not depend on the run.
    *learner = runtime ? learner_open(campaign->api, campaign->dir, 0, error) : NULL;
    if (!*learner || !triage_open(&session->triage, *learner, runtime, error))
        return false;
    bool done = take_programs(session, error);
    return triage_finish(&session->triage, done ? error : NULL) && done;
}

static bool triage_inputs(struct session *session, struct error *error)
{
    struct campaign *campaign = session->campaign;
    if (!docket_open(&session->docket, campaign->suite, campaign->dir, &session->triage.findings,
                     error))
        return false;
    bool done = take_programs(session, error);
    return docket_finish(&session->docket, done ? error : NULL) && done;
}

enum exit_status triage_campaign(struct campaign *campaign, const struct options *options,
                                 bool brief, struct error *error)
{
    struct session session = {.campaign = campaign, .options = options};
    struct learner *learner = NULL;
    const char *folder = campaign_path(campaign, "findings");
    int lock = -1;
    bool done = file_make_folder(folder, error) && instance_lock(folder, &lock, error) &&
                (campaign->suite ? triage_inputs(&session, error)
                                 : triage_programs(&session, &learner, error));
    enum exit_status status = done ? conclude(&session, brief) : EXIT_FAILED;
    docket_close(&session.docket);
    triage_close(&session.triage);
    table_free(&session.named);
    learner_close(learner);
    if (lock >= 0)
        close(lock);
    return status;
}

enum exit_status verb_triage(struct options *options, struct error *error)
{
    struct campaign campaign = {0};
    enum exit_status status = learn_prepare(options, &campaign, PILOT_SECONDS, true, error)
                                  ? triage_campaign(&campaign, options, false, error)
                                  : EXIT_FAILED;
    campaign_close(&campaign);
    return status;
}
