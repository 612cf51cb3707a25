// A phase numbers its sites from the end of the program, so that a change that is kept leaves the
// numbers of the sites already tried as they were.
#include "prog/refine/shrink.h"

#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/refine/tie.h"
#include "prog/value.h"

#include <string.h>

enum edit {
    EDIT_MADE,
    EDIT_SKIPPED, // Try the site's next way.
    EDIT_NEXT_SITE,
    EDIT_NEXT_PHASE,
};

enum {
    MOST_BYPASSES = 3,
    QUICK_CUTS = 15, // The whole, halves, quarters and eighths.
    THOROUGH_CUTS = 511,
};

static struct stmt *stmt_at(const struct shrinker *shrinker)
{
    const struct prog *prog = &shrinker->candidate;
    return shrinker->site < prog->count ? prog->stmts[prog->count - 1 - shrinker->site] : NULL;
}

static void redirect(struct stmt **reference, void *context)
{
    struct stmt *call = context;
    if (*reference == call)
        *reference = call->link;
}

// Lets a call's users have another object of the same type instead of its result: the `way`th from
// the start of the program, as those need the least.
static bool bypass(struct prog *prog, struct stmt *call, uint32_t way)
{
    call->link = NULL;
    for (uint32_t i = 0; call->type->kind == TYPE_POINTER && !call->link && i < call->index; i++) {
        struct stmt *earlier = prog->stmts[i];
        bool is_object = earlier->kind == STMT_CALL || stmt_refers_to(call, earlier);
        if (is_object && earlier->type && earlier->type->canon == call->type->canon &&
            !type_mixes_handles(earlier->type, call->type) && --way == 0)
            call->link = earlier;
    }
    for (uint32_t i = call->index + 1; call->link && i < prog->count; i++)
        if (prog->stmts[i]->kind != STMT_ASSERT)
            stmt_visit(prog->stmts[i], redirect, call);
    return call->link;
}

static enum edit drop_call(struct shrinker *shrinker)
{
    struct stmt *stmt = stmt_at(shrinker);
    if (!stmt)
        return EDIT_NEXT_PHASE;
    if (!stmt_traits[stmt->kind].has_effects || shrinker->step > MOST_BYPASSES ||
        stmt == prog_target(&shrinker->candidate))
        return EDIT_NEXT_SITE;
    if (shrinker->step > 0 &&
        (stmt->kind != STMT_CALL || !bypass(&shrinker->candidate, stmt, shrinker->step)))
        return EDIT_NEXT_SITE;
    if (shrinker->step == 0 && stmt->kind == STMT_CALL)
        shrinker->removed = shrinker->best.stmts[stmt->index];
    prog_remove(&shrinker->candidate, stmt);
    return EDIT_MADE;
}

// A library that is given no path often works in memory, which is several times as fast.
static enum edit drop_path(struct shrinker *shrinker)
{
    struct stmt *stmt = shrinker->thorough ? NULL : stmt_at(shrinker);
    if (!stmt)
        return EDIT_NEXT_PHASE;
    if (stmt->kind != STMT_FILE || !wire_form_is_path(stmt->variant) || shrinker->step > 0)
        return EDIT_NEXT_SITE;
    *stmt = (struct stmt){
        .kind = STMT_LOAD, .index = stmt->index, .type = stmt->type, .value.type = stmt->type};
    return EDIT_MADE;
}

// The value that is `*left` from the end, counting each group before its items.
static struct value *find_value(struct value *value, uint32_t *left)
{
    if ((*left)-- == 0)
        return value;
    for (uint32_t i = value->items ? value->count : 0; i-- > 0;) {
        struct value *found = find_value(&value->items[i], left);
        if (found)
            return found;
    }
    return NULL;
}

