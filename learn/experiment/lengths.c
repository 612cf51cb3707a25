#include "learn/experiment/catalogue.h"

#include "prog/rules/hints.h"

enum {
    SMALL = 64,            // Integers past this are made small while an array is measured.
    MOST_ROOM = 128 << 10, // Bytes that a rule may ask for.
};

static bool measures(const struct rule *rule, const struct site *array)
{
    const struct rule_path *path = &rule->operands[0].path;
    if (rule->record)
        return path->depth == 1 && path->steps[0] == array->place.steps[array->place.depth - 1];
    return rule_same_path(path, &array->place);
}

// The rule that makes `number` the length of the array; else NULL. It may be that of others too.
static const struct rule *length_rule(const struct experiment *experiment,
                                      const struct site *number, const struct site *array)
{
    const struct rule *first = experiment_rule(experiment, number, RULE_EQUAL);
    first = first ? first : experiment_rule(experiment, number, RULE_SIZE);
    if (!first || number->call != array->call)
        return NULL;
    const struct rules *rules = experiment->rules;
    const struct subject *subject =
        first->function ? rules_of(rules, first->function) : rules_of_record(rules, first->record);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == first->kind && rule->force == FORCE_FULL &&
            rule_same_place(rule, first) && measures(rule, array))
            return rule;
    }
    return NULL;
}

bool lengths_are_confirmed(const struct experiment *experiment, const struct site *array)
{
    FOR_SITES (site, experiment) {
        const struct rule *rule = length_rule(experiment, site, array);
        if ((rule && !rule->is_guess) || (site->kind == VALUE_END && site->object == array->object))
            return true;
    }
    return false;
}

bool lengths_could_be_one(const struct site *number)
{
    return type_is_integer(number->type) && !site_is_named(number, MEANING_FLAGS);
}

bool lengths_is_plausible(const struct site *number, const struct site *array)
{
    // Such a path goes from an argument to its struct, and on to a field.
    bool is_remote = number->path.depth > 2 && number->path.steps[0] != array->path.steps[0];
    return number->call == array->call && lengths_could_be_one(number) && !is_remote &&
           !site_is_named(number, MEANING_PLACE);
}

// Takes the call's integers into the gauge, at their own values unless those are large.
static struct gauge gauge_for(struct experiment *experiment, const struct site *array)
{
    struct gauge gauge = {.experiment = experiment, .array = array};
    for (uint32_t i = 0; i < experiment->site_count && gauge.number_count < MOST_SETTINGS; i++) {
        const struct site *site = &experiment->sites[i];
        bool is_length = site->kind == VALUE_LENGTH || site->kind == VALUE_SIZE;
        bool is_result = site->kind == VALUE_READ && site->type->kind == TYPE_INT;
        if (site->call != array->call || !(site_is_number(site) || is_length || is_result) ||
            experiment_rule(experiment, site, RULE_CONSTANT) ||
            experiment_rule(experiment, site, RULE_DESCRIPTOR))
            continue;
        // What the array itself holds is its contents.
        struct rule_path within = site->path;
        within.depth = array->path.depth;
        if (site->path.depth > within.depth && rule_same_path(&within, &array->path))
            continue;
        gauge.numbers[gauge.number_count] = site;
        gauge.settings[gauge.number_count++] = site->bits && site->bits <= SMALL ? site->bits : 2;
        if (site_is_number(site) && !site->bits && experiment->fault.kind)
            gauge.settings[gauge.number_count - 1] = 0;
    }
    return gauge;
}

// A large integer may be the very mode in which the array is used. So if it is not used with small
// ones, each is made small only if the array is used still.
static void keep_needed_values(struct gauge *gauge)
{
    const struct experiment *experiment = gauge->experiment;
    if (experiment->fault.kind != FAULT_OVERRUN ||
        experiment->fault.object != gauge->array->object || extent_try(gauge, 0) == READ_OVERRUNS)
        return;
    struct gauge small = *gauge;
    for (uint32_t i = 0; i < gauge->number_count; i++)
        if (gauge->numbers[i]->kind != VALUE_READ)
            gauge->settings[i] = site_size(experiment, gauge->numbers[i]);
    for (uint32_t i = 0; i < gauge->number_count; i++) {
        uint64_t own = gauge->settings[i];
        gauge->settings[i] = small.settings[i];
        if (own != small.settings[i] && extent_try(gauge, 0) != READ_OVERRUNS)
            gauge->settings[i] = own;
    }
}

