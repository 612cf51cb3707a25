// The report's findings, as the last triage stored them.
#include "base/file.h"
#include "prog/text/text.h"
#include "report/html.h"
#include "report/page.h"
#include "report/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP_GONE = VERDICTS, // The other groups are verdicts. Misuse stays folded when gone.
};

static void add_frame(const struct frame *frame, struct buffer *out)
{
    html_add(out, "<code>");
    if (*frame->function)
        html_add(out, "%s ", frame->function);
    html_add(out, "<span class=note>");
    if (*frame->file && frame->line) {
        html_add(out, "%s:%u", frame->file, frame->line);
    } else {
        char offset[sizeof "0x" + 16];
        snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
        html_add(out, "%s+%s", file_name(frame->module), offset);
    }
    html_add(out, "</span></code>");
}

// Each frame whose source can be read unfolds to show it, and the first of those starts unfolded.
static void add_stack(const struct finding *finding, struct sources *sources, struct buffer *out)
{
    const struct stack *stack = &finding->stack;
    bool is_first = true;
    html_add(out, "<dt>%s</dt><dd><ol>\n", finding_is_silent(finding) ? "Allocated at" : "Stack");
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        struct buffer lines = {0};
        html_add(out, "<li%s>", frame->in_library ? "" : " class=note");
        if (sources_add_lines(sources, frame, &lines)) {
            html_add(out, "<details%s><summary>", is_first ? " open" : "");
            add_frame(frame, out);
            buffer_format(out, "</summary>%s</details>", buffer_text(&lines));
            is_first = false;
        } else {
            add_frame(frame, out);
        }
        html_add(out, "</li>\n");
        buffer_free(&lines);
    }
    html_add(out, "</ol></dd>\n");
}

static void add_facts(const struct finding *finding, struct sources *sources, struct buffer *out)
{
    html_add(out, "<dl>");
    if (*finding->symptom)
        html_add(out, "<dt>Symptom</dt><dd>%s</dd>\n", finding->symptom);
    html_add(out, "<dt>Functions</dt><dd>");
    for (size_t i = 0; i < finding->functions.count; i++)
        html_add(out, "%s<code>%s</code>", i ? ", " : "", finding->functions.items[i]);
    html_add(out, "</dd>\n");
    if (*finding->rule)
        html_add(out, "<dt>%s</dt><dd><code>%s</code></dd>\n",
                 finding->verdict <= VERDICT_UNCONFIRMED ? "Avoided by" : "Breaks", finding->rule);
    for (size_t i = 0; i < finding->manual.count; i++)
        html_add(out, "<dt>%s</dt><dd>%s</dd>\n", i ? "" : "Documentation",
                 finding->manual.items[i]);
    if (finding->unchecked)
        html_add(out,
                 "<dt>Unchecked</dt><dd>It still counts, as it could not be tried on this build: "
                 "%s</dd>\n",
                 finding->unchecked);
    html_add(out, "<dt>Reproduced</dt><dd><b>%s</b>%s%s</dd>\n",
             finding->reproduced           ? "Yes"
             : finding_is_unbuilt(finding) ? "Not tried"
                                           : "No",
             *finding->reproduction ? ": " : "", finding->reproduction);
    if (finding->stack.count)
        add_stack(finding, sources, out);
    html_add(out, "<dt>Folder</dt><dd><code>findings/%s</code>, from %u faulting %s</dd></dl>\n",
             finding->id, finding->inputs, finding->inputs == 1 ? "program" : "programs");
}

static void add_file(const struct finding *finding, const char *name, struct buffer *out)
{
    char *path = memory_format("%s/%s", finding->folder, name);
    struct buffer text = {0};
    if (file_read(path, LIMIT_TEXT_SIZE, &text, NULL))
        html_add_folded(out, name, &text);
    else
        html_add(out, "<p class=note>Its %s is missing, unreadable or too large.</p>\n", name);
    buffer_free(&text);
    free(path);
}

static void add_finding(const struct finding *finding, struct sources *sources, struct buffer *out)
{
    const char *verdict = verdict_names[finding->verdict];
    html_add(out,
             "<article class=%s id=\"finding-%s\"><h4><span class=verdict>%s%s</span> %s in "
             "<code>%s</code></h4>\n<p>%s</p>\n",
             finding->gone ? "gone" : verdict, finding->id, verdict, finding->gone ? ", gone" : "",
             finding->kind, finding->function, finding->reason);
    add_facts(finding, sources, out);
    if (!finding->test)
        add_file(finding, "program.txt", out);
    add_file(finding, finding_source_name(finding), out);
    html_add(out, "</article>\n");
}

static unsigned group_of(const struct finding *finding)
{
    return finding->gone && finding->verdict != VERDICT_MISUSE ? GROUP_GONE : finding->verdict;
}

static const struct group {
    const char *title, *meaning;
    unsigned which;
    bool is_folded;
} groups[] = {
    {"Bugs", "Legal calls break the library.", VERDICT_BUG, false},
    {"Unconfirmed", "Nothing shows that the caller is wrong, and too little that it is right.",
     VERDICT_UNCONFIRMED, false},
    {"Hardening", "A NULL or an out-of-domain value that the library could refuse.",
     VERDICT_HARDENING, false},
    {"Gone", "These no longer happen with the library as it is now.", GROUP_GONE, false},
    {"Misuse", "The calls break the library's contract, so the fault is the caller's.",
     VERDICT_MISUSE, true},
};

static void add_group(const struct findings *findings, const struct group *group,
                      struct sources *sources, struct buffer *out)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < findings->count; i++)
        count += group_of(findings->items[i]) == group->which;
    if (count == 0)
        return;
    html_add(out, "<h3>%s (%u)</h3><p class=note>%s</p>\n", group->title, count, group->meaning);
    if (group->is_folded)
        html_add(out, "<details><summary>Show them</summary>\n");
    for (uint32_t i = 0; i < findings->count; i++)
        if (group_of(findings->items[i]) == group->which)
            add_finding(findings->items[i], sources, out);
    if (group->is_folded)
        html_add(out, "</details>\n");
}

static void add_unexamined(const struct unexamined_list *list, struct buffer *out)
{
    html_add(out,
             "<h3>Unexamined (%u)</h3><p>Any of these faults may be a bug. Run <code>callfuzz "
             "triage</code>, then <code>callfuzz report</code> again.</p>\n"
             "<details><summary>List them</summary><ul>\n",
             list->count);
    for (const struct unexamined *fault = list->items; fault < list->items + list->count; fault++)
        html_add(out, "<li><code>%s</code>%s%s</li>\n", fault->path, fault->reason ? ": " : "",
                 fault->reason ? fault->reason : "");
    html_add(out, "</ul></details>\n");
}

void page_add_findings(const struct page *page, struct buffer *out)
{
    const struct findings *findings = &page->findings;
    if (!page->triaged) {
        html_add(out, "<p>No triage has stored findings yet, so there may be faults that this page "
                      "lacks. Run <code>callfuzz triage</code>, then <code>callfuzz report</code> "
                      "again.</p>\n");
        return;
    }
    // They are sorted, so a live bug would come first.
    bool has_bug = findings->count && group_of(findings->items[0]) == VERDICT_BUG;
    if (page->unexamined.count)
        add_unexamined(&page->unexamined, out);
    else
        html_add(out, "<p>%s</p>\n",
                 has_bug ? "These are from the last triage." : "The last triage found no bug.");
    struct sources sources = {.symbols = symbols_open(page->campaign->dir)};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        add_group(findings, &groups[i], &sources, out);
    sources_free(&sources);
}
