// Parses a calendar, checks it against the standard's restrictions, and writes it again.
#include "driver.h"

#if __has_include(<libical/ical.h>)
#include <libical/ical.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    icalcomponent *calendar = text ? icalparser_parse_string(text) : NULL;
    if (calendar) {
        icalrestriction_check(calendar);
        icalmemory_free_buffer(icalcomponent_as_ical_string_r(calendar));
        icalcomponent_free(calendar);
    }
    icalmemory_free_ring();
    free(text);
    return 0;
}
#endif
