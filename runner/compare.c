// A run reports an object only when a call changes it, so each side remembers its latest report.
#include "runner/compare.h"

#include "prog/generate/buffers.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    TOP_OF_MEMORY = 0x3f, // The bits of an address from the 41st on.
};

struct side {
    const struct shared_run *run;
    const struct shared_event *next;
    const struct shared_event *result, *end; // The events of the call in hand, from its result on.
    bool is_repeated;
    const struct shared_event **known; // By statement.
};

struct walk {
    const struct comparer *comparer;
    struct side sides[2];
    struct word contents[2];
    struct difference found;
};

static bool note(struct walk *walk, const struct type *type, uint32_t offset, uint32_t size)
{
    struct difference *found = &walk->found;
    found->type = type;
    found->offset = offset;
    found->size = size;
    for (int i = 0; i < 2; i++)
        found->sides[i] = (struct word){walk->contents[i].bytes + offset, size};
    return true;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool is_nan(const uint8_t *bytes, size_t size)
{
    union {
        float single;
        double twice;
    } number;
    memcpy(&number, bytes, size);
    return size == sizeof(float) ? isnan(number.single) : isnan(number.twice);
}

static bool scalars_differ(const struct type *type, const uint8_t *one, const uint8_t *other)
{
    if (type->kind == TYPE_POINTER)
        return is_zero(one, type->size) != is_zero(other, type->size);
    // A wider float has padding, which depends on the processor.
    if (type->kind == TYPE_FLOAT &&
        (type->size > sizeof(double) || (is_nan(one, type->size) && is_nan(other, type->size))))
        return false;
    return memcmp(one, other, type->size) != 0;
}

static bool bit_fields_differ(const struct member *field, const uint8_t *one, const uint8_t *other)
{
    for (unsigned bit = field->bit_offset; bit < field->bit_offset + field->bit_width; bit++)
        if ((one[bit / 8] ^ other[bit / 8]) >> bit % 8 & 1)
            return true;
    return false;
}

static uint32_t shared_size(const struct walk *walk)
{
    return MIN_OF(walk->contents[0].size, walk->contents[1].size);
}

// One that goes on where the other's memory ends differs only if the other has its terminator.
static bool texts_differ(struct walk *walk, const struct type *type, uint32_t offset, uint32_t room)
{
    const struct word *contents = walk->contents;
    if (strncmp((const char *)contents[0].bytes + offset, (const char *)contents[1].bytes + offset,
                room) == 0)
        return false;
    note(walk, type, offset, room);
    for (int i = 0; i < 2; i++)
        walk->found.sides[i].size = (uint32_t)strnlen((const char *)contents[i].bytes + offset,
                                                      type ? room : contents[i].size);
    return true;
}

static bool values_differ(struct walk *walk, const struct type *type, uint32_t offset);

static bool fields_differ(struct walk *walk, const struct type *type, uint32_t offset)
{
    const struct word *contents = walk->contents;
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *field = &type->members->items[i];
        uint32_t at = offset + field->offset, size = (field->bit_offset + field->bit_width + 7) / 8;
        if (field->bit_width) {
            if (bit_fields_differ(field, contents[0].bytes + at, contents[1].bytes + at))
                return note(walk, NULL, at, size);
        } else if (field->type->kind == TYPE_ARRAY && type_is_char(field->type->target)) {
            if (texts_differ(walk, field->type, at, field->type->size))
                return true;
        } else if (field->type->size && values_differ(walk, field->type, at)) {
            return true;
        }
    }
    return false;
}

// A library may write a pointer to its own data into the caller's plain bytes. Little text or data
// looks like an address at the top of memory, where libraries are loaded.
static bool are_addresses(const struct walk *walk, uint32_t offset)
{
    uint64_t words[2];
    offset -= offset % sizeof *words;
    if (offset + sizeof *words > shared_size(walk))
        return false;
    for (int i = 0; i < 2; i++)
        memcpy(&words[i], walk->contents[i].bytes + offset, sizeof *words);
    return words[0] >> 41 == TOP_OF_MEMORY && words[1] >> 41 == TOP_OF_MEMORY;
}

