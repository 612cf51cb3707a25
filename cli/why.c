// The `why` verb: what keeps one function unreached or shallow.
#include "campaign/why/why.h"
#include "api/names.h"
#include "base/json_file.h"
#include "base/nearest.h"
#include "base/plain.h"
#include "cli/cli.h"

#include <string.h>

enum {
    LONGEST_LINE = 200, // Of a program, in the text.
};

static json_t *chain_json(const struct obstacle *chain)
{
    json_t *links = json_array();
    for (const struct obstacle *link = chain; link; link = link->next)
        json_array_append_new(links, json_pack("{ss ss ss ss?}", "function", link->function->name,
                                               "cause", obstacle_names[link->kind], "reason",
                                               link->reason, "handle", link->handle));
    return links;
}

static void print_json(const struct why *why)
{
    const struct obstacle *root = obstacle_root(why->chain);
    json_t *evidence = json_array();
    for (size_t i = 0; i < why->evidence.count; i++)
        json_array_append_new(evidence, json_from_text(why->evidence.items[i]));
    json_t *all = json_pack(
        "{ss sb ss ss so ss? so ss? ss? ss?}", "function", why->chain->function->name, "reached",
        why->is_reached, "cause", obstacle_names[root->kind], "reason", root->reason, "chain",
        chain_json(why->chain), "subject", why->subject ? why->subject->name : NULL, "evidence",
        evidence, "program", why->program, "advice", root->advice, "rule", root->line);
    output_print_json(all);
}

static void print_indented(const char *text)
{
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        printf("  %.*s%s\n", (int)MIN_OF(length, LONGEST_LINE), text,
               length > LONGEST_LINE ? "..." : "");
    }
}

static void print_text(struct campaign *campaign, const struct why *why)
{
    const struct obstacle *root = obstacle_root(why->chain);
    printf("%s is %sreached.\n", why->chain->function->name, why->is_reached ? "" : "not ");
    for (const struct obstacle *link = why->chain; link; link = link->next)
        printf("  %s: %s\n", link->function->name, link->reason);
    if (why->subject) {
        printf("\nWhat was seen of %s:\n", why->subject->name);
        for (size_t i = 0; i < why->evidence.count; i++)
            printf("  %s\n", why->evidence.items[i]);
        printf("\nIts best program so far:\n");
        print_indented(why->program);
    }
    if (root->advice)
        printf("\n%s\n", root->advice);
    if (root->line)
        printf("The line for %s is:\n  %s\n",
               plain_text(&campaign->arena, campaign_path(campaign, "user.rules")), root->line);
}

static bool refuse_name(struct campaign *campaign, const char *name, struct error *error)
{
    struct api *api = campaign->api;
    struct nearest nearest = {.word = name};
    for (uint32_t i = 0; i < api->function_count; i++)
        nearest_offer(&nearest, api->functions[i]->name);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        nearest_offer(&nearest, api->skipped[i].function);
    const char *hint = nearest_hint(&nearest);
    return error_set(error, "the library's headers have no function '%s'%s",
                     plain_text(&campaign->arena, name),
                     *hint ? hint : "; 'callfuzz status' names those that are not reached");
}

static bool explain_one(struct campaign *campaign, struct options *options, const char *name,
                        struct error *error)
{
    const struct function *function = api_function(campaign->api, name);
    const struct skipped *skipped = function ? NULL : api_skipped(campaign->api, name);
    if (!function && !skipped)
        return refuse_name(campaign, name, error);
    struct function stand_in = {.name = name};
    struct obstacle left_out = {.kind = OBSTACLE_SKIPPED, .function = &stand_in};
    struct why why = {.chain = &left_out};
    if (skipped)
        left_out.reason = arena_format(&campaign->arena, "skipped when the campaign was built: %s",
                                       plain_text(&campaign->arena, skipped->reason));
    else if (!why_find(campaign, function, &why, error))
        return false;
    if (options->json)
        print_json(&why);
    else
        print_text(campaign, &why);
    return true;
}

static void note_overload(struct arena *arena, const char *stem, const char *name,
                          struct words *names)
{
    if (name_stem_size(name) == strlen(stem) && strncmp(name, stem, strlen(stem)) == 0)
        words_add_once(arena, names, name);
}

// A name without its signature means every overload.
static bool explain(struct campaign *campaign, struct options *options, struct error *error)
{
    const char *name = options->operands.items[0];
    const struct api *api = campaign->api;
    struct words names = {0};
    for (uint32_t i = 0; i < api->function_count; i++)
        note_overload(&campaign->arena, name, api->functions[i]->name, &names);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        note_overload(&campaign->arena, name, api->skipped[i].function, &names);
    if (options->json && names.count > 1)
        return error_set(error, "--json takes one overload, such as '%s'",
                         plain_text(&campaign->arena, names.items[0]));
    for (size_t i = 0; i < names.count; i++) {
        if (i)
            printf("\n");
        if (!explain_one(campaign, options, names.items[i], error))
            return false;
    }
    return names.count || explain_one(campaign, options, name, error);
}

const struct verb why_verb = {
    .name = "why",
    .need = PREFERS_LIBRARY,
    .summary = "say what keeps a function from being reached, or from going deeper",
    .usage = "DIR FUNCTION [--json]",
    .example = "work foo_decode",
    .options = "json env allow-read no-sandbox",
    .operands = {2, 2},
    .work = explain,
};
