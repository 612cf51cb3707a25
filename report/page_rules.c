// The report's preconditions, and its table of functions with their rules.
#include "prog/text/text.h"
#include "report/html.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

#define FAULTING "witnesses/fault-"

static void add_rule(const struct rule *rule, struct buffer *out)
{
    struct buffer line = {0};
    rule_print(rule, &line);
    html_add(out, "<code>%s</code>", buffer_text(&line));
    buffer_free(&line);
}

// A rules file may come from elsewhere, so its paths must not lead out of the folder.
static bool is_from_fault(const struct rule *rule)
{
    return rule->witness && strncmp(rule->witness, FAULTING, strlen(FAULTING)) == 0 &&
           !strchr(rule->witness + strlen(FAULTING), '/');
}

static void add_witness(const struct page *page, const char *witness, struct buffer *out)
{
    char *path = memory_format("%s/%s", page->campaign->dir, witness);
    struct prog prog = {.api = page->campaign->api};
    struct buffer text = {0};
    if (prog_load(&prog, path, NULL)) {
        text_print(&prog, &text);
        html_add_folded(out, witness, &text);
    } else {
        html_add(out, "<p class=note>%s is missing, or is not a program for this library.</p>",
                 witness);
    }
    buffer_free(&text);
    prog_free(&prog);
    free(path);
}

void page_add_preconditions(const struct page *page, struct buffer *out)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < page->rules.count; i++)
        count += is_from_fault(page->rules.rules[i]);
    if (count == 0) {
        html_add(out, "<p>None has been learned.</p>\n");
        return;
    }
    html_add(out,
             "<p>The library faults when these rules are broken, so programs now keep them. They "
             "are not findings, but one that the library's documentation does not ask for may hide "
             "a bug.</p>\n<details><summary>%u %s, with evidence and witness</summary>\n",
             count, count == 1 ? "rule" : "rules");
    for (uint32_t i = 0; i < page->rules.count; i++) {
        const struct rule *rule = page->rules.rules[i];
        if (!is_from_fault(rule))
            continue;
        html_add(out, "<div class=rule>");
        add_rule(rule, out);
        html_add(out, "<p class=note>%s</p>", rule->evidence ? rule->evidence : "");
        add_witness(page, rule->witness, out);
        html_add(out, "</div>\n");
    }
    html_add(out, "</details>\n");
}

static void add_rule_line(const struct rule *rule, struct buffer *out)
{
    html_add(out, "<div>");
    add_rule(rule, out);
    html_add(out, " <small title=\"%s\">//&nbsp;%s</small></div>",
             rule->evidence ? rule->evidence : "", rule_origin(rule));
}

static void add_function(const struct page *page, const struct function *function,
                         struct buffer *out)
{
    struct buffer parameters = {0};
    listing_parameters(function, &parameters);
    html_add(out, "<tr><td><code><b>%s</b><wbr><span class=note>%s</span></code></td><td>",
             function->name, buffer_text(&parameters));
    buffer_free(&parameters);
    if (page->status.unreached.reasons[function->id])
        html_add(out, "<b class=no>Not reached</b>: %s",
                 page->status.unreached.reasons[function->id]);
    else
        html_add(out, "<span class=yes>Reached</span>%s",
                 page->status.unreached.avoided[function->id]
                     ? ", but used less because it keeps faulting"
                     : "");
    html_add(out, "</td><td>");
    page_add_function_coverage(page, function, out);
    html_add(out, "</td><td>");
    for (uint32_t i = 0; i < page->rules.count; i++)
        if (page->rules.rules[i]->function == function)
            add_rule_line(page->rules.rules[i], out);
    html_add(out, "</td></tr>\n");
}

static void add_other_rules(const struct listing *listing, struct buffer *out)
{
    uint32_t first = 0;
    while (first < listing->count && listing->rules[first]->function)
        first++;
    if (first == listing->count)
        return;
    html_add(out, "<h3>Rules about types, and lists of functions</h3>\n<table>\n");
    for (uint32_t i = first; i < listing->count;) {
        struct buffer heading = {0};
        listing_heading(listing->rules[i], &heading);
        html_add(out, "<tr><td><code><b>%s</b></code></td><td colspan=2>", buffer_text(&heading));
        buffer_free(&heading);
        do
            add_rule_line(listing->rules[i++], out);
        while (i < listing->count && !listing_starts_subject(listing, i));
        html_add(out, "</td></tr>\n");
    }
    html_add(out, "</table>\n");
}

static void add_obstacles(const struct unreached *unreached, struct buffer *out)
{
    if (!unreached->blockage_count)
        return;
    html_add(out, "<p>These obstacles block the most functions, and <code>callfuzz why</code> says "
                  "more of each:</p>\n<ul>\n");
    for (uint32_t i = 0; i < unreached->blockage_count; i++) {
        const struct blockage *blockage = &unreached->blockages[i];
        html_add(out, "<li><code>%s</code> blocks %u function%s: %s</li>\n",
                 unreached_name(blockage), (unsigned)blockage->blocked.count,
                 plural(blockage->blocked.count), blockage->root->reason);
    }
    html_add(out, "</ul>\n");
}

void page_add_functions(const struct page *page, struct buffer *out)
{
    const struct api *api = page->campaign->api;
    add_obstacles(&page->status.unreached, out);
    html_add(out,
             "<p>A function is reached once a queued program that keeps the rules has given it "
             "real handles, and it has not turned its arguments down. Those that are not come "
             "first. Each rule is followed by its source.</p>\n<p class=note>A function's edges "
             "are those that its tracked calls have covered, also in what it calls. Its lines and "
             "branches are those of its own body, whoever called it.</p>\n"
             "<table><thead><tr><th>Function</th>"
             "<th>Reached</th><th class=covered>Covered</th><th>Rules</th></tr></thead><tbody>\n");
    for (uint32_t i = 0; i < api->function_count; i++)
        if (page->status.unreached.reasons[i])
            add_function(page, api->functions[i], out);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        html_add(out,
                 "<tr><td><code><b>%s</b></code></td><td><b>Skipped</b>: %s</td><td "
                 "colspan=2></td></tr>\n",
                 api->skipped[i].function, api->skipped[i].reason);
    for (uint32_t i = 0; i < api->function_count; i++)
        if (!page->status.unreached.reasons[i] && !function_only_serves(api->functions[i]))
            add_function(page, api->functions[i], out);
    html_add(out, "</tbody></table>\n");
    add_other_rules(&page->rules, out);
}
