// Makes the callbacks of one owner agree on one array. The owner is the object that their setters
// work on or that holds them in its fields, or else the call that takes them all.
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"
#include "prog/rules/callback.h"
#include "prog/stream.h"

enum {
    MOST_PARTS = 32,
    DEEPEST = 3, // A pointer, its struct, and a pointer in that to a table of callbacks.
};

// A callback that acts on an array.
struct part {
    struct value *value;
    struct stmt *holder; // The load that spells it out,
    struct stmt *user;   // and the call or update that hands it over.
    struct stmt *owner;
};

struct parts {
    struct part items[MOST_PARTS];
    uint32_t count;
};

static struct stmt *owner_in(struct stmt *user)
{
    if (user->kind == STMT_UPDATE)
        return stmt_object(user->place.stmt);
    struct stmt *first = user->operand_count ? stmt_object(user->operands[0]) : NULL;
    return first && first->life.sort ? first : user;
}

static void collect(struct parts *parts, struct part part, unsigned depth)
{
    struct value *value = part.value;
    struct stmt *next = value->place.stmt;
    if (value->kind == VALUE_CALLBACK) {
        if (next && value->behaviour != CALLBACK_RETURN && parts->count < MOST_PARTS)
            parts->items[parts->count++] = part;
    } else if (value->kind == VALUE_GROUP) {
        for (uint32_t i = 0; i < value->count; i++)
            collect(parts, (struct part){&value->items[i], part.holder, part.user, part.owner},
                    depth);
    } else if ((value->kind == VALUE_ADDRESS || value->kind == VALUE_READ) &&
               next->kind == STMT_LOAD && depth < DEEPEST) {
        collect(parts, (struct part){&next->value, next, part.user, part.owner}, depth + 1);
    }
}

static void collect_all(struct parts *parts, const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *user = prog->stmts[i];
        for (uint32_t j = 0; stmt_traits[user->kind].is_action && j < user->operand_count; j++) {
            struct stmt *load = user->operands[j];
            if (load->kind == STMT_LOAD)
                collect(parts, (struct part){&load->value, load, user, owner_in(user)}, 0);
        }
    }
}

// The owner's latest reader, or else its writer; NULL if it has neither.
static const struct part *carrier_of(const struct parts *parts, const struct stmt *owner)
{
    const struct part *carrier = NULL;
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++)
        if (part->owner == owner && (wire_callback_reads(part->value->behaviour) ||
                                     (part->value->behaviour == CALLBACK_WRITE && !carrier)))
            carrier = part;
    return carrier;
}

// Whether an earlier part has this callback too: it can follow only one of its owners.
static bool is_repeated(const struct parts *parts, const struct part *part)
{
    for (const struct part *other = parts->items; other < part; other++)
        if (other->value == part->value)
            return true;
    return false;
}

static bool join_carrier(struct prog *prog, const struct parts *parts, const struct part *part)
{
    const struct part *carrier = carrier_of(parts, part->owner);
    if (!wire_callback_steers(part->value->behaviour) || !carrier ||
        carrier->value->place.stmt == part->value->place.stmt || is_repeated(parts, part))
        return false;
    struct value joined = *part->value;
    joined.place.stmt = carrier->value->place.stmt;
    return slot_set(prog,
                    &(struct slot){.type = joined.type, .user = part->holder, .value = part->value},
                    &joined);
}

static bool sets_length(const struct function *function)
{
    return function->param_count == 2 && function->params[1].type->kind == TYPE_INT &&
           (name_means(function->name, MEANING_STREAM_LENGTH) ||
            name_means(function->params[1].name, MEANING_STREAM_LENGTH));
}

static bool sets_steering(const struct rules *rules, const struct function *function)
{
    const struct type *type = function->param_count == 2 ? function->params[1].type : NULL;
    return type && type_is_callback(type) &&
           wire_callback_steers(callback_asked(type, &rules_of(rules, function)->usages[1]));
}

// A number that some rule speaks of is left to that.
static bool tell_length(struct generator *generator, const struct part *reader)
{
    struct prog *prog = generator->prog;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *call = prog->stmts[i];
        if (call->kind != STMT_CALL || owner_in(call) != reader->owner ||
            !sets_length(call->function))
            continue;
        struct slot slot = slot_of_argument(generator->rules, call, 1);
        const struct value *told = slot_value(&slot);
        if (told && !slot.usage->kinds && told->place.stmt != reader->value->place.stmt)
            return slot_refer(prog, &slot, VALUE_LENGTH, reader->value->place.stmt);
    }
    return false;
}

static bool is_called_on(const struct prog *prog, const struct function *function,
                         const struct stmt *owner)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->function == function && stmt_takes(prog->stmts[i], owner))
            return true;
    return false;
}

// A new call that hands over a reader or a writer brings along the setters of the rest.
static bool add_setters(struct generator *generator, const struct part *carrier)
{
    struct stmt *call = carrier->user;
    const struct sort *sort = carrier->owner->life.sort;
    if (call->kind != STMT_CALL || !call->fresh || carrier->owner == call ||
        call->operand_count != 2)
        return false;
    struct generator plain = *generator;
    plain.tame = true;
    plain.at = call->index;
    bool has_added = false;
    for (uint32_t i = 0; i < sort->user_count; i++) {
        const struct function *setter = sort->users[i];
        bool belongs = sets_steering(generator->rules, setter) ||
                       (wire_callback_reads(carrier->value->behaviour) && sets_length(setter));
        if (belongs && !is_called_on(generator->prog, setter, carrier->owner))
            has_added |= generate_call_on(&plain, setter, call->operands[0], sort) != NULL;
    }
    call->fresh = false; // Another rule may remove one of them again.
    return has_added;
}

static bool carries(uint8_t behaviour)
{
    return wire_callback_reads(behaviour) || behaviour == CALLBACK_WRITE;
}

bool refine_streams(struct generator *generator)
{
    if (!stream_has(generator->prog, NULL, carries))
        return false;
    struct parts parts = {0};
    collect_all(&parts, generator->prog);
    bool changed = false;
    for (const struct part *part = parts.items; part < parts.items + parts.count; part++) {
        changed |= join_carrier(generator->prog, &parts, part);
        // New statements have no lifetimes yet.
        if (part == carrier_of(&parts, part->owner) &&
            (add_setters(generator, part) ||
             (wire_callback_reads(part->value->behaviour) && tell_length(generator, part))))
            return true;
    }
    return changed;
}

bool refine_drains(struct refiner *refiner, struct slot *slot)
{
    struct value *reader = slot_value(slot);
    if (!reader || reader->kind != VALUE_CALLBACK || reader->behaviour == CALLBACK_DRAIN ||
        reader->behaviour == CALLBACK_ESCAPE)
        return true;
    const char *why = "a reader does not give -1 at the end of its data";
    if (reader->behaviour != CALLBACK_READ)
        return refiner_replace(refiner, slot, RULE_NON_NULL, why);
    if (!refiner_mends(refiner, why))
        return false;
    reader->behaviour = CALLBACK_DRAIN;
    return true;
}
