#include "drivers/triage/variant.h"

#include <stdlib.h>
#include <string.h>

void variant_read(struct variant *variant, const struct suite_driver *driver,
                  const struct buffer *input)
{
    struct field_bytes parts[MOST_FIELDS + 1];
    size_t count = fields_split(input->data, input->size, parts);
    variant->driver = driver;
    variant->values = memory_alloc((driver->driver.slot_count + 1) * sizeof *variant->values);
    fields_decode(&driver->driver, parts + 1, count - 1, variant->values);
}

void variant_free(struct variant *variant)
{
    for (uint32_t i = 0; i < variant->driver->driver.slot_count; i++)
        free(variant->values[i].data);
    free(variant->values);
}

size_t variant_source(const struct suite *suite, const struct variant *variant)
{
    return suite->tests[variant->driver->test].source;
}

const struct source_site *variant_site(const struct suite *suite, const struct variant *variant,
                                       uint32_t slot)
{
    const struct test_source *source = suite->sources[variant_source(suite, variant)];
    for (size_t i = 0; i < source->site_count; i++)
        if (source->sites[i]->id == variant->driver->driver.slots[slot].site)
            return source->sites[i];
    return NULL;
}

double variant_real(const uint8_t *data, size_t size)
{
    float narrow = 0;
    double wide = 0;
    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, data, size);
    return size == sizeof narrow ? narrow : wide;
}