static bool values_differ(struct walk *walk, const struct type *type, uint32_t offset)
{
    const uint8_t *one = walk->contents[0].bytes + offset;
    const uint8_t *other = walk->contents[1].bytes + offset;
    uint32_t room = shared_size(walk) - offset;
    uint32_t size = type->size || type->kind != TYPE_ARRAY ? type->size : room;
    if (!size || size > room || type->kind == TYPE_UNION || memcmp(one, other, size) == 0)
        return false;
    if (type->kind == TYPE_STRUCT)
        return fields_differ(walk, type, offset);
    if (type->kind != TYPE_ARRAY)
        return scalars_differ(type, one, other) && !(size == 1 && are_addresses(walk, offset)) &&
               note(walk, type, offset, size);
    for (uint32_t at = 0; type->target->size && at < size; at += type->target->size)
        if (values_differ(walk, type->target, offset + at))
            return true;
    return false;
}

static bool is_only_read(const struct rules *rules, const struct type *type)
{
    const struct sort *sort = rules_sort(rules, type);
    for (uint32_t i = 0; sort && i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        const struct subject *subject = rules_of(rules, user);
        for (uint32_t j = 0; j < user->param_count; j++)
            if (subject->usages[j].sort == sort && !usage_has(&subject->usages[j], RULE_RELEASE))
                return false;
    }
    return true;
}

static bool is_printable(struct word text)
{
    for (uint32_t i = 0; i < text.size && text.bytes[i]; i++)
        if (text.bytes[i] < ' ' && !isspace(text.bytes[i]))
            return false;
    return true;
}

// Unsigned bytes are as often binary. A block's can be compared to its end, but a table's end is
// not known.
static bool bytes_differ(struct walk *walk, const struct type *target, bool are_blocks)
{
    const struct word *contents = walk->contents;
    bool is_text = type_is_char(target) && target->is_signed == (CHAR_MIN < 0);
    walk->found.aspect = ASPECT_TEXT;
    if ((is_text || are_blocks || (is_printable(contents[0]) && is_printable(contents[1]))) &&
        texts_differ(walk, NULL, 0, shared_size(walk)))
        return true;
    walk->found.aspect = ASPECT_POINTEE;
    uint32_t size = is_text || walk->comparer->rules ? 0
                    : are_blocks ? (contents[0].size == contents[1].size) * contents[0].size
                                 : MIN_OF(shared_size(walk), 1);
    for (uint32_t at = 0; at < size; at++)
        if (values_differ(walk, target, at))
            return true;
    return false;
}

static bool pointees_differ(struct walk *walk, const struct type *target, bool are_blocks)
{
    const struct rules *rules = walk->comparer->rules;
    if (type_is_byte(target))
        return bytes_differ(walk, target, are_blocks);
    walk->found.aspect = ASPECT_POINTEE;
    bool is_followed = target->kind == TYPE_STRUCT
                           ? !target->is_system && (!rules || is_only_read(rules, target))
                           : !rules && (type_is_integer(target) || target->kind == TYPE_FLOAT);
    return is_followed && values_differ(walk, target, 0);
}

static bool objects_differ(struct walk *walk, uint32_t object)
{
    const struct prog *prog = walk->comparer->prog;
    const struct type *type = object < prog->count ? prog->stmts[object]->type : NULL;
    const struct shared_event *events[2];
    for (int i = 0; type && i < 2; i++) {
        const struct side *side = &walk->sides[i];
        if (!(events[i] = side->known[object]))
            return false;
        walk->contents[i] =
            (struct word){side->run->contents + events[i]->content, events[i]->content_size};
    }
    walk->found.aspect = ASPECT_VALUE;
    walk->found.object = object;
    if (!type || type->kind != TYPE_POINTER)
        return type && values_differ(walk, type, 0);
    if (events[0]->value && events[1]->value)
        return pointees_differ(walk, type->target, events[0]->extent && events[1]->extent);
    for (int i = 0; i < 2; i++)
        walk->contents[i] = (struct word){(const uint8_t *)&events[i]->value, type->size};
    return values_differ(walk, type, 0);
}

