// The report's frame: its style, its summary, and the section on coverage.
#include "report/page.h"

#include "base/file.h"
#include "report/html.h"

static const char style[] =
    ":root{color-scheme:light dark;--page:#fff;--text:#1c2128;--faint:#57606a;--line:#d5dae0;"
    "--box:#f4f6f8;--red:#b3261e;--amber:#8a5a00;--green:#1a7337;--blue:#0b5cc4;--violet:#7b3fc4}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14171c;--text:#e3e7ec;--faint:#a0a9b4;"
    "--line:#39404a;--box:#1f242b;--red:#ff8d85;--amber:#e8b54d;--green:#6dd08a;--blue:#7db7ff;"
    "--violet:#c9a3ff}}\n"
    "body{max-width:68rem;margin:0 auto;padding:1rem 1rem 4rem;background:var(--page);"
    "color:var(--text);font:1rem/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:1.6rem;margin:.5rem 0}h3{font-size:1.05rem;margin:1.5rem 0 .5rem}\n"
    "h2{margin:2.5rem 0 .75rem;font-size:1.3rem;border-bottom:1px solid var(--line)}\n"
    "p{margin:.5rem 0}a{color:var(--blue)}.note,dt,th{color:var(--faint)}\n"
    "code,pre{font-family:ui-monospace,'DejaVu Sans Mono',monospace;font-size:.85em}\n"
    "pre{margin:.4rem 0;padding:.6rem;background:var(--box);border-radius:4px;overflow-x:auto}\n"
    "summary{cursor:pointer;color:var(--blue)}details{margin:.3rem 0}\n"
    "nav{display:grid;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));gap:.6rem;"
    "margin-top:1rem}nav b{display:block;font-size:1.3rem}\n"
    "nav a{padding:.6rem .8rem;background:var(--box);border-radius:6px;color:inherit;"
    "text-decoration:none}\n"
    "article{margin:.8rem 0;padding:.7rem 1rem;border:1px solid var(--line);"
    "border-left:4px solid var(--mark);border-radius:6px}article h4{margin:0;font-size:1.05rem}\n"
    ".bug{--mark:var(--red)}.unconfirmed{--mark:var(--blue)}.hardening{--mark:var(--amber)}\n"
    ".misuse,.gone{--mark:var(--faint)}\n"
    ".verdict{margin-right:.3rem;padding:.05rem .5rem;border-radius:1rem;background:var(--mark);"
    "color:var(--page);font-size:.85rem}\n"
    "dl{display:grid;grid-template-columns:max-content minmax(0,1fr);gap:.15rem 1rem;"
    "margin:.5rem 0}dd{margin:0}dd ol{margin:0;padding:0;list-style:none}\n"
    "table{width:100%;border-collapse:collapse;table-layout:fixed}\n"
    "th,td{padding:.4rem .8rem .4rem 0;text-align:left;vertical-align:top}\n"
    "tr,.rule{border-bottom:1px solid var(--line)}th:last-child{width:38%}.rule{padding:.4rem 0}\n"
    ".rule p{margin:0}td small{color:var(--faint)}.yes{color:var(--green)}.no{color:var(--red)}\n"
    "td div,dd li{padding-left:1rem;text-indent:-1rem}\n"
    "th.covered{width:9.5rem}.counts td:first-child{width:38%}meter{width:3.5rem}\n"
    "dd details{margin:0}dd summary~*{text-indent:0}.source{padding:.4rem 0}\n"
    ".source>*{display:block;width:max-content;min-width:100%;color:inherit}\n"
    ".source i{display:inline-block;width:8ch;padding-right:2ch;box-sizing:border-box;"
    "text-align:right;font-style:normal;color:var(--faint);user-select:none}\n"
    "mark{background:var(--line);font-weight:bold}\n"
    ".plot{padding:.6rem 1rem 2.8rem 3.4rem}.plot svg{overflow:visible}\n"
    ".plot>svg{display:block;width:100%;height:14rem}\n"
    "text{fill:var(--faint);font-size:13px}.x{text-anchor:middle}.y{text-anchor:end}\n"
    ".grid{stroke:var(--line)}.axis{stroke:var(--faint)}circle{fill:currentColor}\n"
    "path{fill:none;stroke:currentColor;stroke-width:2;vector-effect:non-scaling-stroke}\n"
    ".s0{color:var(--blue)}.s1{color:var(--amber)}.s2{color:var(--green)}.s3{color:var(--violet)}"
    ".s4{color:var(--red)}.s5{color:var(--faint)}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:0 1.5rem;margin:0;padding:0;list-style:none}\n"
    ".legend i{display:inline-block;width:1rem;margin:0 .4rem .25rem 0;border-top:3px solid}\n"
    "@media(max-width:42rem){thead{display:none}tr,td,dl,table,tbody{display:block}"
    "tr{padding:.4rem 0}td{padding:0;width:auto!important}dd{margin-bottom:.3rem}"
    "article{padding:.6rem}}\n";