// A rule is about what the call needs with its options off. To need more with one is a finding.
static void switch_options_off(struct gauge *gauge)
{
    for (uint32_t i = 0; gauge->number_count > 1 && i < gauge->number_count; i++)
        if (honesty_is_option(gauge, i))
            gauge->settings[i] = 0;
}

// The integers that the size needed grows with.
struct factors {
    uint32_t which[LIMIT_FACTORS];
    uint32_t count;
};

static bool find_factors(struct gauge *gauge, struct factors *factors)
{
    uint32_t usual = extent_need(gauge);
    *factors = (struct factors){0};
    for (uint32_t i = 0; usual != NEED_UNKNOWN && i < gauge->number_count; i++) {
        uint64_t setting = gauge->settings[i];
        gauge->settings[i] = setting + 40;
        bool grows = extent_try(gauge, usual) == READ_OVERRUNS;
        // A flag may ask for more once, but a factor does so again.
        uint32_t larger = grows ? extent_need(gauge) : NEED_UNKNOWN;
        gauge->settings[i] = setting + 60;
        grows = larger != NEED_UNKNOWN && extent_try(gauge, larger) == READ_OVERRUNS;
        gauge->settings[i] = setting;
        if (grows && factors->count == LIMIT_FACTORS)
            return false;
        if (grows)
            factors->which[factors->count++] = i;
    }
    return factors->count > 0;
}

// The size needed with the factors at these values.
static uint32_t need_at(struct gauge *gauge, const struct factors *factors,
                        const uint64_t values[LIMIT_FACTORS])
{
    for (uint32_t i = 0; i < MIN_OF(factors->count, LIMIT_FACTORS); i++)
        gauge->settings[factors->which[i]] = values[i];
    return extent_need(gauge);
}

// Whether one element fewer than `need` is overrun whatever the bytes are.
static bool holds_for_any_bytes(struct gauge *gauge, uint32_t need)
{
    enum content usual = gauge->content;
    bool holds = need > 0;
    for (gauge->content = 0; holds && gauge->content < CONTENTS; gauge->content++)
        holds = extent_try(gauge, need - 1) == READ_OVERRUNS;
    gauge->content = usual;
    return holds;
}

static void set_aside(struct experiment *experiment, const struct rule *guess, const char *why)
{
    if (guess && guess->is_guess)
        teach(experiment->learner,
              &(struct lesson){.rule = {.kind = RULE_ANY,
                                        .function = guess->function,
                                        .record = guess->record,
                                        .path = guess->path}},
              "%s", why);
}

void lengths_forget_guesses(struct experiment *experiment, const struct site *array,
                            const char *why)
{
    FOR_SITES (site, experiment)
        set_aside(experiment, length_rule(experiment, site, array), why);
    set_aside(experiment, experiment_rule(experiment, array, RULE_ARRAY_LEN), why);
}

void lengths_forget(struct experiment *experiment, const struct site *array)
{
    FOR_SITES (site, experiment)
        teach_forget(experiment->learner, length_rule(experiment, site, array));
    teach_forget(experiment->learner, experiment_rule(experiment, array, RULE_ARRAY_LEN));
    lengths_forget_guesses(experiment, array, "the size that is needed is another");
}

