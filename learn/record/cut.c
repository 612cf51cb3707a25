// A backward slice: the calls that made the target's arguments, and those that changed them. Where
// that is too much, each object keeps only the first few calls of each function.
#include "learn/record/cut.h"

#include "api/lexicon.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <stdlib.h>

enum {
    MOST_CALLS = 160,
    MOST_STATEMENTS = LIMIT_STATEMENTS / 4,
    MOST_BYTES = LIMIT_FILE_SIZE - (32 << 10),
    MOST_SCANNED = 4096, // Of one object's changers.
    FIRST_CALLS = 32,    // Among which the library may be set up.
};

struct slice {
    struct cutter *cutter;
    struct stmt *target;
    bool is_plain, has_flow;
    uint32_t quota;
    struct stmt **stmts;
    uint32_t count, calls;
    uint64_t bytes;
    const struct stmt *user; // Whose references are being followed.
};

static struct note *note_of(const struct slice *slice, const struct stmt *stmt)
{
    return trace_note(slice->cutter->trace, stmt);
}

static bool is_too_large(const struct slice *slice)
{
    return slice->calls > MOST_CALLS || slice->count > MOST_STATEMENTS || slice->bytes > MOST_BYTES;
}

static void include(struct slice *slice, struct stmt *stmt)
{
    struct note *note = note_of(slice, stmt);
    if (note->mark == slice->cutter->serial)
        return;
    note->mark = slice->cutter->serial;
    note->horizon = 0;
    slice->calls += stmt->kind == STMT_CALL;
    slice->bytes += stmt->value.bytes ? stmt->value.count : 0;
    ARENA_PUSH(&slice->cutter->scratch, slice->stmts, slice->count, stmt);
}

// What a child does is not seen by its parent, or by the other children.
static bool is_visible(const struct slice *slice, const struct stmt *changer)
{
    const struct note *note = note_of(slice, changer), *target = note_of(slice, slice->target);
    return !note->is_folded &&
           (note->process == target->process || note->process == target->ancestor);
}

static uint32_t count_alike(const struct slice *slice, const struct note *object, uint32_t end)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < end && count < slice->quota; i++)
        count += object->changers[i]->function == object->changers[end]->function &&
                 is_visible(slice, object->changers[i]);
    return count;
}

// A handle may hold on to others, so all that happened to those up to the target counts.
static void include_changers(struct slice *slice, struct stmt *object)
{
    struct note *note = note_of(slice, object);
    uint32_t horizon = note->is_handle ? slice->target->index : slice->user->index;
    if (note->maker && note->maker->index < horizon)
        include(slice, note->maker);
    for (uint32_t i = 0; horizon > note->horizon && i < MIN_OF(note->changer_count, MOST_SCANNED) &&
                         !is_too_large(slice);
         i++) {
        struct stmt *changer = note->changers[i];
        if (changer->index < horizon && is_visible(slice, changer) &&
            (slice->quota == UINT32_MAX || changer->kind == STMT_UPDATE ||
             count_alike(slice, note, i) < slice->quota))
            include(slice, changer);
    }
    note->horizon = MAX_OF(note->horizon, horizon);
}

static void follow(struct stmt **reference, void *context)
{
    include(context, *reference);
    include_changers(context, *reference);
}

// The statement as this slice has it.
static struct stmt variant_of(struct slice *slice, const struct stmt *stmt)
{
    const struct value *plain = note_of(slice, stmt)->plain;
    struct stmt variant = *stmt;
    slice->has_flow |= plain != NULL;
    if (plain && slice->is_plain)
        variant.value = *plain;
    return variant;
}

// Such calls share nothing with the others, and yet must come first.
static void include_setup(struct slice *slice)
{
    struct trace *trace = slice->cutter->trace;
    uint32_t process = note_of(slice, slice->target)->ancestor, low = 0, high = trace->call_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (note_of(slice, trace->calls[middle])->process < process)
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = low; i < MIN_OF(low + FIRST_CALLS, trace->call_count); i++) {
        struct stmt *call = trace->calls[i];
        if (call->index >= slice->target->index || !is_visible(slice, call))
            return;
        bool takes_pointers = call->type->kind == TYPE_POINTER;
        for (uint32_t j = 0; j < call->operand_count; j++)
            takes_pointers |= call->operands[j]->type->kind == TYPE_POINTER;
        if (!takes_pointers && name_means(call->function->name, MEANING_LIBRARY_SETUP))
            include(slice, call);
    }
}

static bool gather(struct slice *slice)
{
    slice->cutter->serial++;
    include(slice, slice->target);
    include_setup(slice);
    for (uint32_t i = 0; i < slice->count && !is_too_large(slice); i++) {
        struct stmt variant = variant_of(slice, slice->stmts[i]);
        slice->user = slice->stmts[i];
        stmt_visit(&variant, follow, slice);
    }
    return slice->stmts && !is_too_large(slice);
}

