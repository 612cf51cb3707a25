// A changed value is not mended, so whichever rule it breaks is the one that was in the way.
#include "campaign/why/remedy.h"

#include "base/clock.h"
#include "campaign/why/compared.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/value.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_COMPARISONS = 24,
    NEW_VALUES = 6, // For each argument.
    SETUP_ROUNDS = 4,
};

struct seeker {
    struct inquiry *inquiry;
    const struct function *function;
    struct study *study;
    struct attempt *cured;
    double deadline;
    bool is_found;
    struct stmt *call; // Of the program in hand.
};

// Takes the best program in hand again. False when the search is over.
static bool begin(struct seeker *seeker)
{
    if (seeker->is_found || clock_now() >= seeker->deadline || !inquiry_has_time(seeker->inquiry))
        return false;
    return (seeker->call = inquiry_load(seeker->inquiry, &seeker->study->best));
}

static void try_out(struct seeker *seeker, struct remedy remedy)
{
    struct attempt attempt = inquiry_attempt(seeker->inquiry, seeker->call);
    seeker->is_found =
        attempt.report.end == CALL_WORKED && (!seeker->study->is_reached || attempt.new_edges);
    if (seeker->is_found) {
        remedy.otherwise = seeker->study->best.deed;
        seeker->study->remedy = remedy;
        inquiry_keep(seeker->inquiry, attempt, seeker->cured);
    }
}

static void judge(struct seeker *seeker, struct remedy remedy)
{
    struct inquiry *inquiry = seeker->inquiry;
    struct breach breach;
    if (!prog_validate(&inquiry->prog, NULL))
        return;
    if (!refine_check(&inquiry->prog, inquiry->rules, &breach)) {
        if (!inquiry_may_doubt(breach.rule) ||
            (breach.rule->function && breach.stmt != seeker->call))
            return;
        remedy.broken = breach.rule;
    }
    if (remedy.broken || remedy.setup || remedy.value)
        try_out(seeker, remedy);
}

static void try_number(struct seeker *seeker, uint32_t argument, int64_t number)
{
    if (!begin(seeker))
        return;
    struct inquiry *inquiry = seeker->inquiry;
    struct slot slot = slot_of_argument(inquiry->rules, seeker->call, argument);
    struct value value = slot_blank(&slot);
    value_set_int(&value, (uint64_t)number);
    const char *text = arena_format(inquiry->arena, "%" PRId64, (int64_t)value.bits);
    if (slot_set(&inquiry->prog, &slot, &value))
        judge(seeker, (struct remedy){.value = text, .argument = argument});
}

static void try_text(struct seeker *seeker, uint32_t argument, const uint8_t *bytes, size_t size)
{
    if (!size || memchr(bytes, 0, size) || !begin(seeker))
        return;
    struct prog *prog = &seeker->inquiry->prog;
    struct slot slot = slot_of_argument(seeker->inquiry->rules, seeker->call, argument);
    uint32_t at = seeker->call->index;
    struct stmt *array = prog_insert_array(prog, &at, slot.type->target, 0);
    value_set_string(&array->value, &prog->arena, bytes, size, false);
    struct buffer text = {0};
    buffer_quote(&text, bytes, size);
    const char *quoted = buffer_finish(&text, seeker->inquiry->arena);
    if (slot_refer(prog, &slot, VALUE_ADDRESS, array))
        judge(seeker, (struct remedy){.value = quoted, .argument = argument});
}

static void try_compared(struct seeker *seeker, uint32_t argument, const struct comparison *item)
{
    const struct type *type = seeker->function->params[argument].type;
    bool is_text = type->kind == TYPE_POINTER && type->const_target && type_is_char(type->target);
    bool is_open = item->kind == COMPARED_NUMBERS || item->kind == COMPARED_BYTES;
    for (unsigned side = 0; side < 1U + is_open; side++) {
        if (item->kind != COMPARED_BYTES && type_is_integer(type))
            try_number(seeker, argument, compared_number(item, side));
        else if (item->kind == COMPARED_BYTES && is_text)
            try_text(seeker, argument, item->bytes[side], item->sizes[side]);
    }
}

// Generation leaves it to refinement to keep rules about values, so these often break one.
static void try_new_value(struct seeker *seeker, uint32_t argument, bool is_tame)
{
    if (seeker->function->params[argument].is_va_list || !begin(seeker))
        return;
    struct generator generator = inquiry_generator(seeker->inquiry);
    struct slot slot = slot_of_argument(generator.rules, seeker->call, argument);
    struct usage usage = *slot.usage;
    usage.kinds &= ~RULE_BIT(RULE_NULL);
    slot.usage = &usage;
    generator.tame = is_tame;
    if (generate_slot(&generator, &slot, RULE_NON_NULL))
        judge(seeker, (struct remedy){.argument = argument});
}

// A string or an integer may be a path or a descriptor, or one of another kind than is thought.
static void try_file(struct seeker *seeker, uint32_t argument, enum rule_kind kind)
{
    struct inquiry *inquiry = seeker->inquiry;
    const struct function *function = seeker->function;
    struct rule rule = {
        .kind = kind, .source = SOURCE_USER, .function = function, .path = rule_path_of(argument)};
    if (rule_fit(&rule) || usage_has(&rules_of(inquiry->rules, function)->usages[argument], kind) ||
        !begin(seeker))
        return;
    struct rules *changed = inquiry_copy_rules(inquiry);
    rules_add(changed, &rule);
    inquiry_index_rules(changed);
    struct generator generator = inquiry_generator(inquiry);
    generator.rules = changed;
    if (refine(&generator) && prog_target(generator.prog) == seeker->call)
        try_out(seeker, (struct remedy){
                            .value = arena_format(inquiry->arena, "$%s", rule_traits[kind].word),
                            .argument = argument});
    rules_free(changed);
}