static bool teach_length(const struct gauge *gauge, enum rule_kind kind, const struct site *number)
{
    struct experiment *experiment = gauge->experiment;
    const struct site *array = gauge->array;
    kind = kind == RULE_EQUAL && site_is_named(number, MEANING_PLACE) ? RULE_RANGE : kind;
    struct lesson lesson = experiment_lesson(experiment, number, kind);
    lesson.witness = &experiment->last_faulting;
    if (kind == RULE_RANGE)
        lesson_add_number(&lesson, 0);
    lesson_add_site(&lesson, kind == RULE_RANGE ? OPERAND_LENGTH : OPERAND_VALUE, array);
    const struct rule *known = length_rule(experiment, number, array);
    if (known && !known->is_guess)
        return false;
    // A bound that only kept this integer from reaching far has done its job.
    const struct rule *bound = experiment_rule(experiment, number, RULE_RANGE);
    if (bound && bound->operands[1].kind == OPERAND_NUMBER)
        teach_forget(experiment->learner, bound);
    for (uint32_t i = 0; kind != RULE_RANGE && i < experiment->site_count; i++)
        if (&experiment->sites[i] != number)
            set_aside(experiment, length_rule(experiment, &experiment->sites[i], array),
                      "the length is another argument");
    const struct rule *room = experiment_rule(experiment, array, RULE_ARRAY_LEN);
    if (room && room->source == SOURCE_FAULT)
        teach_forget(experiment->learner, room);
    return teach(
        experiment->learner, &lesson, "%s",
        kind == RULE_RANGE
            ? "the array is overrun from an index equal to its length on"
            : "the array is overrun when this is more than its length, and not when it is equal");
}

static bool teach_product(struct experiment *experiment, const struct gauge *gauge,
                          const struct factors *factors, uint64_t constant)
{
    struct lesson lesson = experiment_lesson(experiment, gauge->array, RULE_ARRAY_LEN);
    lesson.witness = &experiment->last_faulting;
    const struct rule *old = experiment_rule(experiment, gauge->array, RULE_ARRAY_LEN);
    // A constant that has been outgrown once depends on something else, so leave room.
    if (old && !old->is_guess && old->operand_count >= factors->count &&
        old->operands[old->operand_count - 1].kind) {
        uint64_t known = old->operands[0].kind ? 1 : (uint64_t)old->operands[0].number;
        if (constant <= known && old->operand_count - (known > 1) == factors->count)
            return false;
        constant = MAX_OF(constant, known * 2);
    }
    if (constant > 1)
        lesson_add_number(&lesson, (int64_t)constant);
    for (uint32_t i = 0; i < factors->count; i++)
        lesson_add_site(&lesson, OPERAND_VALUE, gauge->numbers[factors->which[i]]);
    if (constant > MOST_ROOM / SMALL)
        return false;
    lengths_forget(experiment, gauge->array);
    return teach(experiment->learner, &lesson, "the size that is needed grows with this product");
}

static bool teach_room(struct experiment *experiment, const struct site *array, uint32_t count,
                       const char *why)
{
    struct lesson lesson = experiment_lesson(experiment, array, RULE_ARRAY_LEN);
    lesson_add_number(&lesson, count);
    return teach(experiment->learner, &lesson, "%s", why);
}

// For a sum such as offset and length, which no rule can say: small integers, and room for them.
static bool teach_bounded(struct experiment *experiment, struct gauge *gauge,
                          const struct factors *factors)
{
    uint32_t need = need_at(gauge, factors, (uint64_t[]){SMALL - 1, SMALL - 1, SMALL - 1});
    if (need == NEED_UNKNOWN || (uint64_t)need * extent_unit(gauge) > MOST_ROOM)
        return false;
    lengths_forget(experiment, gauge->array);
    for (uint32_t i = 0; i < factors->count; i++) {
        struct lesson lesson =
            experiment_lesson(experiment, gauge->numbers[factors->which[i]], RULE_RANGE);
        lesson_add_number(&lesson, 0);
        lesson_add_number(&lesson, SMALL);
        teach(experiment->learner, &lesson, "the size of an array grows with it");
    }
    return teach_room(experiment, gauge->array, need, "enough for the integers that it grows with");
}

static bool has_other_inputs(const struct gauge *gauge)
{
    return gauge->experiment->base.stmts[gauge->array->call]->operand_count > 2;
}

// An index touches one element. A loop that should have stopped at a length touches all up to it,
// and so leaves a short array right at its end. A writer may be documented to add a terminator.
static bool runs_one_too_far(const struct gauge *gauge, const struct site *number)
{
    const struct experiment *experiment = gauge->experiment;
    return extent_try(gauge, 8) == READ_OVERRUNS &&
           experiment->run->fault.object_offset < 40 * (int64_t)extent_unit(gauge) &&
           (!experiment->run->fault.is_write || length_rule(experiment, number, gauge->array));
}

