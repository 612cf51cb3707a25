#include "prog/generate/buffers.h"

#include "prog/generate/keys.h"
#include "prog/value.h"

#include <string.h>

bool type_is_char(const struct type *type)
{
    return type_is_byte(type) && type->canon->name[0] == 'c';
}

const struct type *buffers_element(const struct api *api, const struct type *pointer)
{
    return pointer->target->kind == TYPE_VOID ? api_type(api, "unsigned char") : pointer->target;
}

static uint32_t invent_numbers(struct prog *prog, struct rng *rng, const struct type *element,
                               uint32_t most, uint8_t *out)
{
    uint32_t count = 1 + rng_scaled(rng, 5);
    count = MIN_OF(MIN_OF(count, most), INVENTED_SIZE / element->size);
    memset(out, 0, INVENTED_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct value number = {.type = element};
        if (element->kind == TYPE_INT) {
            invent_integer(rng, prog->api, &number, false);
            memcpy(out + i * element->size, &number.bits, element->size);
        } else {
            invent_float(rng, &prog->arena, &number, false);
            memcpy(out + i * element->size, number.bytes, number.count);
        }
    }
    return count;
}

uint32_t buffers_fill(struct prog *prog, struct rng *rng, struct value *array, uint32_t most)
{
    const struct type *element = array->type->target;
    uint8_t bytes[INVENTED_SIZE];
    uint32_t count = type_is_byte(element)
                         ? invent_bytes(rng, prog->api, "", type_is_char(element), bytes)
                         : invent_numbers(prog, rng, element, most, bytes);
    count = MIN_OF(count, most);
    value_set_bytes(array, &prog->arena, bytes, (size_t)count * element->size);
    return count;
}

static struct stmt *insert_filled(struct prog *prog, uint32_t *at, struct rng *rng,
                                  const struct type *element)
{
    struct stmt *array = prog_insert_array(prog, at, element, 0);
    array->count = buffers_fill(prog, rng, &array->value, INVENTED_SIZE);
    return array;
}

struct stmt *buffers_insert_contents(struct prog *prog, uint32_t *at, struct rng *rng)
{
    return insert_filled(prog, at, rng, api_type(prog->api, "unsigned char"));
}

struct stmt *buffers_insert(struct prog *prog, uint32_t *at, struct rng *rng,
                            const struct type *pointer, const struct usage *usage, bool tame)
{
    const struct type *element = buffers_element(prog->api, pointer);
    bool measured = usage && usage->is_measured;
    // What is not const may be for output, which needs room and no contents.
    if (measured && !pointer->const_target && !tame && rng_percent(rng, 50))
        return prog_insert_array(prog, at, element, 1 + rng_scaled(rng, 13) / element->size);
    bool is_text = type_is_char(element);
    bool exact = measured && (!is_text || (usage->is_exact && rng_percent(rng, 70)));
    if (!type_is_byte(element) || (exact && !usage_has(usage, RULE_STRING)))
        return insert_filled(prog, at, rng, element);
    uint8_t bytes[INVENTED_SIZE];
    uint32_t size = rng_percent(rng, 35) ? keys_borrow(prog, *at, NULL, rng, bytes) : 0;
    size = size ? size : invent_bytes(rng, prog->api, usage ? usage->name : "", true, bytes);
    return prog_insert_string(prog, at, element, bytes, size, false);
}
