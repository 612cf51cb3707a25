#include "drivers/build/driver_table.h"

#include <inttypes.h>
#include <string.h>

static void add_text(const char *text, struct buffer *out)
{
    if (text)
        buffer_quote(out, text, strlen(text));
    buffer_format(out, text ? ", " : "0, ");
}

static void add_slot(const struct driver_slot *slot, struct buffer *out)
{
    buffer_format(out,
                  "        {%u, %u, %u, %u, %d, %d, %d, %" PRId64 ", %" PRId64 ", %" PRIu64 "U, ",
                  slot->site, slot->role, slot->unit, slot->follows, slot->is_signed, slot->is_text,
                  slot->is_terminated, slot->low, slot->high, slot->seed_hash);
    add_text(slot->path, out);
    buffer_format(out, "(const int64_t[]){");
    for (uint32_t i = 0; i < slot->choice_count; i++)
        buffer_format(out, "%" PRId64 ", ", slot->choices[i]);
    buffer_format(out, "0}, %u},\n", slot->choice_count);
}

void driver_table_write(const struct suite *suite, struct buffer *out)
{
    buffer_format(out, "#include \"driver.h\"\n\nstatic const struct driver drivers[] = {\n");
    for (size_t i = 0; i < suite->driver_count; i++) {
        const struct driver *driver = &suite->drivers[i].driver;
        buffer_format(out, "    {");
        add_text(driver->name, out);
        add_text(driver->home, out);
        buffer_format(out, "(const struct driver_slot[]){\n");
        for (uint32_t j = 0; j < driver->slot_count; j++)
            add_slot(&driver->slots[j], out);
        buffer_format(out, "    }, %u, %d},\n", driver->slot_count, driver->is_once);
    }
    buffer_format(
        out, "    {0},\n};\n\nconst struct driver_table callfuzz_table = {drivers, %zu, %u, %d};\n",
        suite->driver_count, suite->site_count, suite->checks);
}
