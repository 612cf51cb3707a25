// Saves an object and loads it again, and gives a call the copy. So all that programs can build
// also goes through the library's parser, with no need to guess the format.
#include "afl-mutator/mutations/mutations.h"
#include "api/lexicon.h"
#include "prog/generate/buffers.h"
#include "prog/technique.h"
#include "prog/value.h"

enum {
    SAVED_ROOM = 64 << 10,
};

// What the saved form travels in.
enum medium {
    BY_PATH,
    BY_BUFFER,
    BY_TEXT,
    MEDIA,
};

// A parameter, or a function's result if its step is STEP_RESULT.
struct port {
    const struct producer *loader;
    const struct function *function;
    uint32_t step;
};

static bool is_bytes(const struct type *type, const struct usage *usage)
{
    return type->kind == TYPE_POINTER && !usage->sort && type_is_byte_or_void(type->target);
}

static bool carries(enum medium medium, const struct type *type, const struct usage *usage,
                    bool is_saving)
{
    if (!is_bytes(type, usage))
        return false;
    if (medium == BY_PATH)
        return usage_has(usage, is_saving ? RULE_WRITE_FILE : RULE_READ_FILE);
    if (usage->kinds & rule_kinds_with(TRAIT_FILE))
        return false;
    if (medium == BY_BUFFER)
        return usage->is_measured && (!is_saving || !type->const_target);
    return type_is_char(type->target) && !usage->is_measured && (is_saving || type->const_target);
}

// The first, or STEP_RESULT; else NO_WAY.
static uint32_t find_step(const struct rules *rules, const struct function *function,
                          enum medium medium, bool is_saving)
{
    const struct subject *subject = rules_of(rules, function);
    if (subject->weight < USUAL_WEIGHT)
        return NO_WAY;
    if (is_saving && medium == BY_TEXT)
        return carries(medium, function->result, &subject->result, true) ? STEP_RESULT : NO_WAY;
    for (uint32_t i = 0; i < function->param_count; i++)
        if (carries(medium, function->params[i].type, &subject->usages[i], is_saving))
            return i;
    return NO_WAY;
}

static struct port pick_loader(struct generator *generator, const struct sort *sort,
                               enum medium medium)
{
    struct port picked = {0};
    for (uint32_t i = 0, total = 0; i < sort->producer_count; i++) {
        const struct function *function = sort->producers[i].function;
        uint32_t step = find_step(generator->rules, function, medium, false);
        if (step != NO_WAY && name_means(function->name, MEANING_LOADER) &&
            rng_takes(generator->rng, &total, 1))
            picked = (struct port){&sort->producers[i], function, step};
    }
    return picked;
}

static struct port pick_saver(struct generator *generator, const struct sort *sort,
                              enum medium medium)
{
    struct port picked = {0};
    for (uint32_t i = 0, total = 0; i < sort->user_count; i++) {
        uint32_t step = find_step(generator->rules, sort->users[i], medium, true);
        if (step != NO_WAY && name_means(sort->users[i]->name, MEANING_SAVER) &&
            rng_takes(generator->rng, &total, 1))
            picked = (struct port){NULL, sort->users[i], step};
    }
    return picked;
}

static bool attach(struct generator *generator, struct stmt *call, uint32_t step,
                   struct stmt *carrier)
{
    struct slot slot = slot_of_argument(generator->rules, call, step);
    return slot_refer(generator->prog, &slot, stmt_is_array(carrier) ? VALUE_ADDRESS : VALUE_READ,
                      carrier);
}

// Gives the statement that holds the saved form, or NULL.
static struct stmt *save(struct generator *generator, struct stmt *object, const struct sort *sort,
                         struct port saver, enum medium medium)
{
    struct prog *prog = generator->prog;
    struct stmt *carrier =
        medium == BY_PATH     ? prog_insert_file(prog, &generator->at, FILE_PATH, NULL)
        : medium == BY_BUFFER ? prog_insert_array(prog, &generator->at,
                                                  api_type(prog->api, "unsigned char"), SAVED_ROOM)
                              : NULL;
    struct stmt *call = generate_call_on(generator, saver.function, object, sort);
    if (!call || !carrier)
        return call;
    return attach(generator, call, saver.step, carrier) ? carrier : NULL;
}

bool mutate_reload(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    bool is_picked = technique_is_on(TECHNIQUE_OUTPUTS) && pick_argument(generator, &slot);
    const struct sort *sort = is_picked ? slot.usage->sort : NULL;
    if (!sort || slot_is_null(&slot) || !slot_source(&slot))
        return false;
    enum medium medium = rng_below(generator->rng, MEDIA);
    struct port loader = pick_loader(generator, sort, medium);
    struct port saver = loader.function ? pick_saver(generator, sort, medium) : loader;
    if (!saver.function)
        return false;
    generator->at = slot.user->index;
    struct stmt *carrier = save(generator, *slot.operand, sort, saver, medium);
    if (!carrier)
        return true; // Refinement drops what is of no use.
    generator->at = slot.user->index;
    struct stmt *copy = generate_product(generator, loader.loader);
    if (attach(generator, generator->prog->stmts[generator->at - 1], loader.step, carrier))
        give_argument(generator, &slot, copy);
    return true;
}
