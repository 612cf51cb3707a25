// Gathers what a campaign knows, and writes it as one page.
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "campaign/campaign.h"

bool report_write(struct campaign *campaign, const char *path, struct error *error);

#endif