static int compare_indexes(const void *a, const void *b)
{
    return (*(struct stmt *const *)a)->index < (*(struct stmt *const *)b)->index ? -1 : 1;
}

static void add_test(struct prog *prog, struct stmt *call, enum assert_test test,
                     struct value bound)
{
    uint32_t at = prog->count;
    struct stmt *expected = prog_insert_value(prog, &at, &bound);
    prog_insert_assert(prog, &at, test, call, expected);
}

// A test stops where a call that it depends on has failed, and so does the program.
static void add_checks(const struct slice *slice, struct prog *prog, struct stmt *call)
{
    const struct note *note = note_of(slice, call);
    const struct subject *subject = rules_of(slice->cutter->trace->rules, call->function);
    bool makes = subject->kinds & RULE_BIT(RULE_INIT), has_rule = false;
    uint32_t at = prog->count;
    if (call->type->kind == TYPE_POINTER && note->result)
        prog_insert_assert(prog, &at, TEST_NON_NULL, call->link, NULL);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        struct stmt *object = stmt_object(call->operands[i]);
        const struct note *made = note_of(slice, object);
        if (made->maker == call && made->is_handle && object->type->kind == TYPE_POINTER)
            prog_insert_assert(prog, &at, TEST_NON_NULL, object->link, NULL);
        makes |= made->maker == call && (made->is_handle || stmt_is_array(object));
    }
    if (!type_is_integer(call->type) || !note->has_returned ||
        !rules_call_succeeded(slice->cutter->trace->rules, call->function, (int64_t)note->result))
        return;
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        if (subject->rules[i]->kind == RULE_SUCCESS)
            add_test(prog, call->link, subject->rules[i]->variant,
                     rules_bound(slice->cutter->trace->rules, call->function, subject->rules[i]));
        has_rule |= subject->rules[i]->kind == RULE_SUCCESS;
    }
    if (!has_rule && ((makes && !note->result && call->type->is_signed) ||
                      results_name_success(call->type, (int64_t)note->result))) {
        struct value seen = {.type = call->type};
        value_set_fixed(&seen, note->result);
        add_test(prog, call->link, TEST_EQ, seen);
    }
}

// A loop follows the last of its calls that the slice has.
static void add_loop(const struct slice *slice, struct prog *prog, const struct stmt *call)
{
    const struct loop *loop = note_of(slice, call)->loop;
    struct stmt *body[LIMIT_BODY];
    uint32_t count = 0, at = prog->count;
    for (uint32_t i = 0; loop && i < loop->count; i++) {
        if (note_of(slice, loop->calls[i])->mark != slice->cutter->serial)
            continue;
        if (loop->calls[i]->index > call->index)
            return;
        body[count++] = loop->calls[i]->link;
    }
    if (!count)
        return;
    struct stmt *repeat = prog_insert(prog, &at, STMT_REPEAT, count);
    repeat->count = loop->rounds;
    for (uint32_t i = 0; i < count; i++)
        repeat->operands[i] = body[i];
}

static void copy_slice(struct slice *slice, struct cut *cut)
{
    struct prog *prog = &cut->prog;
    prog_clear(prog);
    qsort(slice->stmts, slice->count, sizeof(struct stmt *), compare_indexes);
    for (uint32_t i = 0; i < slice->count; i++) {
        struct stmt *stmt = slice->stmts[i], variant = variant_of(slice, stmt);
        uint32_t at = prog->count;
        stmt->link = prog_insert_copy(prog, &at, &variant);
        if (stmt->kind != STMT_CALL)
            continue;
        stmt->link->flags = stmt == slice->target ? STMT_TRACKED : 0;
        add_checks(slice, prog, stmt);
        add_loop(slice, prog, stmt);
    }
    cut->notes = arena_alloc(&prog->arena, prog->count * sizeof(struct note *));
    for (uint32_t i = 0; i < slice->count; i++)
        cut->notes[slice->stmts[i]->link->index] = note_of(slice, slice->stmts[i]);
    cut->has_flow = slice->has_flow;
}

bool cut_program(struct cutter *cutter, struct stmt *target, bool is_plain, unsigned extent,
                 struct cut *cut)
{
    static const uint32_t quotas[CUT_WHOLE + 1] = {0, 1, 4, 16, UINT32_MAX};
    arena_clear(&cutter->scratch);
    for (cut->extent = extent + 1; cut->extent-- > 0;) {
        struct slice slice = {cutter, target, is_plain, .quota = quotas[cut->extent]};
        if (gather(&slice)) {
            copy_slice(&slice, cut);
            return true;
        }
    }
    return false;
}
