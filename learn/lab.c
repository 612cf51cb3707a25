#include "learn/lab.h"

#include "base/clock.h"
#include "learn/edges.h"
#include "learn/fault.h"
#include "learn/results.h"
#include "prog/buffers.h"
#include "prog/callback.h"
#include "prog/lifetime.h"
#include "prog/names.h"
#include "prog/number.h"
#include "prog/refine.h"
#include "prog/value.h"

#include <string.h>

// What a metered lab counts for a run that ends by itself, and for one that has to be stopped.
#define RUN_SECONDS 0.001
#define STOPPED_RUN_SECONDS 0.025
// And for each millisecond that its calls are known to need: so little that a slow library still
// gets its experiments.
#define NEEDED_MS_SECONDS 0.00025

enum {
    MOST_SITES = 160,
    MOST_IN_ARGUMENT = 48,
    ELEMENTS_SEEN = 4,
    MOST_ERROR_CODE = 4096,
};

void lab_open(struct lab *lab, struct learner *learner, double seconds)
{
    *lab = (struct lab){.learner = learner, .deadline = clock_now() + seconds};
    lab->base.api = lab->trial.api = lab->last_faulting.api = learner->api;
    lab->generator = (struct generator){
        .prog = &lab->trial, .rules = learner->rules, .rng = &learner->rng, .pool = &learner->pool};
}

void lab_close(struct lab *lab)
{
    prog_free(&lab->base);
    prog_free(&lab->trial);
    prog_free(&lab->last_faulting);
}

double lab_now(const struct lab *lab)
{
    return lab->meter ? *lab->meter : clock_now();
}

bool lab_is_late(const struct lab *lab)
{
    return lab->learner->failed || lab_now(lab) > lab->deadline;
}

static void describe_site(struct site *site, const struct slot *slot)
{
    const struct value *value = slot_value(slot);
    const struct stmt *source = slot_source(slot);
    site->type = slot->type;
    site->name = slot->usage ? slot->usage->name : site->name;
    site->value = value;
    site->kind = value ? value->kind : VALUE_READ;
    site->bits = value ? value->bits : 0;
    site->is_dutiful = value && callback_is_dutiful(value, slot->usage);
    site->object =
        value && value->kind != VALUE_CALLBACK && value->place.stmt && !value->place.step_count
            ? value->place.stmt->index
            : NO_OBJECT;
    site->source = source && !value ? source->index : NO_OBJECT;
    site->is_extreme = value && value->kind == VALUE_BYTES && value->type->kind == TYPE_FLOAT &&
                       number_is_extreme(number_format_of(value->type), value->bytes, value->count);
    site->is_handle = slot->usage && slot->usage->sort && slot->usage->sort->is_opaque;
}

static void collect_sites(struct lab *lab, struct site site, const struct slot *slot, uint32_t most)
{
    describe_site(&site, slot);
    if (slot->object || lab->site_count >= most)
        return;
    ARENA_PUSH(&lab->base.arena, lab->sites, lab->site_count, site);
    const struct type *type = slot->type;
    bool is_record = type_is_record(type);
    uint32_t count = is_record ? type->members->count : 0;
    bool is_single = false;
    // The elements of a buffer are data, and no rule is sought for them.
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER) {
        const struct stmt *pointee = type->kind == TYPE_POINTER ? slot_pointee(slot) : NULL;
        is_single = pointee && !stmt_is_array(pointee);
        count = is_single || !type_is_plain_data(type->target)
                    ? MIN_OF(slot_elements(slot), ELEMENTS_SEEN)
                    : 0;
    }
    for (uint32_t i = 0; i < count && site.path.depth < RULE_DEPTH - 1; i++) {
        struct slot inner = *slot;
        struct site next = site;
        next.path = rule_path_to(site.path, i);
        next.place = rule_path_to(site.place, is_record ? i : STEP_EACH);
        next.is_element = !is_record && !is_single;
        if (slot_step(&lab->base, lab->learner->rules, lab->base.stmts[site.call], &inner, i))
            collect_sites(lab, next, &inner, most);
    }
}

