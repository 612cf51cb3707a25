// A campaign's report: one HTML page that needs no script and loads nothing.
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "prog/rules/listing.h"
#include "report/plot.h"
#include "triage/finding.h"

struct page_test {
    const char *name;
    const char *reason; // Why it is left out, or "".
    uint32_t inputs;    // In the queue.
};

struct page {
    const char *dir;
    struct api *api; // NULL for drivers, which have tests in place of functions and rules.
    struct page_test *tests;
    uint32_t test_count;
    struct findings findings;
    struct unexamined_list unexamined;
    bool triaged; // Whether triage has run, though it may have found nothing.
    struct listing rules;

    const char *const *reasons; // By function: why it is not reached, or NULL.
    const bool *avoided;        // By function: it is used less, because it keeps faulting.
    uint32_t reached, function_total;
    const char *edges; // How many are covered, and of how many if that is known.
    uint32_t contexts;
    struct plot edge_plot;  // The library's edges that the queue covers.
    struct plot entry_plot; // The entries of AFL++'s map that each instance has seen.
};

void page_write(const struct page *page, struct buffer *out);

#endif