// Moves to the next call that returned. False if there is none.
static bool advance(struct side *side, uint32_t count)
{
    const struct shared_event *end = side->run->events + side->run->event_count;
    side->is_repeated = false;
    for (; side->next < end && side->next->kind != EVENT_RESULT; side->next++)
        side->is_repeated |= side->next->kind == EVENT_REPEAT;
    side->result = side->next;
    for (; side->next < end && (side->next == side->result || side->next->kind == EVENT_WROTE);
         side->next++)
        if (side->next->subject < count)
            side->known[side->next->subject] = side->next;
    side->end = side->next;
    return side->result < end;
}

static bool calls_differ(struct walk *walk)
{
    const struct side *sides = walk->sides;
    walk->found.statement = sides[0].result->call;
    for (int i = 0; walk->comparer->prog && i < 2; i++)
        for (const struct shared_event *event = sides[i].result; event < sides[i].end; event++)
            if (objects_differ(walk, event->subject))
                return true;
    walk->found = (struct difference){ASPECT_OUTPUT, sides[0].result->call, .object = NO_STATEMENT};
    return sides[0].result->output != sides[1].result->output;
}

static bool is_whole(const struct comparer *comparer, const struct shared_run *run)
{
    bool is_cut = run->outcome == OUTCOME_FAULT && fault_kind_has(run->fault.kind, FAULT_IS_COST) &&
                  !(comparer->counts_hangs && run->fault.kind == FAULT_TIMEOUT);
    return run->outcome != OUTCOME_REFUSED && run->event_count < SHARED_EVENTS &&
           run->content_size < SCRUTINY_CONTENTS && !is_cut;
}

static bool stops_in(const struct shared_run *run, uint32_t call)
{
    return run->statement == call &&
           (run->outcome == OUTCOME_FAULT || outcome_info[run->outcome].leaves_call);
}

static struct difference walk_calls(struct walk *walk, uint32_t count)
{
    struct side *sides = walk->sides;
    for (;;) {
        bool has[2] = {advance(&sides[0], count), advance(&sides[1], count)};
        if (has[0] != has[1] && stops_in(sides[has[0]].run, sides[has[1]].result->call))
            return (struct difference){ASPECT_END, sides[has[1]].result->call,
                                       .object = NO_STATEMENT};
        if (!has[0] || !has[1] || sides[0].result->call != sides[1].result->call)
            return (struct difference){0};
        if (!sides[0].is_repeated && sides[0].result->call >= walk->comparer->first &&
            calls_differ(walk))
            return walk->found;
    }
}

struct difference compare_runs(const struct comparer *comparer, const struct shared_run *one,
                               const struct shared_run *other)
{
    if (!is_whole(comparer, one) || !is_whole(comparer, other))
        return (struct difference){0};
    const struct shared_event *known[2][LIMIT_STATEMENTS];
    uint32_t count = comparer->prog ? comparer->prog->count : 0;
    for (int i = 0; i < 2; i++)
        memset(known[i], 0, count * sizeof(struct shared_event *));
    struct walk walk = {comparer, .sides = {{one, one->events, .known = known[0]},
                                            {other, other->events, .known = known[1]}}};
    struct difference found = walk_calls(&walk, count);
    bool is_call =
        found.statement < count && comparer->prog->stmts[found.statement]->kind == STMT_CALL;
    return is_call || !comparer->prog ? found : (struct difference){0};
}

struct shared_fault compare_as_fault(const struct difference *difference, enum fault_kind kind)
{
    return (struct shared_fault){.kind = kind,
                                 .statement = difference->statement,
                                 .object = difference->object,
                                 .object_offset = difference->offset,
                                 .object_size = difference->size,
                                 .allocator = NO_STATEMENT,
                                 .aspect = difference->aspect};
}
