// Mutations that make two calls agree on a value. Neither half adds coverage alone, so no queue
// would keep it until the other came.
#include "afl-mutator/mutations/clues.h"
#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/keys.h"
#include "prog/value.h"

static uint32_t weigh_key(const struct value *value, const struct stmt *load)
{
    if (value != &load->value || !pick_is_text(load))
        return 0;
    // A key is short, and is looked up after it was stored.
    return (value->count <= COMPARISON_BYTES ? 8 : 1) * (load->index + 1);
}

bool mutate_key(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct slot slot;
    uint8_t key[INVENTED_SIZE];
    if (!pick_value(generator, prog, weigh_key, &slot))
        return false;
    uint32_t size = keys_borrow(prog, prog->count, slot.user, generator->rng, key);
    return size && edit_bytes(generator, &slot, (struct edit){0, slot.value->count, key, size});
}

static bool can_hold(const struct stmt *load, const struct clue *clue)
{
    const struct value *value = &load->value;
    if (load->kind != STMT_LOAD || value->domain == DOMAIN_FIXED)
        return false;
    return clue->is_number ? value->kind == VALUE_INT && value->type->size >= clue->wanted_size
                           : value->kind == VALUE_STRING;
}

// An earlier call is given what the tracked one compared its state with.
bool mutate_prime(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct clues *clues = mutator->clues ? mutator->clues(mutator->context) : NULL;
    const struct clue *clue = clues ? clues_pick_unheld(clues, generator->rng) : NULL;
    struct stmt *target = prog_target(prog);
    uint32_t first = target ? target->index : 0, total = 0;
    const struct stmt *call = clue && target ? generate_related(generator, target) : NULL;
    struct value *picked = NULL;
    for (uint32_t i = first; call && i < call->index; i++)
        if (rng_takes(generator->rng, &total, can_hold(prog->stmts[i], clue)))
            picked = &prog->stmts[i]->value;
    if (picked && clue->is_number)
        value_set_int(picked, clue_number(clue->wanted, clue->wanted_size));
    else if (picked)
        value_set_string(picked, &prog->arena, clue->wanted, clue->wanted_size, false);
    return call;
}