static void collect_call(struct lab *lab, struct stmt *call)
{
    lifetime_until(&lab->base, lab->learner->rules, call->index);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct slot slot = slot_of_argument(lab->learner->rules, call, i);
        struct site site = {.call = call->index, .path = rule_path_of(i), .place = rule_path_of(i)};
        site.is_initialised =
            usage_has(slot.usage, RULE_INIT) || usage_has(slot.usage, RULE_NEED_INIT);
        if (!call->function->params[i].is_va_list)
            collect_sites(lab, site, &slot, MIN_OF(lab->site_count + MOST_IN_ARGUMENT, MOST_SITES));
    }
}

void lab_adopt(struct lab *lab, const struct prog *prog, uint32_t last,
               const struct shared_fault *fault)
{
    struct shared_fault adopted = fault ? *fault : (struct shared_fault){0};
    if (prog != &lab->base)
        prog_copy(&lab->base, prog);
    lab->fault = adopted;
    lab->base.count = MAX_OF(last, adopted.statement) + 1;
    lab->call = lab->base.stmts[last];
    lab->sites = NULL;
    lab->site_count = 0;
    for (uint32_t i = last + 1; i-- > 0;) {
        struct stmt *stmt = lab->base.stmts[i];
        if (stmt->kind == STMT_CALL) {
            stmt->flags = stmt == lab->call ? STMT_TRACKED : 0;
            collect_call(lab, stmt);
        }
    }
}

void lab_adopt_trial(struct lab *lab)
{
    lab_adopt(lab, &lab->trial, fault_call(&lab->run->fault, &lab->trial)->index, &lab->run->fault);
}

void lab_allow(struct lab *lab, double seconds)
{
    lab->deadline = lab_now(lab) + seconds;
}

void lab_begin(struct lab *lab)
{
    prog_copy(&lab->trial, &lab->base);
    lab->mirror =
        arena_copy(&lab->trial.arena, lab->trial.stmts, lab->trial.count * sizeof(struct stmt *));
}

static bool find_slot(struct lab *lab, const struct site *site, struct slot *slot)
{
    struct stmt *call = lab->mirror[site->call];
    lifetime_until(&lab->trial, lab->learner->rules, call->index);
    return slot_find(&lab->trial, lab->learner->rules, call, &site->path, slot);
}

bool lab_set_int(struct lab *lab, const struct site *site, uint64_t bits)
{
    struct slot slot;
    if (!find_slot(lab, site, &slot))
        return false;
    struct value value = slot_blank(&slot);
    value_set_int(&value, bits);
    return slot_set(&lab->trial, &slot, &value) && value.bits == bits;
}

bool lab_set_null(struct lab *lab, const struct site *site)
{
    struct slot slot;
    if (!find_slot(lab, site, &slot))
        return false;
    struct value null = slot_blank(&slot);
    return slot_set(&lab->trial, &slot, &null);
}

// Points a site of any pointer type at a new array of bytes, by way of a cast.
static struct stmt *point_at_bytes(struct lab *lab, const struct site *site)
{
    struct prog *trial = &lab->trial;
    struct slot slot;
    if (!find_slot(lab, site, &slot))
        return NULL;
    uint32_t at = slot.user->index;
    const struct type *byte = api_type(trial->api, "char");
    struct stmt *array = prog_insert_array(trial, &at, byte, 0);
    struct stmt *address = prog_insert_load(trial, &at, api_pointer_to(trial->api, byte, false));
    value_set_reference(&address->value, VALUE_ADDRESS, array);
    struct value value = slot_blank(&slot);
    value_set_reference(&value, VALUE_READ, address);
    return slot_set(trial, &slot, &value) ? array : NULL;
}

struct stmt *lab_set_guard(struct lab *lab, const struct site *site)
{
    return point_at_bytes(lab, site);
}