static struct value *value_at(struct shrinker *shrinker, struct stmt **owner)
{
    uint32_t left = shrinker->site;
    for (uint32_t i = shrinker->candidate.count; i-- > 0;) {
        *owner = shrinker->candidate.stmts[i];
        struct value *found =
            (*owner)->kind == STMT_LOAD ? find_value(&(*owner)->value, &left) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

// Sets a pointer to null, or a field to zero. A handle stays: without it little can be reached.
static enum edit blank_value(struct shrinker *shrinker)
{
    struct stmt *owner = NULL;
    struct value *value = value_at(shrinker, &owner);
    if (!value)
        return EDIT_NEXT_PHASE;
    bool is_whole = value == &owner->value;
    bool is_pointer = value->type->kind == TYPE_POINTER;
    if (shrinker->step > 0 || value_is_blank(value) || value->domain == DOMAIN_FIXED ||
        (is_whole && !is_pointer && !type_is_record(value->type)) ||
        (is_pointer &&
         (shrinker->thorough || (is_whole && rules_sort(shrinker->rules, value->type)))) ||
        (!shrinker->thorough && !is_pointer && value->kind != VALUE_GROUP))
        return EDIT_NEXT_SITE;
    value_set_zero(value);
    return EDIT_MADE;
}

// Step 0 cuts everything, the next two a half each, the next four a quarter each, and so on.
static bool choose_cut(uint32_t step, uint32_t length, uint32_t *start, uint32_t *size)
{
    uint32_t parts = UINT32_C(1) << (31 - __builtin_clz(step + 1));
    uint32_t part = parts - 1 - (step + 1 - parts); // From the end, which matters least.
    *start = (uint32_t)((uint64_t)length * part / parts);
    *size = (uint32_t)((uint64_t)length * (part + 1) / parts) - *start;
    return parts < length * 2;
}

static void cut(struct value *value, struct arena *arena, uint32_t start, uint32_t size)
{
    size_t unit = value->kind == VALUE_GROUP ? sizeof *value->items : value->type->target->size;
    uint8_t *data = value->kind == VALUE_GROUP ? (uint8_t *)value->items : value->bytes;
    size_t total = value->kind == VALUE_GROUP ? value->count * unit : value->count;
    size_t end = MIN_OF((start + size) * unit, total);
    memmove(data + start * unit, data + end, total - end);
    value->count -= value->kind == VALUE_GROUP ? size : (uint32_t)(end - start * unit);
    if (value->kind == VALUE_STRING)
        value_set_string(value, arena, value->bytes, value->count, false);
}

static bool value_measures(const struct value *value, const struct stmt *array)
{
    bool measures = value->place.stmt == array && value->kind != VALUE_ADDRESS;
    for (uint32_t i = 0; !measures && value->kind == VALUE_GROUP && i < value->count; i++)
        measures = value_measures(&value->items[i], array);
    return measures;
}

// Whether the library is told the array's size, as by a length or as a file's contents.
static bool is_measured(const struct prog *prog, struct stmt *array)
{
    for (uint32_t i = array->index + 1; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_LOAD ? value_measures(&stmt->value, array)
                                    : stmt_refers_to(stmt, array))
            return true;
    }
    return false;
}

static enum edit shorten_array(struct shrinker *shrinker)
{
    struct stmt *owner = NULL;
    struct value *value = value_at(shrinker, &owner);
    if (!value)
        return EDIT_NEXT_PHASE;
    uint32_t start = 0;
    uint32_t size = 0;
    if (value->type->kind != TYPE_ARRAY || value->domain == DOMAIN_FIXED)
        return EDIT_NEXT_SITE;
    if (shrinker->step >= (shrinker->thorough ? THOROUGH_CUTS : QUICK_CUTS) ||
        !choose_cut(shrinker->step, value_length(value), &start, &size)) {
        // Each cut moves the borders of the later ones, so some parts were never tried.
        bool again = shrinker->thorough && shrinker->was_cut;
        shrinker->was_cut = false;
        shrinker->step = 0;
        return again ? EDIT_SKIPPED : EDIT_NEXT_SITE;
    }
    if (size == 0)
        return EDIT_SKIPPED;
    cut(value, &shrinker->candidate.arena, start, size);
    // A size that the library must work out, as from a width and a height, has to stay true.
    bool keeps_size = shrinker->thorough && type_is_plain_data(value->type) &&
                      !is_measured(&shrinker->candidate, owner);
    if (value == &owner->value && stmt_is_array(owner) && !owner->operand_count &&
        value->kind != VALUE_STRING && !keeps_size)
        owner->count -= size;
    return EDIT_MADE;
}

static enum edit simplify_integer(struct shrinker *shrinker)
{
    struct stmt *owner = NULL;
    struct value *value = shrinker->thorough ? value_at(shrinker, &owner) : NULL;
    if (!value)
        return EDIT_NEXT_PHASE;
    if (value->kind != VALUE_INT || value->domain == DOMAIN_FIXED || shrinker->step > 1 ||
        value->bits <= shrinker->step)
        return EDIT_NEXT_SITE;
    value->bits = shrinker->step;
    return EDIT_MADE;
}

// Tries 1, 2, 4 and so on for a loop's rounds, and no variable arguments or no failure for a call.
static enum edit lessen(struct shrinker *shrinker)
{
    struct stmt *stmt = shrinker->thorough ? stmt_at(shrinker) : NULL;
    if (!stmt)
        return EDIT_NEXT_PHASE;
    if (stmt->kind == STMT_REPEAT && UINT32_C(1) << shrinker->step < stmt->count)
        stmt->count = UINT32_C(1) << shrinker->step;
    else if (stmt->extra_count && shrinker->step == 0)
        stmt->extra_count = 0;
    else if (stmt_has_failure(stmt) && shrinker->step == !!stmt->extra_count)
        stmt->count = stmt->variant = FAILURE_NONE;
    else
        return EDIT_NEXT_SITE;
    return EDIT_MADE;
}

// Makes true lengths follow their arrays, before those are cut.
static enum edit tie(struct shrinker *shrinker)
{
    struct prog *prog = &shrinker->candidate;
    if (!shrinker->thorough || shrinker->step > 0)
        return EDIT_NEXT_PHASE;
    bool has_tied = false;
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *stmt = prog->stmts[i];
        has_tied |= stmt->kind == STMT_CALL && tie_lengths(prog, shrinker->rules, stmt);
        i = stmt->index;
    }
    return has_tied ? EDIT_MADE : EDIT_SKIPPED;
}

