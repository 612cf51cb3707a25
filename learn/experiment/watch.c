#include "learn/experiment/catalogue.h"

#include "prog/generate/lifetime.h"

#include <string.h>

#define MARKER "cfz7marker"

enum {
    MARKER_DESCRIPTOR = 77,
    MOST_NEWS = 16,
};

static uint64_t route_with(struct experiment *experiment, const struct site *site, const char *text)
{
    experiment_begin(experiment);
    experiment_set_text(experiment, site, text);
    experiment_run(experiment, RUN_TRACED);
    return experiment_finished(experiment)
               ? learner_route(experiment->learner, experiment_function(experiment, site))
               : 0;
}

// Other guesses fall once the call works, but a look-up that is given a file's name never will. So
// this one falls if the library takes the string apart, and opens nothing.
static void doubt_path(struct experiment *experiment, const struct site *site)
{
    const struct rule *guess = experiment_rule(experiment, site, RULE_READ_FILE);
    guess = guess ? guess : experiment_rule(experiment, site, RULE_WRITE_FILE);
    if (!guess || !guess->is_guess ||
        !rules_is_depended_on(experiment->rules, experiment_function(experiment, site)))
        return;
    uint64_t plain = route_with(experiment, site, MARKER),
             parted = route_with(experiment, site, "./" MARKER ".0");
    struct lesson lesson = experiment_observation(experiment, site, RULE_ANY);
    if (plain && parted && plain != parted)
        teach(experiment->learner, &lesson, "the header suggests a file, and none was opened");
}

bool watch_path(struct experiment *experiment, const struct site *site)
{
    const struct type *target = site->type->target;
    if (site->is_handle || !type_is_data_pointer(site->type) ||
        !(type_is_byte(target) || target->kind == TYPE_VOID))
        return false;
    experiment_begin(experiment);
    if (!experiment_set_text(experiment, site, MARKER))
        return false;
    experiment_run(experiment, RUN_OBSERVE);
    bool opened = false;
    bool written = false;
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_PATH &&
            memmem(event->bytes, event->size, MARKER, strlen(MARKER))) {
            opened = true;
            written |= event->value != 0;
        }
    }
    if (!opened)
        doubt_path(experiment, site);
    // A file with contents serves a writer as well as a reader, so reading settles the matter.
    const struct rule *reads = experiment_rule(experiment, site, RULE_READ_FILE);
    if (!opened || (reads && !reads->is_guess))
        return opened;
    if (!written)
        teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_WRITE_FILE));
    struct lesson lesson =
        experiment_observation(experiment, site, written ? RULE_WRITE_FILE : RULE_READ_FILE);
    teach(experiment->learner, &lesson, "a file of this name was opened");
    return true;
}

bool watch_descriptor(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    if (site->type->kind != TYPE_INT || site->type->size < sizeof(int) ||
        !experiment_set_int(experiment, site, MARKER_DESCRIPTOR))
        return false;
    experiment_run(experiment, RUN_OBSERVE);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_DESCRIPTOR && event->value == MARKER_DESCRIPTOR) {
            struct lesson lesson = experiment_observation(experiment, site, RULE_DESCRIPTOR);
            teach(experiment->learner, &lesson, "it was passed to the kernel as one");
            return true;
        }
    }
    return false;
}

// Rules that events show directly.
struct news {
    struct learner *learner;
    struct rule rules[MOST_NEWS];
    const char *evidence[MOST_NEWS];
    uint32_t count;
    bool has_path, has_descriptor; // That no file statement accounts for.
};

static void note(struct news *news, const struct stmt *call, struct rule_path path,
                 enum rule_kind kind, const char *evidence)
{
    struct rule rule = {
        .kind = kind, .source = SOURCE_FAULT, .function = call->function, .path = path};
    if (kind == RULE_HELD_BY)
        rule.operands[rule.operand_count++] =
            (struct rule_operand){.kind = OPERAND_VALUE, .path = rule_path_of(0)};
    const struct rule *known = teach_find(news->learner, &rule, kind);
    if (news->count == MOST_NEWS || (known && !known->is_guess) ||
        rules_overrule(news->learner->rules, &rule))
        return;
    news->rules[news->count] = rule;
    news->evidence[news->count++] = evidence;
}

// The path by which a call is given statement `subject`, or its address; of depth 0 if it is not.
static struct rule_path path_to(struct stmt *call, const struct stmt *subject)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        if (stmt_origin(call->operands[i]) == subject)
            return rule_path_of(i);
        const struct type *type = call->function->params[i].type;
        if (stmt_object(call->operands[i]) == subject && type->kind == TYPE_POINTER &&
            type->target->kind == TYPE_POINTER)
            return rule_path_to(rule_path_of(i), STEP_EACH);
    }
    return (struct rule_path){0};
}

static bool takes_handle(const struct rules *rules, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (rules_of(rules, function)->usages[i].sort)
            return true;
    return false;
}