bool lab_set_text(struct lab *lab, const struct site *site, const char *text)
{
    struct stmt *array = point_at_bytes(lab, site);
    if (array)
        value_set_string(&array->value, &lab->trial.arena, text, strlen(text), false);
    return array;
}

bool lab_set_new(struct lab *lab, const struct site *site)
{
    struct slot slot;
    return find_slot(lab, site, &slot) && generate_slot(&lab->generator, &slot, RULE_NON_NULL) &&
           !slot_is_null(&slot);
}

bool lab_refine(struct lab *lab)
{
    for (uint32_t i = 0; i < lab->trial.count; i++)
        lab->trial.stmts[i]->keep = true;
    return refine(&lab->generator);
}

const struct shared_run *lab_run_other(struct lab *lab, const struct prog *prog, unsigned flags)
{
    double start = clock_now();
    const struct shared_run *run = learner_run_for(lab->learner, prog, flags, LEARNER_PROBE_MS);
    if (lab->spare_seconds > 0 && needs_at_least(lab->learner->needs, prog).ms > 0) {
        double seconds = clock_now() - start;
        lab->deadline += seconds;
        lab->spare_seconds -= seconds;
    }
    bool was_stopped = run->outcome == OUTCOME_BLOCKED || run->fault.kind == FAULT_TIMEOUT;
    if (lab->meter)
        *lab->meter += (was_stopped ? STOPPED_RUN_SECONDS : RUN_SECONDS) +
                       NEEDED_MS_SECONDS * needs_at_least(lab->learner->needs, prog).ms;
    return run;
}

const struct shared_run *lab_run(struct lab *lab, unsigned flags)
{
    static struct shared_run refused;
    refused.outcome = OUTCOME_REFUSED;
    if (lab_is_late(lab) || !prog_validate(&lab->trial, NULL))
        return lab->run = &refused;
    lab->run = lab_run_other(lab, &lab->trial, flags);
    if (lab_faulted(lab))
        prog_copy(&lab->last_faulting, &lab->trial);
    return lab->run;
}

bool lab_faulted(const struct lab *lab)
{
    return lab->run->outcome == OUTCOME_FAULT;
}

bool lab_faulted_alike(const struct lab *lab)
{
    return lab_faulted(lab) && fault_signature(&lab->run->fault, &lab->trial) ==
                                   fault_signature(&lab->fault, &lab->base);
}

bool lab_run_finished(const struct shared_run *run, const struct stmt *call)
{
    bool ended_inside = run->outcome == OUTCOME_ESCAPE || run->outcome == OUTCOME_EXIT;
    if (run->outcome == OUTCOME_DONE || run->outcome == OUTCOME_REFUSED || !call)
        return run->outcome == OUTCOME_DONE;
    return run->outcome != OUTCOME_FAULT && run->statement + ended_inside > call->index;
}

bool lab_finished(const struct lab *lab)
{
    return lab_run_finished(lab->run, prog_target(&lab->trial));
}

bool lab_overran(const struct lab *lab, const struct stmt *object)
{
    return lab_faulted(lab) && lab->run->fault.kind == FAULT_OVERRUN &&
           lab->run->fault.object == object->index;
}

uint32_t lab_edges(const struct lab *lab)
{
    const struct stmt *call = prog_target(&lab->trial);
    if (lab->run->outcome == OUTCOME_REFUSED || !call)
        return 0;
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(lab->learner, call->function, &count);
    return edges_covered(counts, count);
}

const struct shared_event *lab_event(const struct lab *lab, enum event_kind kind,
                                     const struct stmt *call, uint32_t subject)
{
    for (uint32_t i = 0; i < lab->run->event_count; i++) {
        const struct shared_event *event = &lab->run->events[i];
        if (event->kind == kind && event->call == call->index &&
            (subject == NO_OBJECT || event->subject == subject))
            return event;
    }
    return NULL;
}

