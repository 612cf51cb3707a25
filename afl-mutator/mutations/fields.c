// Sets fields of the caller's own structs between two calls.
#include "afl-mutator/mutations/mutations.h"
#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"

#include <strings.h>

static bool is_own_struct(const struct stmt *object)
{
    return object->kind == STMT_LOAD && object->type->kind == TYPE_STRUCT && object->life.sort &&
           object->life.last_use && !object->life.sort->is_opaque;
}

static bool set_field(struct generator *generator, struct stmt *object, uint32_t field,
                      struct stmt *call, struct stmt *source)
{
    struct slot slot = slot_of_object(object);
    if (!slot_step(generator->prog, generator->rules, call, &slot, field))
        return false;
    if (!source)
        return generate_slot(generator, &slot, RULE_NON_NULL);
    return slot_refer(generator->prog, &slot, VALUE_READ, source);
}

static bool is_buffer(const struct rules *rules, const struct stmt *object, uint32_t field)
{
    return rules_of_record(rules, object->type)->usages[field].is_measured &&
           type_step(object->type, field)->kind == TYPE_POINTER;
}

void renew_buffers(struct generator *generator, struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        for (uint32_t field = 0;
             object->type->kind == TYPE_STRUCT && field < object->type->members->count; field++) {
            if (!is_buffer(generator->rules, object, field))
                continue;
            lifetime_until(generator->prog, generator->rules, call->index);
            if (is_own_struct(object))
                set_field(generator, object, field, call, NULL);
        }
    }
}

// As when a stream is given more input. Of such a struct, only buffers with a length are known to
// be the caller's to set; refinement sets the length too.
bool mutate_set_field(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct stmt *call = pick_call(generator);
    struct stmt *object = call ? pick_live(generator, call->index, is_own_struct) : NULL;
    if (!object)
        return false;
    uint32_t field = 0;
    uint32_t total = 0;
    for (uint32_t i = 0; i < object->type->members->count; i++)
        if (rng_takes(generator->rng, &total, is_buffer(generator->rules, object, i)))
            field = i;
    return total && set_field(generator, object, field, call, NULL);
}

// An integer that some call is given under a name that ends like this field's.
static struct stmt *find_namesake(const struct prog *prog, const struct member *field)
{
    const char *word = name_last_word(field->name);
    for (uint32_t i = prog->count; i-- > 0;) {
        const struct stmt *call = prog->stmts[i];
        for (uint32_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++)
            if (call->operands[j]->kind == STMT_LOAD && call->operands[j]->type->kind == TYPE_INT &&
                strcasecmp(word, name_last_word(call->function->params[j].name)) == 0)
                return call->operands[j];
    }
    return NULL;
}

// Any number in a struct of settings is the caller's, and in another struct one that is named so.
static bool is_setting(const struct type *record, const struct member *field)
{
    return type_is_integer(field->type) &&
           (name_means(record->name, MEANING_SETTINGS) || name_means(field->name, MEANING_CHOICE));
}

static bool has_settings(const struct type *record)
{
    for (uint32_t i = 0; i < record->members->count; i++)
        if (is_setting(record, &record->members->items[i]))
            return true;
    return false;
}

// One that an earlier call has filled in, for this call to read.
static struct stmt *pick_settings(struct generator *generator, struct stmt **call)
{
    struct prog *prog = generator->prog;
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        for (uint32_t j = 0; stmt->kind == STMT_CALL && j < stmt->operand_count; j++) {
            struct stmt *object = stmt_object(stmt->operands[j]);
            if (is_own_struct(object) && has_settings(object->type) &&
                rng_takes(generator->rng, &total, 1)) {
                picked = object;
                *call = stmt;
            }
        }
        lifetime_step(prog, generator->rules, stmt);
    }
    return picked;
}

// A caller asks for the defaults, and then changes a few. Some must agree with what it passes
// elsewhere, as a width must with that of a picture.
bool mutate_setting(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct stmt *call = NULL, *object = pick_settings(generator, &call);
    if (!object)
        return false;
    lifetime_until(generator->prog, generator->rules, call->index);
    const struct members *fields = object->type->members;
    bool agrees = rng_percent(generator->rng, 30), is_set = false;
    uint32_t picked = 0, total = 0;
    for (uint32_t i = 0; i < fields->count; i++) {
        if (!is_setting(object->type, &fields->items[i]))
            continue;
        struct stmt *namesake = agrees ? find_namesake(generator->prog, &fields->items[i]) : NULL;
        is_set |= namesake && set_field(generator, object, i, call, namesake);
        if (rng_takes(generator->rng, &total, 1))
            picked = i;
    }
    return is_set || (total && set_field(generator, object, picked, call, NULL));
}
