#include "learn/teach.h"

#include "base/file.h"
#include "base/hash.h"
#include "learn/exchange.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// Set to 1, these switch off one kind of learning each.
#define NO_RULES_VARIABLE "CALLFUZZ_NO_RULES"
#define NO_RELATIONS_VARIABLE "CALLFUZZ_NO_RELATIONS"

#define FAULTING "witnesses/fault-"
#define OBSERVED "witnesses/seen-"

static bool is_switched_off(const struct rule *rule)
{
    const char *setting =
        getenv(rule->kind == RULE_CONTEXT ? NO_RELATIONS_VARIABLE : NO_RULES_VARIABLE);
    return setting && strcmp(setting, "1") == 0 && rule->kind != RULE_AVOID;
}

static void drop_steps(struct rule_path *path, uint32_t count)
{
    path->depth -= count;
    memmove(path->steps, path->steps + count, path->depth * sizeof *path->steps);
}

// A length and its buffer in one struct belong together whichever function is given that struct.
static struct rule generalised(struct rule rule)
{
    struct rule_path parent = rule.path;
    if (!rule.function || parent.depth < 2 || !rule_has(&rule, TRAIT_SIZES))
        return rule;
    parent.depth--;
    const struct type *record = rule_type_at(&rule, &parent);
    uint32_t siblings = 0;
    for (uint32_t i = 0; i < rule.operand_count; i++) {
        struct rule_path other = rule.operands[i].path;
        if (rule.operands[i].kind == OPERAND_NUMBER)
            continue;
        other.depth--;
        if (!rule_same_path(&other, &parent))
            return rule;
        siblings++;
    }
    if (!siblings || !type_is_record(record))
        return rule;
    drop_steps(&rule.path, parent.depth);
    for (uint32_t i = 0; i < rule.operand_count; i++)
        if (rule.operands[i].kind != OPERAND_NUMBER)
            drop_steps(&rule.operands[i].path, parent.depth);
    rule.function = NULL;
    rule.record = record->canon;
    return rule;
}

static const char *save_witness(struct learner *learner, const struct lesson *lesson,
                                struct arena *arena)
{
    struct buffer *bytes = &learner->encoded;
    if (!lesson->witness || !binary_encode(lesson->witness, bytes, NULL))
        return NULL;
    const char *name = arena_format(arena, "%s%016" PRIx64, lesson->faults ? FAULTING : OBSERVED,
                                    hash_bytes(bytes->data, bytes->size, 0));
    learner->failed |=
        !file_make_folder(arena_format(arena, "%s/witnesses", learner->dir), &learner->failure) ||
        !file_write(arena_format(arena, "%s/%s", learner->dir, name), bytes->data, bytes->size,
                    &learner->failure);
    return name;
}

static void note_change(struct learner *learner)
{
    rules_index(learner->rules);
    learner->version++;
}

static bool can_be_called(struct learner *learner, const struct function *function)
{
    struct prog prog = {.api = learner->api};
    struct generator generator = {.prog = &prog, .rules = learner->rules, .rng = &learner->rng};
    bool made = false;
    for (int tries = 0; !made && tries < 16; tries++) {
        generator.tame = tries % 2;
        generate_program(&generator, function);
        made = refine(&generator);
    }
    prog_free(&prog);
    return made;
}

// A rule that leaves no way to call its function is at odds with another, and would silently cost
// the function. But a handle that is required and cannot be had does just that, and rightly.
static bool is_workable(struct learner *learner, const struct rule *rule)
{
    if (!rule->function || rule->kind == RULE_NON_NULL || rule->kind == RULE_ALIAS ||
        !can_be_called(learner, rule->function))
        return true;
    const struct rule *added = rules_add(learner->rules, rule);
    rules_index(learner->rules);
    bool workable = can_be_called(learner, rule->function);
    rules_remove(learner->rules, added);
    if (!workable)
        rules_index(learner->rules);
    return workable;
}

static bool is_refuted_by_test(struct learner *learner, const struct rule *rule)
{
    if (!vouch_tests(learner, rule->function).count)
        return false;
    const struct rule *added = rules_add(learner->rules, rule);
    rules_index(learner->rules);
    bool is_refuted = trial_refutes(learner, added);
    rules_remove(learner->rules, added);
    rules_index(learner->rules);
    return is_refuted;
}

// To give an object as its base does nothing, so no call can need that to come first.
static bool is_settled_by_types(const struct rules *rules, const struct rule *rule)
{
    const struct rule_group *own = rules_about(rules, rule->function, rule->record);
    for (uint32_t i = 0; rules->api->is_cxx && rule->kind != RULE_ANY && i < own->count; i++)
        if (own->items[i]->is_certain && rule_same_place(own->items[i], rule) &&
            rule_traits[own->items[i]->kind].topics & rule_traits[rule->kind].topics)
            return true;
    return rule->kind == RULE_CONTEXT && rule->other->macro == MACRO_UPCAST;
}