static enum edit (*const phases[])(struct shrinker *) = {
    drop_call, drop_path, lessen, tie, blank_value, shorten_array, simplify_integer,
};

void shrink_start(struct shrinker *shrinker, const struct prog *prog, const struct rules *rules,
                  bool thorough)
{
    prog_copy(&shrinker->best, prog);
    shrinker->rules = rules;
    shrinker->thorough = thorough;
    shrinker->was_cut = false;
    shrinker->phase = shrinker->site = shrinker->step = 0;
    shrinker->best_size =
        binary_encode(prog, &shrinker->encoded, NULL) ? shrinker->encoded.size : 0;
    prog_copy(&shrinker->candidate, prog);
    shrinker->keeps_rules = refine_check(&shrinker->candidate, rules, NULL);
}

static bool is_fit_to_run(struct shrinker *shrinker)
{
    struct prog *candidate = &shrinker->candidate;
    return refine_prune(candidate, shrinker->rules) && prog_validate(candidate, NULL) &&
           binary_encode(candidate, &shrinker->encoded, NULL) &&
           (shrinker->encoded.size <= shrinker->best_size || phases[shrinker->phase] == tie ||
            phases[shrinker->phase] == drop_path) &&
           (!shrinker->keeps_rules || refine_check(candidate, shrinker->rules, NULL));
}

bool shrink_next(struct shrinker *shrinker)
{
    bool is_copy = false;
    while (shrinker->phase < COUNT_OF(phases)) {
        if (!is_copy)
            prog_copy(&shrinker->candidate, &shrinker->best);
        shrinker->removed = NULL;
        enum edit edit = phases[shrinker->phase](shrinker);
        if (edit == EDIT_MADE && is_fit_to_run(shrinker))
            return true;
        is_copy = edit != EDIT_MADE && phases[shrinker->phase] != tie;
        shrinker->step = edit == EDIT_MADE || edit == EDIT_SKIPPED ? shrinker->step + 1 : 0;
        shrinker->site = edit == EDIT_NEXT_PHASE ? 0 : shrinker->site + (edit == EDIT_NEXT_SITE);
        shrinker->phase += edit == EDIT_NEXT_PHASE;
    }
    return false;
}

void shrink_judge(struct shrinker *shrinker, bool keep)
{
    // A removal brings another statement to the same site, and a cut other bytes to the same step.
    if (keep && phases[shrinker->phase] == drop_call)
        shrinker->step = 0;
    else if (!keep || phases[shrinker->phase] != shorten_array)
        shrinker->step++;
    if (keep) {
        shrinker->was_cut = phases[shrinker->phase] == shorten_array;
        prog_copy(&shrinker->best, &shrinker->candidate);
        shrinker->best_size = shrinker->encoded.size;
    }
}

void shrink_free(struct shrinker *shrinker)
{
    prog_free(&shrinker->best);
    prog_free(&shrinker->candidate);
    buffer_free(&shrinker->encoded);
}
