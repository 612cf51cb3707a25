// Captures variable arguments. A format says what they are. After a selector nothing does, so only
// the first is taken: as a handle, as bytes if it can be read, or else as an integer.
#include "learn/record/capture/capture.h"

#include "prog/format.h"

#include <string.h>

enum {
    LONGEST_FORMAT = 1024,
};

static struct stmt *capture_extra(struct capture *capture, struct datum datum)
{
    struct value value = {.type = datum.type};
    capture_value(capture, &value, datum, (struct sought){0});
    return capture_load(capture, &value);
}

static const struct type *type_for(struct api *api, char letter, bool is_long)
{
    if (letter == 's')
        return api_pointer_to(api, api_type(api, "char"), true);
    if (strchr("fFgGeEaA", letter))
        return api_type(api, "double");
    return api_type(api, is_long || letter == 'p' ? "long" : "int");
}

static void follow_format(struct capture *capture, struct abi *abi, const char *format,
                          struct stmt **extras, uint32_t *count)
{
    struct api *api = capture->trace->prog.api;
    for (const char *at = format; *count < LIMIT_EXTRAS && (at = strchr(at, '%'));) {
        at += 1 + strspn(at + 1, "-+ #0123456789.");
        size_t modifiers = strspn(at, "hlzjt");
        bool is_long = modifiers && *at != 'h';
        at += modifiers;
        const struct type *type = *at && *at != '%' ? type_for(api, *at, is_long) : NULL;
        // After any other conversion, nothing is known of the rest.
        if (*at != '%' && (!type || !strchr("diuxXocspfFgGeEaA", *at)))
            return;
        if (type)
            extras[(*count)++] = capture_extra(capture, abi_next(abi, &capture->scratch, type));
        at++;
    }
}

void extras_capture(struct capture *capture, struct abi *abi, const struct datum *data,
                    struct stmt **extras, uint32_t *count)
{
    const struct function *function = capture->function;
    struct api *api = capture->trace->prog.api;
    if (!function->variadic || !function->param_count)
        return;
    uint32_t last = function->param_count - 1;
    if (usage_has(&capture->subject->usages[last], RULE_FORMAT)) {
        char format[LONGEST_FORMAT] = {0};
        remote_read(capture->remote, datum_bits(data[last]), format, sizeof format - 1);
        if (format_is_printf(function))
            follow_format(capture, abi, format, extras, count);
        return;
    }
    struct datum first = abi_next(abi, &capture->scratch, api_type(api, "long"));
    const struct product *handle = products_at(capture->process, datum_bits(first));
    if (remote_is_readable(capture->remote, datum_bits(first)))
        first.type = api_pointer_to(api, api_type(api, "char"), false);
    extras[(*count)++] =
        handle && !handle->is_released ? handle->stmt : capture_extra(capture, first);
}
