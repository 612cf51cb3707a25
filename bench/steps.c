// Times the steps that a campaign repeats, for bench/scale.sh. It runs no program, and prints
// microseconds of processor time as JSON. It leaves a learned.rules in the campaign.
//
//   steps DIR
#include "afl-mutator/mutations/mutate.h"
#include "learn/teach.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    PROGRAMS = 4000,
    MUTATIONS = 5, // Of each program.
};

static double microseconds_since(clock_t start)
{
    return (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC;
}

static struct prog *no_partner(void *context)
{
    (void)context;
    return NULL;
}

static double time_mutation(struct learner *learner)
{
    struct prog prog = {.api = learner->api};
    struct mutator mutator = {
        .generator = {.prog = &prog, .rules = learner->rules, .rng = &learner->rng},
        .partner = no_partner};
    unsigned count = 0;
    clock_t start = clock();
    for (int i = 0; i < PROGRAMS; i++) {
        bool is_valid = mutate_generate(&mutator, NULL) && mutate_finish(&mutator);
        count++;
        for (int j = 0; is_valid && j < MUTATIONS; j++, count++)
            is_valid = mutate(&mutator) && mutate_finish(&mutator);
    }
    prog_free(&prog);
    return microseconds_since(start) / count;
}

// Teaches that no pointer argument may be null.
static double time_lesson(struct learner *learner)
{
    unsigned count = 0;
    clock_t start = clock();
    for (uint32_t i = 0; i < learner->api->function_count; i++) {
        const struct function *function = learner->api->functions[i];
        for (uint32_t j = 0; j < function->param_count; j++) {
            struct rule rule = {RULE_NON_NULL, .function = function, .path = rule_path_of(j)};
            count += teach(learner, &(struct lesson){.rule = rule}, "it read address 0");
        }
    }
    return microseconds_since(start) / MAX_OF(count, 1);
}

static double time_save(struct learner *learner)
{
    clock_t start = clock();
    teach_save(learner);
    return microseconds_since(start);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: steps DIR"};
    struct learner *learner = memory_alloc(sizeof *learner);
    learner->dir = argv[argc - 1];
    if (argc == 2)
        learner->api = api_load(arena_format(&learner->arena, "%s/api.json", learner->dir), &error);
    if (learner->api)
        learner->rules = rules_load(learner->api, learner->dir, &error);
    if (learner->rules) {
        printf("{\"mutation\": %f, ", time_mutation(learner));
        printf("\"lesson\": %f, ", time_lesson(learner));
        printf("\"save\": %f}\n", time_save(learner));
        error = learner->failure;
    }
    fputs(error.text, stderr);
    api_free(learner->api);
    learner_close(learner);
    return *error.text ? 2 : 0;
}