// Fits `need = slope * number + rest` to one integer.
static bool relate_one(struct gauge *gauge, const struct factors *factors)
{
    struct experiment *experiment = gauge->experiment;
    const struct site *number = gauge->numbers[factors->which[0]];
    int64_t low = need_at(gauge, factors, (uint64_t[LIMIT_FACTORS]){48});
    int64_t high = need_at(gauge, factors, (uint64_t[LIMIT_FACTORS]){96});
    if (low == NEED_UNKNOWN || high == NEED_UNKNOWN || high <= low)
        return false;
    uint32_t unit = extent_unit(gauge);
    if (low == 48 && high == 96)
        return teach_length(gauge, RULE_EQUAL, number);
    if (unit > 1 && low * unit == 48 && high * unit == 96)
        return teach_length(gauge, RULE_SIZE, number);
    int64_t slope = (high - low + 47) / 48;
    int64_t rest = low - slope * 48;
    // With a confirmed length, only a stride that some other argument sets is the caller's affair.
    if (!holds_for_any_bytes(gauge, (uint32_t)high) ||
        (lengths_are_confirmed(experiment, gauge->array) &&
         (slope < 2 || !has_other_inputs(gauge))))
        return false;
    if (slope == 1 && rest == 1)
        return teach_length(gauge, runs_one_too_far(gauge, number) ? RULE_EQUAL : RULE_RANGE,
                            number);
    // Less than an element for each, as with bits. An index needs some even when it is 0.
    if (high < 96)
        return teach_length(
            gauge, need_at(gauge, factors, (uint64_t[LIMIT_FACTORS]){0}) ? RULE_RANGE : RULE_EQUAL,
            number);
    bool learned = teach_product(experiment, gauge, factors, (uint64_t)(slope + MAX_OF(rest, 0)));
    return (rest > 0 &&
            teach_room(experiment, gauge->array, (uint32_t)rest, "needed even for 0")) ||
           learned;
}

// Several indexes into one array need room for the largest.
static bool are_indexes(struct gauge *gauge, const struct factors *factors)
{
    for (uint32_t i = 0; i < factors->count; i++) {
        uint64_t values[LIMIT_FACTORS] = {9, 9, 9};
        values[i] = 30;
        if (need_at(gauge, factors, values) != 31)
            return false;
    }
    return true;
}

static bool relate_several(struct gauge *gauge, const struct factors *factors)
{
    // The products of the values that are tried.
    uint64_t first = factors->count == 2 ? 3 * 5 : 3 * 5 * 7;
    uint64_t second = factors->count == 2 ? 11 * 8 : 11 * 8 * 4;
    uint32_t low = need_at(gauge, factors, (uint64_t[]){3, 5, 7});
    uint32_t high = need_at(gauge, factors, (uint64_t[]){11, 8, 4});
    if (low == NEED_UNKNOWN || high == NEED_UNKNOWN || !holds_for_any_bytes(gauge, high))
        return false;
    if (are_indexes(gauge, factors)) {
        bool learned = false;
        for (uint32_t i = 0; i < factors->count; i++)
            learned |= teach_length(gauge, RULE_RANGE, gauge->numbers[factors->which[i]]);
        return learned;
    }
    if (low % first == 0 && low > 0 && high == low / first * second)
        return teach_product(gauge->experiment, gauge, factors, low / first);
    return !lengths_are_confirmed(gauge->experiment, gauge->array) &&
           teach_bounded(gauge->experiment, gauge, factors);
}

enum showing {
    SHOWN_NOTHING,
    SHOWN_BOUND,  // For some contents, the array is overrun just when the integer exceeds it.
    SHOWN_DENIED, // It is overrun, for more than one content, with the integer at its size.
};

