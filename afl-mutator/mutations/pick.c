// Chooses what to mutate.
#include "afl-mutator/mutations/mutations.h"
#include "base/hash.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

struct picker {
    struct generator *generator;
    uint32_t (*weigh)(const struct value *, const struct stmt *);
    struct stmt *load;
    struct slot *slot;
    uint32_t total;
};

static void consider(struct picker *picker, struct value *value, const struct usage *usage)
{
    uint32_t weight = picker->weigh(value, picker->load) << (MOST_CHILL - picker->load->chill);
    if (rng_takes(picker->generator->rng, &picker->total, weight))
        *picker->slot = (struct slot){
            .type = value->type, .usage = usage, .user = picker->load, .value = value};
    if (value->kind != VALUE_GROUP)
        return;
    const struct subject *record = rules_of_record(picker->generator->rules, value->type);
    // To change an idle member of a union would set a second one.
    for (uint32_t i = 0; i < value->count; i++)
        if (value->type->kind != TYPE_UNION || !value_is_blank(&value->items[i]))
            consider(picker, &value->items[i], record ? &record->usages[i] : NULL);
}

// What a result is compared with is part of the test, and another value would make that a lie.
static bool is_expectation(const struct prog *prog, const struct stmt *load)
{
    const struct stmt *next = load->index + 1 < prog->count ? prog->stmts[load->index + 1] : load;
    return next->kind == STMT_ASSERT && next->operand_count == 2 && next->operands[1] == load;
}

bool pick_value(struct generator *generator, struct prog *prog,
                uint32_t (*weigh)(const struct value *value, const struct stmt *load),
                struct slot *slot)
{
    struct picker picker = {generator, weigh, NULL, slot, 0};
    for (uint32_t i = 0; i < prog->count; i++) {
        picker.load = prog->stmts[i];
        if (picker.load->kind == STMT_LOAD && !is_expectation(prog, picker.load))
            consider(&picker, &picker.load->value, NULL);
    }
    if (picker.total && !prog->touched)
        prog->touched = slot->user;
    return picker.total > 0;
}

struct stmt *pick_stmt(struct generator *generator, enum stmt_kind kind)
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < generator->prog->count; i++)
        if (rng_takes(generator->rng, &total, generator->prog->stmts[i]->kind == kind))
            picked = generator->prog->stmts[i];
    return picked;
}

struct stmt *pick_call(struct generator *generator)
{
    return rng_percent(generator->rng, 50) ? prog_target(generator->prog)
                                           : pick_stmt(generator, STMT_CALL);
}

bool pick_argument(struct generator *generator, struct slot *slot)
{
    struct stmt *call = pick_call(generator);
    if (!call || !call->operand_count)
        return false;
    uint32_t argument = rng_below(generator->rng, call->operand_count);
    *slot = slot_of_argument(generator->rules, call, argument);
    return !call->function->params[argument].is_va_list;
}

struct stmt *pick_live(struct generator *generator, uint32_t end,
                       bool (*accept)(const struct stmt *object))
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    lifetime_until(generator->prog, generator->rules, end);
    for (uint32_t i = 0; i < end; i++) {
        struct stmt *object = generator->prog->stmts[i];
        if (object->life.sort && !object->life.dead && accept(object) &&
            rng_takes(generator->rng, &total, i + 4))
            picked = object;
    }
    return picked;
}

static const struct usage *field_that_holds(const struct rules *rules, const struct stmt *holder,
                                            const struct stmt *held)
{
    uint32_t field;
    const struct stmt *object = holder->kind == STMT_UPDATE ? update_object(holder, &field) : NULL;
    if (object)
        return &rules_of_record(rules, object->type)->usages[field];
    const struct value *value = &holder->value;
    const struct subject *record = holder->type ? rules_of_record(rules, holder->type) : NULL;
    for (uint32_t i = 0; record && value->kind == VALUE_GROUP && i < value->count; i++)
        if (value->items[i].type->kind == TYPE_POINTER && value->items[i].place.stmt == held)
            return &record->usages[i];
    return NULL;
}

struct taker pick_taker(struct generator *generator, const struct stmt *load)
{
    const struct usage *field = NULL;
    const struct stmt *carrier = load;
    for (uint32_t i = load->index + 1; i < generator->prog->count; i++) {
        struct stmt *stmt = generator->prog->stmts[i];
        for (uint32_t j = 0; stmt->kind == STMT_CALL && j < stmt->operand_count; j++)
            if (stmt->operands[j] == carrier || stmt_object(stmt->operands[j]) == carrier)
                return (struct taker){
                    stmt, field ? field : &rules_of(generator->rules, stmt->function)->usages[j]};
        if (stmt->kind == STMT_REPEAT) {
            if (stmt->flags & STMT_FEEDS && stmt->operands[stmt->operand_count - 1] == carrier &&
                stmt->operands[stmt->operand_count - 2]->index < load->index)
                return pick_taker(generator, stmt->operands[stmt->operand_count - 2]);
            continue;
        }
        bool measures = value_traits[stmt->value.kind].measures;
        if (stmt->kind == STMT_ASSERT || measures || !stmt_refers_to(stmt, carrier))
            continue;
        field = field ? field : field_that_holds(generator->rules, stmt, carrier);
        carrier = stmt_traits[stmt->kind].has_place ? stmt->place.stmt : stmt;
    }
    return (struct taker){0};
}

uint64_t pick_taker_key(struct generator *generator, const struct stmt *load)
{
    struct taker taker = pick_taker(generator, load);
    if (!taker.call)
        return 0;
    const struct subject *subject = rules_of(generator->rules, taker.call->function);
    // A parameter need not have a name.
    uintptr_t position =
        ((uintptr_t)taker.usage - (uintptr_t)subject->usages) / sizeof *taker.usage;
    return position < taker.call->operand_count
               ? hash_number(position, taker.call->function->hash)
               : hash_text(taker.usage->name ? taker.usage->name : "", taker.call->function->hash);
}

bool pick_is_text(const struct stmt *load)
{
    return stmt_is_array(load) && !load->operand_count && type_is_byte(load->type->target) &&
           load->value.domain != DOMAIN_FIXED &&
           (load->value.kind == VALUE_STRING || load->value.kind == VALUE_BYTES);
}
