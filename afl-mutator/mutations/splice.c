// Mutations that borrow from other programs. Statements are copied with all that they need, and
// references to handles are repaired by pointing them at this program's own.
#include "afl-mutator/mutations/mutations.h"
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "prog/prune.h"
#include "prog/value.h"

bool give_argument(struct generator *generator, struct slot *slot, struct stmt *source)
{
    struct value value = slot_blank(slot);
    generate_refer(&value, source);
    // If it does not fit after all, the copies are unused and refinement drops them.
    return !generate_can_refer(slot->type, source) || slot_set(generator->prog, slot, &value);
}

static bool suits(const struct stmt *stmt, const struct slot *slot)
{
    if (slot->usage->sort)
        return stmt->life.sort == slot->usage->sort && !stmt->life.dead;
    return stmt->kind == STMT_LOAD && stmt->type->canon == slot->type->canon &&
           !stmt->life.family && stmt->value.kind != VALUE_ZERO;
}

// One argument comes from the other program, with its history.
bool mutate_graft(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    struct prog *other =
        pick_argument(generator, &slot) ? mutator->partner(mutator->context) : NULL;
    if (!other)
        return false;
    lifetime_until(other, generator->rules, other->count);
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < other->count; i++)
        if (rng_takes(generator->rng, &total, suits(other->stmts[i], &slot)))
            picked = other->stmts[i];
    if (!picked)
        return false;
    uint32_t at = slot.user->index;
    uint32_t end = slot.usage->sort ? other->count : picked->index + 1;
    return give_argument(generator, &slot,
                         prune_copy_history(generator->prog, &at, other, picked, end));
}

// One argument comes from the pool of those that have led to new coverage.
bool mutate_recall(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!generator->pool || !pick_argument(generator, &slot))
        return false;
    uint32_t argument = (uint32_t)(slot.operand - slot.user->operands);
    uint64_t key = slot.usage->sort ? pool_key_of_sort(slot.usage->sort)
                                    : pool_key_of_argument(slot.user->function, argument);
    uint32_t at = slot.user->index;
    struct stmt *recalled = pool_recall(generator->pool, key, generator->rng, generator->prog, &at);
    return recalled && give_argument(generator, &slot, recalled);
}

// This program's live object of the same sort as one of the other's, before statement `end`.
static struct stmt *counterpart(struct generator *generator, const struct stmt *theirs,
                                uint32_t end)
{
    struct stmt *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; theirs->life.sort && i < end; i++) {
        struct stmt *ours = generator->prog->stmts[i];
        if (ours->life.sort == theirs->life.sort && !ours->life.dead &&
            ours->type->canon == theirs->type->canon &&
            stmt_unit_size(ours) == stmt_unit_size(theirs) &&
            rng_takes(generator->rng, &total, i + 4))
            picked = ours;
    }
    return picked;
}

struct splicer {
    struct generator *generator;
    uint32_t start; // Where the copies begin.
    uint32_t first; // The other program's calls are all copied from here on.
};

// Sets the `link` of one of the other's statements: to our own object, or else to a copy.
static void bring(struct stmt **reference, void *context)
{
    struct splicer *splicer = context;
    struct stmt *theirs = *reference;
    if (theirs->link)
        return;
    theirs->link = counterpart(splicer->generator, theirs, splicer->start);
    if (theirs->link)
        return;
    stmt_visit(theirs, bring, splicer);
    prog_insert_copy(splicer->generator->prog, &splicer->generator->at, theirs);
    // Without the call that filled it in, it would be an empty slot.
    if (theirs->life.maker && theirs->life.maker->index < splicer->first)
        bring(&theirs->life.maker, splicer);
}

// Copies the other program's actions from `first` on to the generator's place, and makes them on
// this one's objects.
static void copy_actions(struct generator *generator, struct prog *other, uint32_t first)
{
    lifetime_until(generator->prog, generator->rules, generator->at);
    lifetime_until(other, generator->rules, other->count);
    struct splicer splicer = {generator, generator->at, first};
    for (uint32_t i = 0; i < other->count; i++)
        other->stmts[i]->link = NULL;
    for (uint32_t i = first; i < other->count; i++) {
        struct stmt *theirs = other->stmts[i];
        if (!stmt_traits[theirs->kind].is_action)
            continue;
        stmt_visit(theirs, bring, &splicer);
        prog_insert_copy(generator->prog, &generator->at, theirs);
    }
}

// Only the calls from `start` to `end` stay tracked, or only the others.
static void keep_tracking(struct prog *prog, uint32_t start, uint32_t end, bool within)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL && (i >= start && i < end) != within)
            prog->stmts[i]->flags = 0;
}

// The other program's last calls are made on this one's objects, either before the tracked call or,
// taking over the tracking, after it.
bool mutate_splice(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct prog *other = mutator->partner(mutator->context);
    struct stmt *target = prog_target(prog);
    if (!other || !target || !prog_target(other))
        return false;
    bool after = !mutator->ends_early && rng_percent(generator->rng, 50);
    uint32_t start = generator->at = after ? prog->count : target->index;
    uint32_t first = prog_target(other)->index;
    first -= rng_percent(generator->rng, 50) ? rng_below(generator->rng, first + 1) : 0;
    copy_actions(generator, other, first);
    keep_tracking(prog, start, generator->at, after);
    return true;
}

// A call that is given the object once that has been made.
static struct stmt *pick_user(struct generator *generator, const struct stmt *object)
{
    struct prog *prog = generator->prog;
    struct stmt *picked = prog_target(prog);
    uint32_t total = 1;
    for (uint32_t i = (object->life.maker ? object->life.maker : object)->index + 1;
         i < prog_target(prog)->index; i++)
        if (prog->stmts[i]->kind == STMT_CALL && stmt_takes(prog->stmts[i], object) &&
            rng_takes(generator->rng, &total, 1))
            picked = prog->stmts[i];
    return picked;
}

// A setter runs the same code for most of its values, so its entries have the dullest.
static void vary_setting(struct generator *generator, const struct stmt *call, uint32_t start)
{
    uint32_t count = call->operand_count + call->extra_count;
    // Of variable arguments, the first is the value.
    struct stmt *load =
        call->operands[call->extra_count ? call->operand_count : rng_below(generator->rng, count)];
    if (load->index >= start && load->kind == STMT_LOAD && load->type->kind == TYPE_INT &&
        load->value.kind == VALUE_INT && load->value.domain != DOMAIN_FIXED)
        value_set_int(&load->value,
                      rng_below(generator->rng, 1U << (1 + rng_below(generator->rng, 4))));
}

// An option shows what it does only in a later call, which may be slow, and is one of very many. So
// several are set at once.
bool mutate_configure(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct stmt *target = prog_target(prog);
    if (!mutator->setter || !target || !target->operand_count ||
        name_means(target->function->name, MEANING_SETTER))
        return false;
    lifetime_until(prog, generator->rules, target->index);
    const struct stmt *object = stmt_object(target->operands[0]);
    const struct sort *sort = object->life.sort;
    struct stmt *user = sort ? pick_user(generator, object) : NULL;
    uint32_t before = prog->count;
    for (uint32_t left = user ? 1 + rng_scaled(generator->rng, 3) : 0; left > 0; left--) {
        struct prog *other = mutator->setter(mutator->context, sort);
        if (!other)
            break;
        uint32_t start = generator->at = user->index;
        struct stmt *setter = prog_target(other);
        copy_actions(generator, other, setter->index);
        keep_tracking(prog, start, generator->at, false);
        if (rng_percent(generator->rng, 70))
            vary_setting(generator, setter->link, start);
    }
    return prog->count > before;
}