// A parser stops at the first byte that it dislikes, so only some contents show its length at all.
// This is the paper's experiment, with the integer at the array's size and above it.
static enum showing try_as_length(struct gauge gauge, uint32_t i, uint32_t count)
{
    // While the true length overstates the array, any limit on the work would pass for it.
    for (uint32_t j = 0; count > 2 && j < gauge.number_count; j++)
        if (hints_may_be_size(gauge.numbers[j]->name, gauge.numbers[j]->type))
            gauge.settings[j] = MIN_OF(gauge.settings[j], count);
    bool shown = false;
    unsigned denied = 0;
    for (gauge.content = 0; gauge.content < CONTENTS && denied < 2; gauge.content++) {
        gauge.settings[i] = count;
        enum reading at_size = extent_try(&gauge, count);
        denied += at_size == READ_OVERRUNS;
        // Far more may run into a bug first, and one more may not be enough for a whole block.
        for (uint32_t more = 1; at_size == READ_FITS && !shown && more <= SMALL; more *= SMALL) {
            gauge.settings[i] = count + more;
            shown = extent_try(&gauge, count) == READ_OVERRUNS;
        }
    }
    if (denied >= 2)
        return SHOWN_DENIED;
    return shown ? SHOWN_BOUND : SHOWN_NOTHING;
}

static bool is_length_for_some_contents(struct gauge *gauge, uint32_t i)
{
    const struct stmt *object = gauge->experiment->base.stmts[gauge->array->object];
    uint32_t own = stmt_length(object);
    enum showing usual = try_as_length(*gauge, i, 24);
    if (usual == SHOWN_BOUND ||
        (own > 2 && own < 4096 && try_as_length(*gauge, i, own) == SHOWN_BOUND))
        return true;
    // A flag can look like a length on a very short array, so those count only with a hint.
    if (usual == SHOWN_DENIED || !length_rule(gauge->experiment, gauge->numbers[i], gauge->array))
        return false;
    enum showing single = try_as_length(*gauge, i, 1);
    return single == SHOWN_BOUND ||
           (single != SHOWN_DENIED && try_as_length(*gauge, i, 0) == SHOWN_BOUND);
}

// An integer that the call checks first passes the same experiment: one value is turned down before
// the array is touched, and the next is not. So it must also look like a length.
static bool relate_by_contents(struct gauge *gauge)
{
    for (uint32_t i = 0; i < gauge->number_count; i++)
        if (lengths_is_plausible(gauge->numbers[i], gauge->array) &&
            (hints_may_be_size(gauge->numbers[i]->name, gauge->numbers[i]->type) ||
             length_rule(gauge->experiment, gauge->numbers[i], gauge->array)) &&
            is_length_for_some_contents(gauge, i) &&
            teach_length(gauge, RULE_EQUAL, gauge->numbers[i]))
            return true;
    return false;
}

bool lengths_can_measure(const struct experiment *experiment, const struct site *array)
{
    const struct stmt *object = site_loaded_object(experiment, array);
    return object && !array->is_handle && !experiment_rule(experiment, array, RULE_TERMINATED) &&
           (stmt_is_array(object) || stmt_unit_size(object) == object->type->size);
}

bool lengths_relate(struct experiment *experiment, const struct site *array)
{
    if (!lengths_can_measure(experiment, array))
        return false;
    struct gauge gauge = gauge_for(experiment, array);
    struct factors factors;
    if (!gauge.number_count)
        return false;
    keep_needed_values(&gauge);
    switch_options_off(&gauge);
    struct gauge scaled = gauge;
    if (find_factors(&scaled, &factors) &&
        (factors.count == 1 ? relate_one(&scaled, &factors) : relate_several(&scaled, &factors)))
        return true;
    return factors.count < 2 && site_is_data(experiment, array) &&
           !lengths_are_confirmed(experiment, array) && relate_by_contents(&gauge);
}

void lengths_refute_guess(struct experiment *experiment, const struct site *array)
{
    if (!lengths_can_measure(experiment, array) || lengths_are_confirmed(experiment, array))
        return;
    const struct rule *product = experiment_rule(experiment, array, RULE_ARRAY_LEN);
    struct gauge gauge = gauge_for(experiment, array);
    bool is_guessed = product && product->is_guess;
    for (uint32_t i = 0; i < gauge.number_count; i++) {
        bool is_part = length_rule(experiment, gauge.numbers[i], array);
        for (uint32_t j = 0; product && product->is_guess && j < product->operand_count; j++)
            is_part |= rule_same_path(&product->operands[j].path, &gauge.numbers[i]->place);
        gauge.settings[i] = is_part ? 0 : gauge.settings[i];
        is_guessed |= is_part;
    }
    // That the array was not touched says nothing: the call may have had no need of it yet.
    if (is_guessed && extent_try(&gauge, 0) == READ_OVERRUNS)
        lengths_forget_guesses(experiment, array,
                               "the array is accessed even when this says that it is empty");
}

