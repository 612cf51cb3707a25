// What the other verbs need for a campaign of drivers.
#ifndef CLI_DRIVERS_H
#define CLI_DRIVERS_H

#include "base/file.h"
#include "campaign/campaign.h"

// Links the harness again. Unless only libraries have changed, the tests are compiled again first.
bool drivers_renew(const struct recipe *last, struct error *error);

// drivers_status.c
// Prints the tests that are left out, by their reasons.
void drivers_print_left_out(const struct suite *suite);
// By test: how many of these inputs are its drivers'.
uint32_t *drivers_count_inputs(const struct suite *suite, const struct file_list *inputs,
                               struct arena *arena);
void drivers_print_status(struct campaign *campaign, bool as_json);

#endif
