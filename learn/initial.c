#include "learn/initial.h"

#include "learn/harvest.h"
#include "prog/invent.h"
#include "prog/lifetime.h"
#include "prog/names.h"
#include "prog/refine.h"
#include "prog/value.h"

#include <string.h>

enum {
    MOST_INITIALISERS = 12,
    MOST_NESTING = 3,
    TRIES = 12,
};

bool initial_is_struct(const struct lab *lab, const struct site *site)
{
    const struct stmt *object = site->kind == VALUE_ADDRESS && site->object != NO_OBJECT
                                    ? lab->base.stmts[site->object]
                                    : NULL;
    return object && site->path.depth == 1 && !site->is_handle && object->kind == STMT_LOAD &&
           object->type->kind == TYPE_STRUCT && site->type->target->canon == object->type->canon;
}

// Gives the site a zeroed struct that no other call has seen, and returns that.
static struct stmt *set_blank(struct lab *lab, const struct site *site)
{
    struct stmt *call = lab->mirror[site->call];
    uint32_t at = call->index;
    struct stmt *object = prog_insert_load(&lab->trial, &at, site->type->target);
    struct stmt *address =
        prog_insert_load(&lab->trial, &at, api_pointer_to(lab->trial.api, object->type, false));
    value_set_reference(&address->value, VALUE_ADDRESS, object);
    call->operands[site->path.steps[0]] = address;
    return object;
}

// Loads each pointer in the part of a struct that `path` leads to, so that a run's events speak of
// them.
static void load_pointers(struct prog *prog, struct stmt *object, const struct type *type,
                          struct rule_path path, uint32_t *at)
{
    if (type->kind == TYPE_POINTER) {
        struct value *value = &prog_insert_load(prog, at, type)->value;
        value_set_reference(value, VALUE_READ, object);
        value->place.steps = arena_copy(&prog->arena, path.steps, path.depth * sizeof *path.steps);
        value->place.step_count = path.depth;
    }
    uint32_t count = type_is_record(type) && path.depth < MOST_NESTING ? type->members->count : 0;
    for (uint32_t i = 0; i < count; i++)
        load_pointers(prog, object, type->members->items[i].type, rule_path_to(path, i), at);
}

// Whether some word of the struct, as far as the event shows it, points into the struct.
static bool points_to_itself(const struct shared_event *wrote, uint64_t address, uint32_t size)
{
    for (uint32_t offset = 0; offset + sizeof address <= wrote->size; offset += sizeof address) {
        uint64_t word = 0;
        memcpy(&word, wrote->bytes + offset, sizeof word);
        if (word - address < size)
            return true;
    }
    return false;
}

static bool sets_pointer(const struct shared_event *wrote, const struct type *record)
{
    for (uint32_t i = 0; i < record->members->count; i++) {
        const struct member *field = &record->members->items[i];
        uint64_t word = 0;
        if (field->type->kind == TYPE_POINTER && field->offset + sizeof word <= wrote->size)
            memcpy(&word, wrote->bytes + field->offset, sizeof word);
        if (word)
            return true;
    }
    return false;
}

// One that goes on from what the struct holds, as an append does, trips over rubbish.
static bool takes_rubbish(struct lab *lab, const struct site *site)
{
    char *rubbish = arena_alloc(&lab->base.arena, site->type->target->size + 1);
    memset(rubbish, 0xa5, site->type->target->size - 1);
    lab_begin(lab);
    return lab_set_text(lab, site, rubbish) && lab_run(lab, 0)->outcome == OUTCOME_DONE &&
           lab->run->allocated < 1 << 20;
}

bool initial_find_initialiser(struct lab *lab, const struct site *site)
{
    const struct function *function = lab->call->function;
    const struct type *record = site->type->target->canon;
    if (site->type->const_target)
        return false;
    lab_begin(lab);
    struct stmt *object = set_blank(lab, site);
    const struct stmt *call = lab->mirror[site->call];
    lab_run(lab, RUN_OBSERVE);
    const struct shared_event *wrote = lab_event(lab, EVENT_WROTE, call, object->index);
    const struct shared_event *given = lab_event(lab, EVENT_ARGUMENT, call, site->path.steps[0]);
    if (lab->run->outcome != OUTCOME_DONE || !wrote || !given)
        return false;
    // Any function with a result to give writes to a struct. One that sets it up also leaves a
    // pointer there, or says so in its name.
    bool is_kept = lab_event(lab, EVENT_KEPT, call, site->path.steps[0]);
    bool is_pinned = is_kept || points_to_itself(wrote, given->value, record->size);
    bool is_named = name_has(function->name, INITIAL_WORDS);
    if (!is_pinned && !is_named && !(sets_pointer(wrote, record) && site->path.steps[0] == 0))
        return false;
    if (!is_named && !is_pinned && !takes_rubbish(lab, site))
        return false;
    struct lesson lesson = {
        {.kind = RULE_INIT, .function = function, .path = site->place}, &lab->trial, false};
    bool learned = teach(lab->learner, &lesson, "it sets up a zeroed struct");
    lesson.rule = (struct rule){.kind = RULE_PINNED, .record = record};
    if (is_pinned)
        teach(lab->learner, &lesson, "%s stores its address", function->name);
    return learned;
}

