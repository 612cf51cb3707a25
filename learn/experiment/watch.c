#include "learn/experiment/catalogue.h"

#include "prog/generate/lifetime.h"

enum {
    MOST_NEWS = 16,
};

// Rules that events show directly.
struct news {
    struct learner *learner;
    struct rule rules[MOST_NEWS];
    const char *evidence[MOST_NEWS];
    uint32_t calls[MOST_NEWS]; // The statements that show them.
    uint32_t count;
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
    news->calls[news->count] = call->index;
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

bool watch_is_recycled(const struct learner *learner, const struct function *function,
                       struct rule_path path)
{
    return name_means(function->name, MEANING_INITIALISER) &&
           teach_find(learner, &(struct rule){.function = function, .path = path}, RULE_OWNED);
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
    else if (event->origin == ORIGIN_HEAP && event->other != call->index && !releases &&
             !watch_is_recycled(news->learner, call->function, path))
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

static void gather(struct news *news, struct prog *prog, const struct shared_run *run)
{
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        struct stmt *call = event->call < prog->count ? prog->stmts[event->call] : NULL;
        const struct stmt *subject =
            event->subject < prog->count ? prog->stmts[event->subject] : NULL;
        if (!call || call->kind != STMT_CALL)
            continue;
        if (event->kind == EVENT_KEPT && is_view_of(news->learner->rules, call, event))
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

unsigned watch_flags(const struct rules *rules, const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *call = prog->stmts[i];
        for (uint16_t j = 0; call->kind == STMT_CALL && j < call->operand_count; j++) {
            struct shared_event kept = {.origin = ORIGIN_HEAP, .subject = j, .other = (uint16_t)i};
            if (is_view_of(rules, call, &kept) || is_held(rules, call, &kept))
                return RUN_OBSERVE | RUN_HOLDERS;
        }
    }
    return RUN_OBSERVE;
}

bool watch_is_news(struct learner *learner, struct prog *prog, const struct shared_run *run)
{
    struct news news = {.learner = learner};
    gather(&news, prog, run);
    return news.count || files_find_news(prog, run);
}

bool watch_base(struct experiment *experiment)
{
    struct learner *learner = experiment->learner;
    uint64_t version = learner->version;
    struct news news = {.learner = learner};
    experiment_begin(experiment);
    gather(&news, &experiment->trial,
           experiment_run(experiment, watch_flags(learner->rules, &experiment->trial)));
    unsigned file_news = files_find_news(&experiment->trial, experiment->run);
    for (uint32_t i = 0; i < news.count; i++) {
        const struct rule *rule = &news.rules[i];
        if (rule->kind == RULE_BORROWED &&
            (watch_is_recycled(learner, rule->function, rule->path) ||
             ownership_find_recycling(experiment, news.calls[i])))
            continue;
        if (rule->kind == RULE_BORROWED || rule->kind == RULE_STATIC)
            teach_forget(learner, teach_find(learner, rule, RULE_OWNED));
        teach(learner, &(struct lesson){*rule, &experiment->base, false}, "%s", news.evidence[i]);
    }
    FOR_SITES (site, experiment) {
        if (file_news & NEWS_OF_PATH && site->kind != VALUE_ZERO)
            files_watch_path(experiment, site);
        if (file_news & NEWS_OF_DESCRIPTOR && (site_is_number(site) || site->source != NO_OBJECT))
            files_watch_descriptor(experiment, site);
    }
    return learner->version != version;
}
