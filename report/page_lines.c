// The report's lines and branches, as the latest `cov` counted them.
#include "base/file.h"
#include "report/html.h"
#include "report/page.h"

#include <string.h>
#include <time.h>

static const char *describe_age(int64_t seconds, struct arena *arena)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t count = seconds > 0 ? (size_t)(seconds / units[i].seconds) : 0;
        if (count)
            return arena_format(arena, "%zu %s%s", count, units[i].name, plural(count));
    }
    return "less than a minute";
}

static void add_age(const struct cov_counts *counts, struct arena *arena, struct buffer *out)
{
    time_t then = counts->time;
    char date[sizeof "9999-12-31 at 23:59"];
    strftime(date, sizeof date, "%F at %R", gmtime(&then));
    html_add(out,
             "<p><code>callfuzz cov</code> counted these on %s UTC, <b>%s</b> before this page was "
             "written. They lack whatever was found or changed after that.</p>\n",
             date, describe_age(time(NULL) - then, arena));
}

static void add_count(struct cov_count count, const char *noun, struct arena *arena,
                      struct buffer *out)
{
    html_add(out, "<td>");
    if (count.total)
        html_add(out, "<meter value=%u max=%u></meter> %u of %u %s <small>%s</small>",
                 count.covered, count.total, count.covered, count.total, noun,
                 cov_count_share(count, arena));
    html_add(out, "</td>");
}

static void add_row(const struct cov_part *part, struct arena *arena, struct buffer *out)
{
    if (part->function)
        html_add(out, "<tr><td><code>%s</code> <small title=\"%s\">%s</small></td>", part->function,
                 part->file, file_name(part->file));
    else if (part->file)
        html_add(out, "<tr><td><code>%s</code></td>", part->file);
    else
        html_add(out, "<tr><td><b>All the code</b></td>");
    add_count(part->lines, "lines", arena, out);
    add_count(part->branches, "branches", arena, out);
    html_add(out, "</tr>\n");
}

static void add_table(const struct cov_part *parts, size_t count, struct arena *arena,
                      struct buffer *out)
{
    html_add(out, "<table class=counts>\n");
    for (size_t i = 0; i < count; i++)
        add_row(&parts[i], arena, out);
    html_add(out, "</table>\n");
}

static void add_folded_table(const char *title, const struct cov_part *parts, size_t count,
                             struct arena *arena, struct buffer *out)
{
    if (count == 0)
        return;
    html_add(out, "<details><summary>%s (%u)</summary>\n", title, (unsigned)count);
    add_table(parts, count, arena, out);
    html_add(out, "</details>\n");
}

void page_add_lines(const struct page *page, struct buffer *out)
{
    const struct cov_counts *counts = page->counts;
    if (!counts) {
        html_add(out, "<p>To have these counted for each function, run <code>callfuzz cov</code> "
                      "with a coverage build, then <code>callfuzz report</code> again.</p>\n");
        return;
    }
    struct arena arena = {0};
    add_age(counts, &arena, out);
    add_table(&counts->all, 1, &arena, out);
    add_folded_table("Each file", counts->files.items, counts->files.count, &arena, out);
    const struct cov_parts *functions = &counts->functions;
    size_t shown = MIN_OF(functions->count, COUNTS_SHORT_LIST);
    if (shown) {
        html_add(out, "<h3>Each function, the least covered first</h3>\n");
        add_table(functions->items, shown, &arena, out);
        add_folded_table("The other functions", functions->items + shown, functions->count - shown,
                         &arena, out);
    }
    arena_free(&arena);
}

const struct cov_part **page_match_counts(struct campaign *campaign,
                                          const struct cov_counts *counts)
{
    size_t count = campaign->api->function_count + 1;
    const struct cov_part **own = arena_alloc(&campaign->arena, count * sizeof(struct cov_part *));
    bool *is_seen = arena_alloc(&campaign->arena, count);
    for (size_t i = 0; counts && i < counts->functions.count; i++) {
        const struct cov_part *part = &counts->functions.items[i];
        const struct function *function = api_function(campaign->api, part->function);
        if (!function || strcmp(function->name, part->function) != 0)
            continue;
        // Static functions of different files may have one name, and nothing says which is the
        // API's.
        own[function->id] = is_seen[function->id] ? NULL : part;
        is_seen[function->id] = true;
    }
    return own;
}

void page_add_function_coverage(const struct page *page, const struct function *function,
                                struct buffer *out)
{
    uint32_t edges = page->function_edges[function->id];
    const struct cov_part *own = page->own_counts[function->id];
    html_add(out, "%u edge%s", edges, plural(edges));
    if (own)
        html_add(out, "<br><small>%u of %u lines</small>", own->lines.covered, own->lines.total);
    if (own && own->branches.total)
        html_add(out, "<br><small>%u of %u branches</small>", own->branches.covered,
                 own->branches.total);
}