// How the call fares after one initialiser, or none.
struct showing {
    struct producer initialiser;
    unsigned runs, faults;
    uint32_t edges;
    uint64_t result; // When it covered the most.
};

// Inserts a call of the initialiser, one that has worked if there is any, with its own struct. It
// is refined apart, because the call that follows must be tried whatever is believed of it.
static bool insert_initialiser(struct lab *lab, const struct producer *initialiser, bool tame,
                               struct stmt *call, uint32_t argument)
{
    struct prog setup = {.api = lab->trial.api};
    struct generator generator = {
        .prog = &setup, .rules = lab->learner->rules, .rng = &lab->learner->rng};
    struct stmt *first =
        pool_recall(&lab->learner->pool, harvest_key_of_call(initialiser->function), generator.rng,
                    &setup, &generator.at);
    generator.tame = tame;
    first = first ? first : generate_call(&generator, initialiser->function, 0, NULL);
    first->flags = STMT_TRACKED;
    bool made = refine(&generator) &&
                stmt_object(first->operands[initialiser->step])->kind == STMT_LOAD &&
                type_is_record(stmt_object(first->operands[initialiser->step])->type);
    uint32_t at = call->index;
    for (uint32_t i = 0; made && i < setup.count; i++)
        prog_insert_copy(&lab->trial, &at, setup.stmts[i]);
    if (made) {
        first->link->flags = 0;
        call->operands[argument] = first->link->operands[initialiser->step];
    }
    prog_free(&setup);
    return made;
}

// A struct that the caller fills in may have to say which version of it that is.
static void stamp_version(struct lab *lab, struct stmt *object)
{
    const struct usage *usages = rules_of_record(lab->learner->rules, object->type)->usages;
    for (uint32_t i = 0; i < object->type->members->count; i++)
        if (type_step(object->type, i)->kind == TYPE_INT && name_has(usages[i].name, "version"))
            invent_from_family(&lab->learner->rng, lab->trial.api,
                               value_item(&object->value, &lab->trial.arena, i), &usages[i]);
}

static void try_after(struct lab *lab, const struct site *site, struct showing *showing)
{
    lab_begin(lab);
    struct stmt *call = lab->mirror[site->call];
    if (!showing->initialiser.function)
        stamp_version(lab, set_blank(lab, site));
    else if (!insert_initialiser(lab, &showing->initialiser, !showing->runs, call,
                                 site->path.steps[0]))
        return;
    lab_run(lab, RUN_OBSERVE);
    if (!lab_finished(lab) && !(lab_faulted(lab) && lab->run->fault.statement == call->index))
        return;
    showing->runs++;
    showing->faults += lab_faulted(lab);
    const struct shared_event *result = lab_event(lab, EVENT_RESULT, call, NO_OBJECT);
    if (lab_finished(lab) && lab_edges(lab) >= showing->edges) {
        showing->edges = lab_edges(lab);
        showing->result = result && type_is_integer(call->type) ? result->value : 0;
    }
}

static bool does_as_well(const struct showing *showing, const struct showing *best)
{
    return showing->runs > 2 * showing->faults &&
           (showing->edges * 10 >= best->edges * 7 ||
            (showing->result == best->result && showing->edges * 3 >= best->edges));
}

// What was put down to a null field before was the missing initialiser.
static void forget_fields(struct lab *lab, const struct site *site)
{
    const struct rule_group *own = rules_about(lab->learner->rules, lab_function(lab, site), NULL);
    for (uint32_t i = lab_rule(lab, site, RULE_INIT_WITH) ? 0 : own->count; i-- > 0;) {
        const struct rule *rule = own->items[i];
        if (rule->kind == RULE_NON_NULL && rule->path.depth > 2 &&
            rule->path.steps[0] == site->path.steps[0])
            teach_forget(lab->learner, rule);
    }
}