const struct stmt *lab_find_error(struct lab *lab, int64_t *result)
{
    lab_begin(lab);
    lab_run(lab, RUN_OBSERVE);
    for (uint32_t i = 0; i < lab->call->index; i++) {
        const struct stmt *call = lab->base.stmts[i];
        const struct shared_event *event =
            call->kind == STMT_CALL ? lab_event(lab, EVENT_RESULT, call, NO_OBJECT) : NULL;
        if (!event || !type_is_integer(call->type))
            continue;
        *result = (int64_t)event->value;
        if ((call->type->is_signed && *result < 0 && *result > -MOST_ERROR_CODE) ||
            results_name_failure(call->type, *result) ||
            !rules_call_succeeded(lab->learner->rules, call->function, *result))
            return call;
    }
    return NULL;
}

const struct function *lab_function(const struct lab *lab, const struct site *site)
{
    return lab->base.stmts[site->call]->function;
}

struct lesson lab_lesson(const struct lab *lab, const struct site *site, enum rule_kind kind)
{
    const struct prog *witness = lab->fault.kind ? &lab->base : &lab->last_faulting;
    return (struct lesson){
        .rule = {.kind = kind, .function = lab_function(lab, site), .path = site->place},
        .witness = witness->count ? witness : NULL,
        .faults = true,
    };
}

void lesson_add_number(struct lesson *lesson, int64_t number)
{
    lesson->rule.operands[lesson->rule.operand_count++] = (struct rule_operand){.number = number};
}

void lesson_add_site(struct lesson *lesson, enum operand_kind kind, const struct site *site)
{
    lesson->rule.operands[lesson->rule.operand_count++] =
        (struct rule_operand){kind, 0, site->place};
}

const struct rule *lab_rule(const struct lab *lab, const struct site *site, enum rule_kind kind)
{
    struct rule like = {.function = lab_function(lab, site), .path = site->place};
    const struct rule *rule = teach_find(lab->learner, &like, kind);
    if (rule || like.path.depth < 2)
        return rule;
    uint32_t field = like.path.steps[--like.path.depth];
    const struct type *parent = rule_type_at(&like, &like.path);
    like = (struct rule){.record = parent->canon, .path = rule_path_of(field)};
    return type_is_record(parent) ? teach_find(lab->learner, &like, kind) : NULL;
}

const char *lab_symptom(struct lab *lab)
{
    struct buffer text = {0};
    buffer_format(&text, "%s ", lab->call->function->name);
    fault_describe(&lab->fault, &text);
    const char *symptom = arena_format(&lab->base.arena, "%s", buffer_text(&text));
    buffer_free(&text);
    return symptom;
}

bool site_is_number(const struct site *site)
{
    return site->type->kind == TYPE_INT && (site->kind == VALUE_INT || site->kind == VALUE_ZERO);
}

bool site_is_data(const struct lab *lab, const struct site *site)
{
    const struct stmt *object = site->kind == VALUE_ADDRESS && site->object != NO_OBJECT
                                    ? lab->base.stmts[site->object]
                                    : NULL;
    return object && object->kind == STMT_LOAD && type_is_plain_data(object->type);
}

__int128 site_number(const struct site *site)
{
    return site->type->is_signed ? (__int128)(int64_t)site->bits : (__int128)site->bits;
}

uint64_t site_size(const struct lab *lab, const struct site *site)
{
    if (site->kind == VALUE_LENGTH)
        return stmt_length(lab->base.stmts[site->object]);
    return site_is_number(site) ? site->bits : 0;
}

bool site_is_named(const struct site *site, const char *words)
{
    return site->name && name_has(site->name, words);
}

bool site_leads_to(const struct lab *lab, const struct site *site, uint32_t object)
{
    if (site->kind != VALUE_ADDRESS || site->object == NO_OBJECT)
        return false;
    const struct value *value = &lab->base.stmts[site->object]->value;
    return site->object == object ||
           (value->kind == VALUE_ROWS && value->place.stmt->index == object);
}
