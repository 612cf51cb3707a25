// An input, as the values of its driver's slots.
#ifndef DRIVERS_TRIAGE_VARIANT_H
#define DRIVERS_TRIAGE_VARIANT_H

#include "drivers/suite.h"

struct variant {
    const struct suite_driver *driver;
    struct slot_value *values;
};

void variant_read(struct variant *variant, const struct suite_driver *driver,
                  const struct buffer *input);
void variant_free(struct variant *variant);
// NULL for a file's slot.
const struct source_site *variant_site(const struct suite *suite, const struct variant *variant,
                                       uint32_t slot);
// The index of the source that has its test.
size_t variant_source(const struct suite *suite, const struct variant *variant);
// A value that is a float or a double.
double variant_real(const uint8_t *data, size_t size);

#endif
