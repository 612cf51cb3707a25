// The `rules` verb: the rules in force, by what they are about, each with where it came from.
#include "prog/rules/rules.h"
#include "base/json_file.h"
#include "campaign/campaign.h"
#include "cli/cli.h"
#include "prog/rules/listing.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The list is printed as it is made, in place of holding it all.
struct lister {
    struct arena arena;
    struct table holders; // By the id of a struct.
    size_t printed;
};

struct holders {
    struct producer *items;
    uint32_t count;
};

static void print_entry(struct lister *lister, const struct rule *rule,
                        const struct function *function, json_t *argument)
{
    struct buffer text = {0};
    rule_print(rule, &text);
    json_t *entry = json_pack(
        "[{so so ss ss so so so}]", "function", json_from_text(function ? function->name : NULL),
        "argument", argument, "kind", rule_traits[rule->kind].json, "source", rule_origin(rule),
        "text", json_from_text(buffer_text(&text)), "evidence", json_from_text(rule->evidence),
        "witness", json_from_text(rule->witness));
    // A list of one has the right indentation inside its "[" and "\n]".
    char *list = json_dumps(entry, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    printf("%s%.*s", lister->printed++ ? "," : "", (int)strlen(list) - 3, list + 1);
    free(list);
    json_decref(entry);
    buffer_free(&text);
}

static void find_holders(struct lister *lister, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        uint32_t id = (type->kind == TYPE_POINTER ? type->target : type)->canon->id;
        struct holders *holders =
            table_obtain(&lister->holders, id, &lister->arena, sizeof *holders);
        ARENA_PUSH(&lister->arena, holders->items, holders->count,
                   ((struct producer){function, i}));
    }
}

// A rule about a field is one about each argument that holds it, if there is any.
static void print_entries(struct lister *lister, const struct rule *rule)
{
    uint32_t step = rule->path.steps[0];
    const struct holders *holders =
        rule->record && rule->path.depth ? table_get(&lister->holders, rule->record->id) : NULL;
    for (uint32_t i = 0; holders && i < holders->count; i++)
        print_entry(lister, rule, holders->items[i].function, json_integer(holders->items[i].step));
    if (rule->function && rule->path.depth)
        print_entry(lister, rule, rule->function,
                    json_integer(step == STEP_RESULT ? -1 : (json_int_t)step));
    else if (!holders)
        print_entry(lister, rule, rule->function, json_null());
}

static void print_json(const struct listing *listing)
{
    struct lister lister = {0};
    for (uint32_t i = 0; i < listing->api->function_count; i++)
        find_holders(&lister, listing->api->functions[i]);
    putchar('[');
    for (uint32_t i = 0; i < listing->count; i++)
        print_entries(&lister, listing->rules[i]);
    puts(lister.printed ? "\n]" : "]");
    table_free(&lister.holders);
    arena_free(&lister.arena);
}

// What it prints is a rules file, so a line can be copied into user.rules and changed.
static void print_text(const struct listing *listing)
{
    uint32_t by_source[RULE_SOURCES] = {0}, by_basis[RULE_BASES] = {0};
    struct buffer line = {0};
    for (uint32_t i = 0; i < listing->count; i++) {
        const struct rule *rule = listing->rules[i];
        if (listing_starts_subject(listing, i)) {
            line.size = 0;
            listing_heading(rule, &line);
            printf("%s// %s\n", i ? "\n" : "", buffer_text(&line));
        }
        line.size = 0;
        rule_print(rule, &line);
        printf("%-55s // %s", buffer_text(&line), rule_origin(rule));
        if (rule->evidence)
            printf(": %s", rule->evidence);
        if (rule->witness)
            printf(" [%s]", rule->witness);
        putchar('\n');
        by_source[rule->source] += rule->basis == BASIS_FAULT;
        by_basis[rule->basis]++;
    }
    buffer_free(&line);
    printf("%s// Rules in force: %u (", listing->count ? "\n" : "", listing->count);
    for (int source = 0; source < RULE_SOURCES; source++)
        printf("%s%s %u", source ? ", " : "", rule_source_names[source], by_source[source]);
    for (int basis = BASIS_SOURCE; basis < RULE_BASES; basis++)
        if (by_basis[basis])
            printf(", %s %u", rule_basis_names[basis], by_basis[basis]);
    puts(")");
}

static bool list_rules(struct campaign *campaign, struct options *options, struct error *error)
{
    struct rules *rules = rules_load(campaign->api, campaign->dir, error);
    if (!rules)
        return false;
    fputs(buffer_text(&rules->warnings), stderr);
    struct listing listing = listing_in_force(rules, &campaign->arena);
    (options->json ? print_json : print_text)(&listing);
    rules_free(rules);
    return true;
}

const struct verb rules_verb = {
    .name = "rules",
    .summary = "list what each function demands of its caller, with the evidence",
    .usage = "DIR [--json]",
    .example = "work",
    .options = "json",
    .operands = {1, 1},
    .work = list_rules,
};