bool teach(struct learner *learner, const struct lesson *lesson, const char *evidence, ...)
{
    struct rules *rules = learner->rules;
    struct rule rule = generalised(lesson->rule);
    rule.source = SOURCE_FAULT;
    rule.basis = learner->basis;
    rule.is_guess = rule.is_documented = rule.is_certain = false;
    if (is_switched_off(&rule) || rule_fit(&rule) || rules_overrule(rules, &rule) ||
        is_settled_by_types(rules, &rule) || is_refuted_by_test(learner, &rule) ||
        !is_workable(learner, &rule))
        return false;
    struct arena arena = {0};
    va_list args;
    va_start(args, evidence);
    rule.evidence = arena_format_list(&arena, evidence, args);
    va_end(args);
    rule.witness = save_witness(learner, lesson, &arena);
    rules_add(rules, &rule);
    arena_free(&arena);
    note_change(learner);
    return true;
}

void teach_forget(struct learner *learner, const struct rule *rule)
{
    if (rule && rule->source == SOURCE_FAULT) {
        rules_remove(learner->rules, rule);
        note_change(learner);
    }
}

// Makes the learned rules in force those of the history.
static void adopt(struct learner *learner, const struct rule_history *ours,
                  const struct rule_history *wanted)
{
    struct rules *rules = learner->rules;
    uint32_t before = rules->count;
    for (uint32_t i = before; i-- > 0;)
        if (rules->items[i]->source == SOURCE_FAULT &&
            !rule_history_holds_rule(wanted, rules->items[i]))
            rules_remove(rules, rules->items[i]);
    struct buffer added = {0};
    for (size_t i = 0; i < wanted->count; i++)
        if (rule_history_is_held(wanted->rows[i]) &&
            !rule_history_is_held(rule_history_find(ours, wanted->rows[i])))
            buffer_format(&added, "%s\n", wanted->rows[i]->line);
    uint32_t kept = rules->count;
    if (kept != before || added.size) {
        rules->unread.size = rules->warnings.size = 0;
        rules_parse(rules, "learned.rules", buffer_text(&added), added.size, SOURCE_FAULT, NULL);
    }
    learner->version += kept != before || kept != rules->count;
    buffer_free(&added);
}

void teach_save(struct learner *learner)
{
    // Taken first, so that what others write from now on is seen the next time.
    uint64_t stamp = exchange_stamp(learner->dir, learner->instance);
    if (learner->saved_version == learner->version && stamp == learner->saved_stamp)
        return;
    struct rule_history ours = {0};
    struct rule_history merged = {0};
    rule_history_add_rules(&ours, learner->rules);
    struct exchange exchange = {learner->api, learner->dir, learner->instance, &learner->saved,
                                &ours};
    if (exchange_rules(&exchange, &merged, &learner->failure)) {
        adopt(learner, &ours, &merged);
        rule_history_free(&learner->saved);
        rule_history_add_rules(&learner->saved, learner->rules);
        learner->saved_version = learner->version;
        learner->saved_stamp = stamp;
    } else {
        learner->failed = true;
    }
    rule_history_free(&ours);
    rule_history_free(&merged);
}

const struct rule *teach_find(const struct learner *learner, const struct rule *like,
                              enum rule_kind kind)
{
    const struct subject *subject = like->function ? rules_of(learner->rules, like->function)
                                                   : rules_of_record(learner->rules, like->record);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == kind && rule->force == FORCE_FULL &&
            rule_same_path(&rule->path, &like->path))
            return rule;
    }
    return NULL;
}

static bool has_faulting_witness(const struct rule *rule)
{
    return rule->witness && strncmp(rule->witness, FAULTING, strlen(FAULTING)) == 0;
}

// A rule that was workable when it was learned may be at odds with a later one, or with one that
// another process has learned. It rightly stays if the call that it asks for cannot be made at all.
void teach_untangle(struct learner *learner)
{
    struct rules *rules = learner->rules;
    const struct rule *rule = NULL;
    for (uint32_t i = 0; !rule && i < rules->count; i++) {
        rule = rules->items[learner->untangled++ % rules->count];
        if (rule->kind != RULE_CONTEXT || rule->source != SOURCE_FAULT ||
            !has_faulting_witness(rule) || !rule->other)
            rule = NULL;
    }
    if (!rule || can_be_called(learner, rule->function) || !can_be_called(learner, rule->other))
        return;
    struct rule kept = *rule;
    rules_remove(rules, rule);
    note_change(learner);
    if (can_be_called(learner, kept.function))
        return;
    rules_add(rules, &kept);
    note_change(learner);
}

uint32_t teach_recheck(struct learner *learner)
{
    const struct rules *rules = learner->rules;
    if (!rules->count)
        return 0;
    const struct rule *rule = rules->items[learner->rechecked++ % rules->count];
    if (!has_faulting_witness(rule))
        return rules->count;
    char *path = memory_format("%s/%s", learner->dir, rule->witness);
    struct prog witness = {.api = learner->api};
    // Only a witness that gets to its end shows that the library no longer minds.
    if (prog_load(&witness, path, NULL) &&
        learner_run(learner, &witness, 0, LEARNER_PROBE_MS / 2)->outcome == OUTCOME_DONE &&
        learner_run(learner, &witness, RUN_FRESH, LEARNER_PROBE_MS / 2)->outcome == OUTCOME_DONE) {
        teach_forget(learner, rule);
        learner->rechecked--;
    }
    prog_free(&witness);
    free(path);
    return rules->count;
}