// `argument` is the handle that the two share, or STEP_RESULT for none.
static void try_setup(struct seeker *seeker, const struct function *setup, uint32_t argument,
                      bool is_tame)
{
    struct generator generator = inquiry_generator(seeker->inquiry);
    const struct subject *subject = rules_of(generator.rules, setup);
    if (setup == seeker->function || !subject->weight || subject->kinds & RULE_BIT(RULE_RELEASE) ||
        !begin(seeker))
        return;
    generator.at = seeker->call->index;
    generator.tame = is_tame;
    generator.keeps_objects = true;
    struct stmt *call =
        argument == STEP_RESULT
            ? generate_call(&generator, setup, 0, NULL)
            : generate_call_on(&generator, setup, seeker->call->operands[argument],
                               rules_of(generator.rules, seeker->function)->usages[argument].sort);
    if (call && refine(&generator) && prog_target(generator.prog) == seeker->call)
        judge(seeker, (struct remedy){.setup = setup, .argument = argument});
}

static void try_setups(struct seeker *seeker, bool is_tame)
{
    const struct rules *rules = seeker->inquiry->rules;
    for (uint32_t i = 0; i < seeker->function->param_count; i++) {
        const struct sort *sort = rules_of(rules, seeker->function)->usages[i].sort;
        for (uint32_t j = 0; sort && j < sort->user_count; j++)
            try_setup(seeker, sort->users[j], i, is_tame);
    }
    // Those that take no object can only set global state.
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct subject *subject = &rules->functions[i];
        if (!subject->result.sort &&
            !(rules->api->functions[i]->param_count && subject->usages->sort))
            try_setup(seeker, rules->api->functions[i], STEP_RESULT, is_tame);
    }
}

static void try_changes(struct seeker *seeker, struct compared compared)
{
    const struct function *function = seeker->function;
    const struct study *study = seeker->study;
    for (uint32_t i = 0; i < MIN_OF(compared.count, MOST_COMPARISONS); i++)
        for (uint32_t argument = 0; argument < function->param_count; argument++)
            try_compared(seeker, argument, &compared.items[i]);
    for (uint32_t argument = 0; argument < function->param_count && !study->is_reached; argument++)
        for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++)
            if (rule_traits[kind].flags & TRAIT_FILE && rule_traits[kind].syntax == TAKES_NOTHING)
                try_file(seeker, argument, kind);
    for (uint32_t round = 0; round < NEW_VALUES; round++) {
        for (uint32_t argument = 0; argument < function->param_count; argument++) {
            if (round < 2 && !study->is_reached && type_is_integer(function->params[argument].type))
                try_number(seeker, argument, round);
            try_new_value(seeker, argument, round == 0);
        }
    }
    for (uint32_t round = 0; round < SETUP_ROUNDS && !study->is_reached; round++)
        try_setups(seeker, round == 0);
}

static uint32_t find_shared_argument(const struct rules *rules, struct stmt *call,
                                     const struct stmt *earlier)
{
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (rules_of(rules, call->function)->usages[i].sort &&
            stmt_takes(earlier, stmt_object(call->operands[i])))
            return i;
    return STEP_RESULT;
}

// For a trial that works: finds the last call before it without which it does not.
static void find_needed_setup(struct seeker *seeker)
{
    struct inquiry *inquiry = seeker->inquiry;
    struct prog *prog = &inquiry->prog;
    for (uint32_t i = begin(seeker) ? seeker->call->index : 0; i-- > 0 && begin(seeker);) {
        struct stmt *earlier = prog->stmts[i];
        if (earlier->kind != STMT_CALL || rules_is_depended_on(inquiry->rules, earlier->function))
            continue;
        struct remedy remedy = {.setup = earlier->function,
                                .argument =
                                    find_shared_argument(inquiry->rules, seeker->call, earlier)};
        prog_remove(prog, earlier);
        if (prog_target(prog) != seeker->call || !refine_check(prog, inquiry->rules, NULL))
            continue;
        struct attempt without = inquiry_attempt(inquiry, seeker->call);
        remedy.otherwise = without.deed;
        seeker->is_found =
            without.report.end >= CALL_NO_RETURN && without.report.end != CALL_WORKED;
        if (seeker->is_found)
            seeker->study->remedy = remedy;
    }
}

void remedy_seek(struct inquiry *inquiry, const struct function *function, double seconds,
                 struct attempt *cured)
{
    struct study *study = inquiry_study(inquiry, function);
    if (study->best.report.end < CALL_NO_RETURN || study->best.has_timed_out)
        return;
    struct seeker seeker = {inquiry, function, study, cured, .deadline = clock_now() + seconds};
    if (study->best.report.end == CALL_WORKED && !study->is_reached)
        find_needed_setup(&seeker);
    else
        try_changes(&seeker, compared_in(inquiry, &study->best));
}