static void add_head(const struct page *page, struct buffer *out)
{
    html_add(out,
             "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
             "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
             "<meta http-equiv=Content-Security-Policy "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>%s: callfuzz report</title>\n",
             file_name(page->campaign->dir));
    buffer_format(out, "<style>\n%s</style></head>\n", style);
}

static void add_summary(const struct page *page, struct buffer *out)
{
    uint32_t live[VERDICTS] = {0};
    for (uint32_t i = 0; i < page->findings.count; i++)
        live[page->findings.items[i]->verdict] += !page->findings.items[i]->gone;
    html_add(out, "<h1>callfuzz report: %s</h1>\n<nav>", file_name(page->campaign->dir));
    if (page->triaged)
        html_add(out,
                 "<a href=#findings><b>%u</b> %s</a><a href=#findings><b>%u</b> unconfirmed</a>"
                 "<a href=#findings><b>%u</b> for hardening</a>",
                 live[VERDICT_BUG], live[VERDICT_BUG] == 1 ? "bug" : "bugs",
                 live[VERDICT_UNCONFIRMED], live[VERDICT_HARDENING]);
    else
        html_add(out, "<a href=#findings><b>No triage</b> has run yet</a>");
    if (page->unexamined.count)
        html_add(out, "<a href=#findings><b class=no>%u</b> unexamined</a>",
                 page->unexamined.count);
    if (!page->campaign->kind->has_api)
        html_add(out, "<a href=#tests><b>%u of %u</b> tests are drivers</a></nav>\n",
                 (unsigned)suite_count_kept(page->campaign->suite),
                 (unsigned)page->campaign->suite->test_count);
    else
        html_add(out,
                 "<a href=#coverage><b>%s</b> edges covered</a>"
                 "<a href=#functions><b>%u of %u</b> functions reached</a></nav>\n",
                 page->edges, page->status.queue.reached_count, page->status.queue.function_total);
}

static void add_coverage(const struct page *page, struct buffer *out)
{
    if (!page->edge_plot.count && !page->entry_plot.count)
        html_add(out,
                 "<p>There is nothing to plot until <code>callfuzz fuzz</code> has run.</p>\n");
    if (page->edge_plot.count) {
        plot_draw(&page->edge_plot, "Edges of the library covered", out);
        html_add(out,
                 "<p class=note>The queue was replayed in the order in which its programs were "
                 "found. Each of the library's edges counts once. The line starts at what the "
                 "seeds cover.</p>\n");
    }
    if (page->entry_plot.count)
        plot_draw(&page->entry_plot, "Entries of AFL++'s map in use, by instance", out);
    if (page->entry_plot.count && page->campaign->kind->has_api) {
        html_add(out,
                 "<p class=note>From <code>plot_data</code>, where AFL++ calls them edges. An edge "
                 "has an entry in each context, of which there are %u, so it can count that many "
                 "times. AFL++ may record only the end of a run's first minute.</p>\n",
                 page->status.queue.map.contexts);
    }
}

static void add_tests(const struct page *page, struct buffer *out)
{
    html_add(out, "<table><thead><tr><th>Test</th><th>Driver</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < page->campaign->suite->test_count; i++) {
        const struct test_case *test = &page->campaign->suite->tests[i];
        html_add(out, "<tr><td><code>%s</code></td><td>", test->name);
        if (*test->reason)
            html_add(out, "<b class=no>Left out</b>: %s</td></tr>\n", test->reason);
        else
            html_add(out, "<b class=yes>Yes</b>, with %u in the queue</td></tr>\n",
                     page->status.inputs[i]);
    }
    html_add(out, "</tbody></table>\n");
}

void page_write(const struct page *page, struct buffer *out)
{
    static const struct {
        const char *id, *title;
        void (*add)(const struct page *page, struct buffer *out);
        bool for_programs, for_drivers;
    } sections[] = {
        {"findings", "Findings", page_add_findings, true, true},
        {"preconditions", "Preconditions learned from faults", page_add_preconditions, true, false},
        {"coverage", "Coverage over time", add_coverage, true, true},
        {"lines", "Lines and branches", page_add_lines, true, true},
        {"functions", "Functions", page_add_functions, true, false},
        {"tests", "Tests", add_tests, false, true},
    };
    add_head(page, out);
    html_add(out, "<body>");
    add_summary(page, out);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!(page->campaign->kind->has_api ? sections[i].for_programs : sections[i].for_drivers))
            continue;
        html_add(out, "<section id=%s><h2>%s</h2>\n", sections[i].id, sections[i].title);
        sections[i].add(page, out);
        html_add(out, "</section>\n");
    }
    html_add(out, "</body></html>\n");
}
