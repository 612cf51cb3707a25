#include "afl-mutator/heat.h"

#include "afl-mutator/mutations/mutations.h"

#include <math.h>

enum {
    LONGEST_RECORD = 4096,
};

void heats_free(struct heats *heats)
{
    table_free(&heats->by_parameter);
    arena_free(&heats->arena);
}

static struct heat *heat_of(struct heats *heats, struct generator *generator,
                            const struct stmt *load)
{
    bool has_data = load->kind == STMT_LOAD && load->type->kind != TYPE_POINTER;
    uint64_t key = has_data ? pick_taker_key(generator, load) : 0;
    return key ? table_obtain(&heats->by_parameter, key, &heats->arena, sizeof(struct heat)) : NULL;
}

static double rate_of(const struct heat *heat)
{
    return (heat->moves + 4.0) / (heat->tries + 8.0);
}

void heats_apply(struct heats *heats, struct generator *generator)
{
    const struct prog *prog = generator->prog;
    double hottest = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        heats->of_loads[i] = heat_of(heats, generator, prog->stmts[i]);
        hottest = heats->of_loads[i] ? fmax(hottest, rate_of(heats->of_loads[i])) : hottest;
    }
    for (uint32_t i = 0; i < prog->count; i++)
        if (heats->of_loads[i])
            prog->stmts[i]->chill =
                (uint8_t)MIN_OF(ilogb(hottest / rate_of(heats->of_loads[i])), MOST_CHILL);
}

void heats_note(struct heats *heats, struct heat *heat, uint64_t path)
{
    uint16_t *seen = &heats->paths[path % HEAT_PATHS], mark = (uint16_t)(path >> 48);
    heat->moves += *seen != mark;
    *seen = mark;
    if (++heat->tries == LONGEST_RECORD) {
        heat->tries /= 2;
        heat->moves /= 2;
    }
}
