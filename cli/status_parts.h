// What `status` prints for either kind of campaign.
#ifndef CLI_STATUS_PARTS_H
#define CLI_STATUS_PARTS_H

#include "campaign/afl/instance.h"

#include <jansson.h>

// Adds afl-fuzz's figures to the object, prints it, and frees it.
void status_print_json(json_t *all, const struct totals *totals);
void status_print_totals(const struct totals *totals);
// One of a list that wraps. `*column` is 0 until the heading has been printed.
void status_print_name(const char *heading, const char *name, size_t *column);

#endif
