// Joins a function's facts with those of the fields that it fills, and chooses among rivals.
#include "learn/source/attributes.h"

struct settling {
    struct analysis *analysis;
    struct facts known; // With rivals.
};

static void add(struct settling *settling, struct fact fact, struct root subject, struct root other)
{
    fact.subject = subject;
    fact.other = other;
    facts_add(&settling->analysis->arena, &settling->known, &fact);
}

// The evidence that one field is the length of another: that it is used so, or bounds an index.
static const struct fact *measures(const struct analysis *analysis, struct root length,
                                   struct root array)
{
    const struct facts *facts = analysis_of_field(analysis, length);
    const struct fact *found = facts_find(facts, FACT_LENGTH, length, array);
    for (size_t i = 0; !found && i < facts->count; i++) {
        struct root index = facts->items[i].other;
        if (facts->items[i].kind == FACT_COMPARED)
            found = facts_find(analysis_of_field(analysis, index), FACT_INDEX, index, array);
    }
    return found;
}

static void follow_fields(struct settling *settling, const struct facts *own,
                          const struct fact *stored)
{
    const struct facts *field = analysis_of_field(settling->analysis, stored->other);
    for (size_t i = 0; i < field->count; i++)
        if (field->items[i].kind == FACT_READ_FILE || field->items[i].kind == FACT_WRITE_FILE)
            add(settling, field->items[i], stored->subject, (struct root){0});
    for (size_t i = 0; i < own->count; i++) {
        const struct fact *array = &own->items[i];
        const struct fact *found = array->kind == FACT_STORED && array->subject.kind == ROOT_PARAM
                                       ? measures(settling->analysis, stored->other, array->other)
                                       : NULL;
        if (!found)
            continue;
        struct fact length = *found;
        length.kind = FACT_LENGTH;
        add(settling, length, stored->subject, array->subject);
    }
}

// What is tested against an array's index or length, and comes straight after the array, is the
// room that it has.
static void follow_test(struct settling *settling, const struct facts *own, const struct fact *test)
{
    for (size_t i = 0; i < own->count; i++) {
        struct fact fact = own->items[i];
        if (!fact_is_pair(fact.kind) || !root_equal(fact.subject, test->other) ||
            test->subject.id != fact.other.id + 1)
            continue;
        fact.kind = FACT_LENGTH;
        fact.is_weak = false;
        add(settling, fact, test->subject, fact.other);
    }
}

// Lower is likelier. A length mostly follows its array.
static uint64_t distance(const struct fact *fact)
{
    uint64_t length = fact->subject.id, array = fact->other.id;
    return length > array ? 2 * (length - array) - 1 : 2 * (array - length);
}

static uint64_t doubt(const struct fact *fact)
{
    return distance(fact) == 1 ? 0 : distance(fact) + (fact->is_weak ? 2 * MOST_PARAMS : 0);
}

static bool has_rival(const struct facts *known, const struct fact *length)
{
    for (size_t i = 0; i < known->count; i++) {
        const struct fact *other = &known->items[i];
        bool is_same_array = root_equal(other->other, length->other);
        bool is_same_integer = root_equal(other->subject, length->subject);
        // An array that must hold element n has more than n, whatever else is done with it.
        if (other->kind == FACT_INDEX && is_same_array && is_same_integer)
            return true;
        if (other->kind == FACT_LENGTH && doubt(other) < doubt(length) &&
            (is_same_array || (is_same_integer && length->is_weak)))
            return true;
    }
    return false;
}

static bool stands(const struct facts *known, const struct fact *fact)
{
    struct root any = {0};
    if (fact->kind == FACT_LENGTH)
        return !has_rival(known, fact) && !(fact->is_weak && distance(fact) > 3);
    if (fact->kind == FACT_INDEX)
        return !fact->is_weak;
    // A file that is read as well as written needs its contents, but not one that is only looked
    // at.
    const struct fact *read = facts_find(known, FACT_READ_FILE, fact->subject, any);
    if (fact->kind == FACT_WRITE_FILE)
        return !read || read->is_weak;
    if (fact->kind == FACT_READ_FILE)
        return !fact->is_weak || !facts_find(known, FACT_WRITE_FILE, fact->subject, any);
    return fact_is_attribute(fact->kind);
}

static void find_outputs(struct settling *settling, LLVMValueRef function)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(function, &length);
    struct fact fact = {
        .kind = FACT_OUTPUT,
        .file = arena_format(&settling->analysis->arena, "%.*s", (int)length, file ? file : ""),
        .line = LLVMGetDebugLocLine(function)};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (bitcode_is_pointer(LLVMGetParam(function, i)) &&
            (accesses_of(settling->analysis, function, i) & ~ACCESS_RETURNED) == ACCESS_WRITE)
            add(settling, fact, (struct root){ROOT_PARAM, i}, (struct root){0});
}

struct facts attributes_of(struct analysis *analysis, LLVMValueRef function)
{
    const struct facts *own = &analysis_summary(analysis, function)->facts;
    struct settling settling = {.analysis = analysis};
    for (size_t i = 0; i < own->count; i++) {
        const struct fact *fact = &own->items[i];
        add(&settling, *fact, fact->subject, fact->other);
        if (fact->kind == FACT_STORED)
            follow_fields(&settling, own, fact);
        else if (fact->kind == FACT_COMPARED)
            follow_test(&settling, own, fact);
    }
    find_outputs(&settling, function);
    struct facts settled = {0};
    for (size_t i = 0; i < settling.known.count; i++)
        if (stands(&settling.known, &settling.known.items[i]))
            facts_add(&analysis->arena, &settled, &settling.known.items[i]);
    return settled;
}