static void note_lending(struct news *news, const struct stmt *call, struct rule_path path,
                         const struct shared_event *event)
{
    struct rule like = {.function = call->function, .path = path};
    const struct type *type = path.depth ? rule_type_at(&like, &path) : NULL;
    if (!type || !type_is_data_pointer(type))
        return;
    const struct rule *borrowed = teach_find(news->learner, &like, RULE_BORROWED);
    if ((borrowed && !borrowed->is_guess) || teach_find(news->learner, &like, RULE_STATIC))
        return;
    // A function that frees its argument and returns it anew, as realloc may, lends nothing.
    bool releases = rules_of(news->learner->rules, call->function)->kinds & RULE_BIT(RULE_RELEASE);
    // What a function reads out of an object is static only if that object happens to be.
    if (event->origin == ORIGIN_STATIC)
        note(news, call, path,
             takes_handle(news->learner->rules, call->function) ? RULE_BORROWED : RULE_STATIC,
             "it points to static memory");
    else if (event->origin == ORIGIN_HEAP && event->other != call->index && !releases)
        note(news, call, path, RULE_BORROWED,
             "it points into a block that an earlier call allocated");
}

// A new object that points to a constant one of its own sort can only be a view of that.
static bool is_view_of(const struct rules *rules, const struct stmt *call,
                       const struct shared_event *kept)
{
    const struct subject *subject = rules_of(rules, call->function);
    return kept->subject < call->operand_count && kept->origin == ORIGIN_HEAP &&
           kept->other == call->index && call->function->params[kept->subject].type->const_target &&
           subject->result.sort && subject->result.sort == subject->usages[kept->subject].sort;
}

// Whether the call stored a handle in its first argument, of the same sort, and no rule says more.
static bool is_held(const struct rules *rules, const struct stmt *call,
                    const struct shared_event *kept)
{
    const struct usage *usages = rules_of(rules, call->function)->usages;
    const uint64_t known = rule_kinds_with(TRAIT_STORES) | RULE_BIT(RULE_PART_OF);
    return kept->subject > 0 && kept->subject < call->operand_count && usages[0].sort &&
           usages[0].sort->is_opaque && usages[0].sort == usages[kept->subject].sort &&
           !call->function->params[0].type->const_target && !(usages[kept->subject].kinds & known);
}

static bool has_file(const struct prog *prog, enum file_form form, bool for_writing)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_FILE && stmt->variant == form &&
            (!for_writing || stmt->flags & STMT_WRITE))
            return true;
    }
    return false;
}

static void gather(struct news *news, struct prog *prog, const struct shared_run *run)
{
    bool opens = false;
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        struct stmt *call = event->call < prog->count ? prog->stmts[event->call] : NULL;
        const struct stmt *subject =
            event->subject < prog->count ? prog->stmts[event->subject] : NULL;
        if (!call || call->kind != STMT_CALL)
            continue;
        opens |= event->kind == EVENT_PATH;
        if (event->kind == EVENT_PATH)
            news->has_path |= !has_file(prog, FILE_PATH, false) ||
                              (!event->value && has_file(prog, FILE_PATH, true));
        else if (event->kind == EVENT_DESCRIPTOR)
            news->has_descriptor |= !opens && !has_file(prog, FILE_DESCRIPTOR, false) &&
                                    !has_file(prog, FILE_STREAM, false);
        else if (event->kind == EVENT_KEPT && is_view_of(news->learner->rules, call, event))
            note(news, call, rule_path_of(event->subject), RULE_KEPT,
                 "the result points to it, and it is const");
        else if (event->kind == EVENT_KEPT && is_held(news->learner->rules, call, event))
            note(news, call, rule_path_of(event->subject), RULE_HELD_BY,
                 "the call stored a pointer to it");
        else if (event->kind == EVENT_RESULT)
            note_lending(news, call, rule_path_of(STEP_RESULT), event);
        else if (event->kind == EVENT_WROTE && subject && path_to(call, subject).depth == 2)
            note_lending(news, call, path_to(call, subject), event);
        else if (event->kind == EVENT_FREED && subject && subject->kind != STMT_FILE &&
                 path_to(call, subject).depth)
            note(news, call, path_to(call, subject), RULE_RELEASE, "the call freed it");
    }
}

bool watch_is_news(struct learner *learner, struct prog *prog, const struct shared_run *run)
{
    struct news news = {.learner = learner};
    gather(&news, prog, run);
    return news.count || news.has_path || news.has_descriptor;
}

bool watch_base(struct experiment *experiment)
{
    struct learner *learner = experiment->learner;
    uint64_t version = learner->version;
    struct news news = {.learner = learner};
    experiment_begin(experiment);
    gather(&news, &experiment->trial, experiment_run(experiment, RUN_OBSERVE));
    for (uint32_t i = 0; i < news.count; i++) {
        if (news.rules[i].kind == RULE_BORROWED || news.rules[i].kind == RULE_STATIC)
            teach_forget(learner, teach_find(learner, &news.rules[i], RULE_OWNED));
        teach(learner, &(struct lesson){news.rules[i], &experiment->base, false}, "%s",
              news.evidence[i]);
    }
    FOR_SITES (site, experiment) {
        if (news.has_path && site->kind != VALUE_ZERO)
            watch_path(experiment, site);
        if (news.has_descriptor && site_is_number(site))
            watch_descriptor(experiment, site);
    }
    return learner->version != version;
}