void lengths_fix(struct gauge *gauge, uint64_t value)
{
    FOR_SITES (number, gauge->experiment) {
        bool follows = number->kind == VALUE_LENGTH && number->object == gauge->array->object;
        if (gauge->number_count < MOST_SETTINGS &&
            (follows || length_rule(gauge->experiment, number, gauge->array))) {
            gauge->numbers[gauge->number_count] = number;
            gauge->settings[gauge->number_count++] = value;
        }
    }
}

// As for strcpy: room for another argument's string.
static bool require_for_text(struct gauge *gauge)
{
    struct experiment *experiment = gauge->experiment;
    FOR_SITES (text, experiment) {
        if (text->call != gauge->array->call || text == gauge->array ||
            !site_is_data(experiment, text) ||
            experiment->base.stmts[text->object]->value.kind != VALUE_STRING)
            continue;
        struct gauge varied = *gauge;
        varied.text = text;
        varied.text_length = 100;
        uint32_t shorter = extent_need(&varied);
        varied.text_length = 200;
        uint32_t longer = extent_need(&varied);
        if (longer == NEED_UNKNOWN || shorter >= longer)
            continue;
        struct lesson lesson = experiment_lesson(experiment, gauge->array, RULE_ARRAY_LEN);
        lesson_add_number(&lesson, longer / 200 + 1);
        lesson_add_site(&lesson, OPERAND_LENGTH, text);
        if (teach(experiment->learner, &lesson, "the size that is needed grows with that string"))
            return true;
    }
    return false;
}

static const struct rule *constant_room(const struct experiment *experiment,
                                        const struct site *array)
{
    const struct subject *subject =
        rules_of(experiment->rules, experiment_function(experiment, array));
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_ARRAY_LEN && rule_same_path(&rule->path, &array->place) &&
            rule->operand_count == 1 && rule->operands[0].kind == OPERAND_NUMBER && !rule->other)
            return rule;
    }
    return NULL;
}

bool lengths_require(struct experiment *experiment, const struct site *array)
{
    if (terminators_find(experiment, array))
        return true;
    if (!lengths_can_measure(experiment, array) || lengths_are_confirmed(experiment, array))
        return false;
    struct gauge gauge = {.experiment = experiment, .array = array};
    bool is_data = site_is_data(experiment, array);
    uint32_t unit = extent_unit(&gauge);
    // A guessed length may be no length at all, so it must not move with the array.
    if (experiment->fault.is_write)
        lengths_fix(&gauge,
                    experiment->fault.object_size / unit -
                        (experiment->base.stmts[array->object]->value.kind == VALUE_STRING));
    if (!holds_for_any_bytes(&gauge, experiment->fault.object_size / unit + 1))
        return false;
    if (is_data && require_for_text(&gauge))
        return true;
    gauge.content = CONTENT_ZEROS;
    uint32_t need = extent_need(&gauge);
    const struct rule *old = constant_room(experiment, array);
    // A size that the header declares is all that a caller owes.
    if (need == NEED_UNKNOWN || need <= experiment->fault.object_size / unit ||
        (old && old->source != SOURCE_FAULT))
        return false;
    if (sizers_find(experiment, array, need))
        return true;
    // One that has been outgrown depends on something else, so leave room.
    uint32_t known = old ? (uint32_t)old->operands[0].number : 0;
    need = MAX_OF(need, known * (known < SMALL * SMALL ? 8 : 2));
    if ((uint64_t)need * unit > MOST_ROOM)
        return false;
    teach_forget(experiment->learner, old);
    lengths_forget_guesses(experiment, array, "the size that is needed is another");
    return teach_room(experiment, array, need,
                      arena_format(&experiment->base.arena, "%s, whatever the bytes",
                                   experiment_symptom(experiment)));
}
