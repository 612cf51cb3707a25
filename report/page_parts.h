// The longer sections of the report. Each appends what goes under its heading.
#ifndef REPORT_PAGE_PARTS_H
#define REPORT_PAGE_PARTS_H

#include "report/page.h"

void page_add_findings(const struct page *page, struct buffer *out);
void page_add_preconditions(const struct page *page, struct buffer *out);
void page_add_functions(const struct page *page, struct buffer *out);

#endif