static bool teach_need(struct lab *lab, const struct site *site, const struct showing *showing,
                       const struct showing *best, bool blank_faults)
{
    struct lesson lesson = lab_lesson(lab, site, RULE_INIT_WITH);
    lesson.rule.other = showing->initialiser.function;
    lesson_add_number(&lesson, showing->initialiser.step);
    if (!blank_faults)
        lesson.witness = NULL;
    if (does_as_well(showing, best)) {
        forget_fields(lab, site);
        return teach(lab->learner, &lesson, "on a zeroed struct it %s",
                     blank_faults ? "faults" : "gives up at once");
    }
    // An initialiser that was thought to suit has turned out to be of another family.
    const struct subject *subject = rules_of(lab->learner->rules, lesson.rule.function);
    bool is_unfit = showing->faults || (showing->runs && showing->edges * 3 < best->edges);
    for (uint32_t i = 0; is_unfit && i < subject->rule_count; i++) {
        if (rule_equal(subject->rules[i], &lesson.rule)) {
            teach_forget(lab->learner, subject->rules[i]);
            return true;
        }
    }
    return false;
}

bool initial_find_need(struct lab *lab, const struct site *site)
{
    const struct sort *sort = rules_sort(lab->learner->rules, site->type);
    struct showing showings[1 + MOST_INITIALISERS] = {0};
    uint32_t count = 1;
    for (uint32_t i = 0; sort && i < sort->initialiser_count && count <= MOST_INITIALISERS; i++)
        showings[count++].initialiser = sort->initialisers[i];
    if (count == 1 || lab_rule(lab, site, RULE_INIT))
        return false;
    const struct showing *best = &showings[0];
    for (uint32_t i = count; i-- > 0;) {
        for (int tries = 0; tries < TRIES && showings[i].runs < 3; tries++)
            try_after(lab, site, &showings[i]);
        if (showings[i].runs > 2 * showings[i].faults && showings[i].edges >= best->edges)
            best = &showings[i];
    }
    // A call that does its work on a zeroed struct needs nothing, unless it then fails outright.
    const struct showing *blank = &showings[0];
    bool gives_up =
        blank->result != best->result && (int64_t)blank->result < 0 && blank->edges < best->edges;
    if (best == blank || lab_is_late(lab) ||
        (!blank->faults && !gives_up && blank->edges * 3 > best->edges))
        return false;
    bool learned = false;
    for (uint32_t i = 1; i < count; i++)
        learned |= teach_need(lab, site, &showings[i], best, blank->faults);
    return learned;
}

// Runs the trial, and says whether its call frees what the struct holds, and allocates nothing, as
// one that grows a buffer would.
static bool frees_contents(struct lab *lab, const struct site *site)
{
    struct stmt *call = lab->mirror[site->call];
    uint32_t first = call->index;
    uint32_t end = first;
    struct stmt *object = stmt_object(call->operands[site->path.steps[0]]);
    load_pointers(&lab->trial, object, object->type, (struct rule_path){0}, &end);
    lab_run(lab, RUN_OBSERVE);
    bool frees = false;
    for (uint32_t i = first; i < end; i++)
        frees |= lab_event(lab, EVENT_FREED, call, i) != NULL;
    uint64_t allocated = lab->run->allocated;
    if (!frees || lab->run->outcome != OUTCOME_DONE)
        return false;
    lab->trial.count = call->index;
    bool allocates = lab_run(lab, 0)->allocated != allocated;
    lab->trial.count++;
    return !allocates;
}

bool initial_find_release(struct lab *lab, const struct site *site)
{
    const struct sort *sort = rules_sort(lab->learner->rules, site->type);
    if (!sort || lab_rule(lab, site, RULE_INIT) || site->type->const_target)
        return false;
    lab_begin(lab);
    bool frees = frees_contents(lab, site);
    // One that takes a zeroed struct too may not have been seen with any other.
    for (uint32_t i = 0; !frees && i < MIN_OF(sort->initialiser_count, MOST_INITIALISERS); i++) {
        lab_begin(lab);
        frees = insert_initialiser(lab, &sort->initialisers[i], true, lab->mirror[site->call],
                                   site->path.steps[0]) &&
                frees_contents(lab, site);
    }
    struct lesson lesson = {
        {.kind = RULE_RELEASE, .function = lab->call->function, .path = site->place},
        &lab->trial,
        false};
    return frees && teach(lab->learner, &lesson, "the call freed what the struct holds");
}
