// Gives a variadic function new variable arguments: with a format to match if it is like printf,
// and otherwise a few that suit most selectors.
#include "afl-mutator/mutations/mutations.h"
#include "prog/format.h"
#include "prog/generate/invent.h"
#include "prog/technique.h"

#include <string.h>

enum {
    MOST_ADDED = 4,
    BLOCK_SIZE = 512, // Zeroed room that passes for an output, a table or an empty string.
};

static struct stmt *insert_number(struct generator *generator, const char *type_name)
{
    struct value value = {.type = api_type(generator->prog->api, type_name)};
    if (!value.type)
        return NULL;
    generate_value(generator, &value, NULL);
    return prog_insert_value(generator->prog, &generator->at, &value);
}

static struct stmt *insert_address(struct generator *generator, struct stmt *array)
{
    const struct type *pointer = api_pointer_to(generator->prog->api, array->type->target, false);
    return prog_insert_address(generator->prog, &generator->at, pointer, array);
}

static struct stmt *insert_string(struct generator *generator, const void *bytes, size_t size,
                                  bool fixed)
{
    struct prog *prog = generator->prog;
    return prog_insert_string(prog, &generator->at, api_type(prog->api, "char"), bytes, size,
                              fixed);
}

static struct stmt *insert_word(struct generator *generator)
{
    struct word word = invent_word(generator->rng, generator->prog->api);
    return insert_address(generator, insert_string(generator, word.bytes, word.size, false));
}

static struct stmt *add_conversion(struct generator *generator, struct buffer *format)
{
    static const char *const flags[] = {"", "", "", "-", "+", "0", "#", " "};
    static const struct {
        const char *letters, *type;
    } kinds[] = {{"diuxXoc", "int"}, {"dux", "long"}, {"fgeEG", "double"}, {"s", NULL}};
    struct rng *rng = generator->rng;
    uint32_t kind = rng_below(rng, COUNT_OF(kinds));
    buffer_format(format, "%%%s", PICK(rng, flags));
    if (rng_percent(rng, 40))
        buffer_format(format, "%u", 1 + rng_scaled(rng, 9));
    if (rng_percent(rng, 30))
        buffer_format(format, ".%u", rng_scaled(rng, 6));
    const char *letters = kinds[kind].letters, *type = kinds[kind].type;
    const char *length = !type || *type != 'l' ? "" : rng_percent(rng, 50) ? "l" : "ll";
    buffer_format(format, "%s%c%s", length, letters[rng_below(rng, (uint32_t)strlen(letters))],
                  rng_percent(rng, 10)   ? "%%"
                  : rng_percent(rng, 50) ? " "
                                         : "");
    return type ? insert_number(generator, type) : insert_word(generator);
}

static struct stmt *insert_any(struct generator *generator)
{
    struct prog *prog = generator->prog;
    uint32_t dice = rng_below(generator->rng, 100);
    if (dice < 45)
        return insert_number(generator, "long");
    if (dice < 60)
        return insert_word(generator);
    return insert_address(generator, prog_insert_array(prog, &generator->at,
                                                       api_type(prog->api, "long"), BLOCK_SIZE));
}

// The index of its format; else its number of arguments.
static uint32_t find_format(const struct rules *rules, const struct stmt *call)
{
    uint32_t i = 0;
    while (i < call->operand_count &&
           !usage_has(&rules_of(rules, call->function)->usages[i], RULE_FORMAT))
        i++;
    return i;
}

bool mutate_variadic(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct stmt *call = pick_call(generator);
    if (!call || !function_takes_more(call->function) || !technique_is_on(TECHNIQUE_VARIADIC))
        return false;
    uint32_t position = find_format(generator->rules, call);
    bool has_format = position < call->operand_count;
    if (has_format && !format_is_printf(call->function))
        return false;
    struct stmt *extras[MOST_ADDED];
    struct buffer format = {0};
    uint32_t count = 0, wanted = 1 + rng_below(generator->rng, MOST_ADDED);
    generator->at = call->index;
    while (count < wanted && (extras[count] = has_format ? add_conversion(generator, &format)
                                                         : insert_any(generator)))
        count++;
    prog_set_extras(generator->prog, call, extras, count);
    if (has_format) {
        struct stmt *string = insert_string(generator, format.data, format.size, true);
        struct slot slot = slot_of_argument(generator->rules, call, position);
        slot_refer(generator->prog, &slot, VALUE_ADDRESS, string);
    }
    buffer_free(&format);
    return true;
}
