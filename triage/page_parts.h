// The longer sections of the report. Each appends what goes under its heading.
#ifndef TRIAGE_PAGE_PARTS_H
#define TRIAGE_PAGE_PARTS_H

#include "triage/page.h"

void page_add_findings(const struct page *page, struct buffer *out);
void page_add_preconditions(const struct page *page, struct buffer *out);
void page_add_functions(const struct page *page, struct buffer *out);

#endif
