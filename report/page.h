// A campaign's report: one HTML page that needs no script and loads nothing.
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "campaign/cov/counts.h"
#include "campaign/kind.h"
#include "campaign/status/status.h"
#include "prog/rules/listing.h"
#include "report/plot.h"
#include "triage/finding.h"

struct page {
    const struct campaign *campaign;
    struct findings findings;
    struct unexamined_list unexamined;
    bool triaged; // Whether triage has run, though it may have found nothing.
    struct listing rules;

    struct status status;
    const char *edges;                  // How many are covered, and of how many if that is known.
    struct plot edge_plot;              // The library's edges that the queue covers.
    struct plot entry_plot;             // The entries of AFL++'s map that each instance has seen.
    const uint32_t *function_edges;     // By function; NULL for drivers.
    const struct cov_counts *counts;    // NULL until `cov` has run.
    const struct cov_part **own_counts; // By function, each NULL if it has none; NULL for drivers.
};

// Gives `own_counts`. `counts` may be NULL.
const struct cov_part **page_match_counts(struct campaign *campaign,
                                          const struct cov_counts *counts);

void page_write(const struct page *page, struct buffer *out);
// Its longer sections. Each appends what goes under its heading.
void page_add_findings(const struct page *page, struct buffer *out);
void page_add_preconditions(const struct page *page, struct buffer *out);
void page_add_lines(const struct page *page, struct buffer *out);
void page_add_functions(const struct page *page, struct buffer *out);
// A cell of the table of functions.
void page_add_function_coverage(const struct page *page, const struct function *function,
                                struct buffer *out);

#endif
