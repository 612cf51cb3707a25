// Remembers what calls have given, to know it again when the test passes it on.
#include "learn/record/capture/capture.h"

#include "base/hash.h"
#include "prog/generate/buffers.h"
#include "prog/value.h"

#include <string.h>

enum {
    HEAD = 64,          // Bytes by which a buffer is known again.
    LEAST_TELLING = 10, // Smaller integers are too often equal by chance.
    MOST_VISITS = 200,
    LONGEST_PATH = 16,
};

static uint64_t hash_head(const struct remote *remote, uint64_t address, const struct type *pointer)
{
    char head[HEAD];
    size_t size = remote_read(remote, address, head, sizeof head);
    return hash_bytes(head, type_is_char(pointer->target) ? strnlen(head, size) : size, 1);
}

static uint64_t key_of_number(uint64_t bits, const struct sort *sort)
{
    return hash_number(bits, hash_text(sort->name, 0));
}

struct product *products_at(struct process *process, uint64_t address)
{
    uint64_t key = hash_number(address, 0);
    struct product *product = table_get(&process->products, key);
    const struct product *inherited =
        product || !process->parent ? NULL : table_get(&process->parent->products, key);
    if (inherited) {
        product = arena_copy(&process->trace->prog.arena, inherited, sizeof *product);
        table_put(&process->products, key, product);
    }
    return product && product->stmt ? product : NULL;
}

void products_add_struct(struct process *process, struct stmt *stmt, uint64_t address)
{
    for (size_t i = 0; i < RECENT; i++)
        if (process->structs[i].bits == address)
            process->structs[i].stmt = NULL;
    process->structs[process->struct_count++ % RECENT] = (struct product){stmt, .bits = address};
}

static const struct product *first_handle(const struct capture *capture)
{
    for (uint32_t i = 0; i < capture->function->param_count; i++)
        if (capture->handles[i])
            return capture->handles[i];
    return NULL;
}

static bool may_be_freed(const struct product *product)
{
    for (int steps = 0; product && !product->is_released && steps < LONGEST_PATH; steps++)
        product = product->holder;
    return product && product->is_released;
}

// An object that outlives a release, as by a count of references, is as that call left it.
static bool is_stale(const struct process *process, const struct product *product)
{
    return product && may_be_freed(product) &&
           product->contents != hash_head(&process->remote, product->bits, product->stmt->type);
}

void products_note_use(struct capture *capture)
{
    const struct product *first = first_handle(capture);
    for (uint32_t i = 0; i < capture->function->param_count; i++) {
        struct product *product = capture->handles[i];
        const struct usage *usage = &capture->subject->usages[i];
        if (!product || (!product->is_handle && !usage_has(usage, RULE_RELEASE)))
            continue;
        product->is_released |= usage_releases(usage);
        product->holder = product == first ? product->holder : first;
        product->contents = hash_head(capture->remote, product->bits, product->stmt->type);
    }
}

static bool is_argument(const struct capture *capture, const struct product *product)
{
    for (uint32_t i = 0; product && i < capture->function->param_count; i++)
        if (capture->handles[i] == product)
            return true;
    return false;
}

void products_add(struct capture *capture, struct stmt *stmt, struct datum datum,
                  const struct usage *usage)
{
    struct process *process = capture->process;
    const struct sort *sort =
        usage->sort ? usage->sort : rules_sort(process->trace->rules, datum.type);
    struct product product = {stmt, .bits = datum_bits(datum)};
    uint64_t key = hash_number(product.bits, 0);
    if (type_is_integer(datum.type) && stmt)
        process->numbers[process->number_count++ % RECENT] = product;
    if (type_is_integer(datum.type) ? !sort : !type_is_data_pointer(datum.type) || !product.bits)
        return;
    const struct product *known = products_at(process, product.bits);
    bool is_lent = usage_has(usage, RULE_BORROWED);
    // What a call only hands back goes on under its first name, with all that was done to it.
    if (known && known->is_handle && !may_be_freed(known) &&
        (is_lent || is_argument(capture, known)))
        return;
    product.holder = first_handle(capture);
    product.is_handle = sort;
    if (type_is_integer(datum.type))
        key = key_of_number(product.bits, sort);
    else
        product.contents = hash_head(&process->remote, product.bits, datum.type);
    table_put(&process->products, key,
              arena_copy(&process->trace->prog.arena, &product, sizeof product));
    if (!stmt)
        return;
    trace_note(process->trace, stmt)->is_handle = sort || datum.type->target->kind == TYPE_VOID;
    if (datum.type->kind == TYPE_POINTER && datum.type->target->kind == TYPE_STRUCT &&
        datum.type->target->size)
        products_add_struct(process, stmt, product.bits);
}

// A search through the pointer fields of the structs that the test can read.
struct search {
    struct capture *capture;
    const struct type *wanted;
    uint64_t address;
    uint32_t steps[LONGEST_PATH];
    uint64_t visited[MOST_VISITS];
    uint32_t visits;
};

// Gives the length of the path, or 0.
static uint32_t search_struct(struct search *search, const struct type *type, uint64_t address,
                              uint32_t depth)
{
    for (uint32_t i = 0; i < search->visits; i++)
        if (search->visited[i] == address)
            return 0;
    if (search->visits == MOST_VISITS || depth + 2 > LONGEST_PATH)
        return 0;
    search->visited[search->visits++] = address;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < type->members->count; i++) {
            const struct member *field = &type->members->items[i];
            uint64_t word = field->type->kind == TYPE_POINTER
                                ? remote_word(search->capture->remote, address + field->offset)
                                : 0;
            search->steps[depth] = i;
            search->steps[depth + 1] = 0;
            if (word == search->address && field->type->canon == search->wanted->canon)
                return depth + 1;
            uint32_t length = pass && word && field->type->target->kind == TYPE_STRUCT &&
                                      field->type->target->size
                                  ? search_struct(search, field->type->target, word, depth + 2)
                                  : 0;
            if (length)
                return length;
        }
    }
    return 0;
}

static bool find_in_structs(struct capture *capture, struct value *value, uint64_t address)
{
    struct process *process = capture->process;
    struct search search = {.capture = capture, .wanted = value->type, .address = address};
    for (uint32_t age = 1; age <= MIN_OF(process->struct_count, RECENT); age++) {
        const struct product *root = &process->structs[(process->struct_count - age) % RECENT];
        bool is_pointer = root->stmt && root->stmt->type->kind == TYPE_POINTER;
        if (!root->stmt || (is_pointer && may_be_freed(products_at(process, root->bits))))
            continue;
        search.steps[0] = 0;
        uint32_t length =
            search_struct(&search, is_pointer ? root->stmt->type->target : root->stmt->type,
                          root->bits, is_pointer);
        if (length) {
            value_set_reference(value, VALUE_READ, root->stmt);
            value->place.steps =
                arena_copy(&process->trace->prog.arena, search.steps, length * sizeof(uint32_t));
            value->place.step_count = length;
            return true;
        }
    }
    return false;
}

// The memory of a result may have been freed since, and be something else by now.
static bool is_still_there(const struct capture *capture, const struct product *product,
                           const struct type *type, const struct usage *usage)
{
    const uint64_t owning =
        RULE_BIT(RULE_RELEASE) | RULE_BIT(RULE_MALLOC) | RULE_BIT(RULE_RET_FROM);
    const struct type *made = product->stmt->type;
    if (usage->kinds & owning)
        return true;
    if (product->is_handle)
        return rules_sort(capture->trace->rules, type) || usage->sort ||
               (type->target->kind == TYPE_VOID && !usage->is_measured && !may_be_freed(product));
    // Fresh memory from the library's allocator is the test's own buffer.
    bool is_room =
        made->target->kind == TYPE_VOID && (type->target->kind != TYPE_VOID || usage->is_measured);
    return !is_room && !usage->is_measured && type_accepts(type, made) && !may_be_freed(product) &&
           product->contents == hash_head(capture->remote, product->bits, made);
}

bool products_find(struct capture *capture, struct value *value, uint64_t address,
                   const struct usage *usage)
{
    const struct sort *sort = rules_sort(capture->trace->rules, value->type);
    const struct product *product = products_at(capture->process, address);
    bool is_doubtful = !product || is_stale(capture->process, product);
    if (is_doubtful && sort && (sort->is_opaque || !process_object(capture->process, address)) &&
        capture->depth <= 1 && find_in_structs(capture, value, address))
        return true;
    // Within an object, a handle that has been released is only what a variable still holds.
    if (is_doubtful || (capture->depth && product->is_released) ||
        !is_still_there(capture, product, value->type, usage))
        return false;
    value_set_reference(value, VALUE_READ, product->stmt);
    return true;
}

struct stmt *products_find_number(struct capture *capture, uint64_t bits, const struct usage *usage)
{
    const struct process *process = capture->process;
    if (usage->sort) {
        const struct product *product =
            table_get(&process->products, key_of_number(bits, usage->sort));
        return product ? product->stmt : NULL;
    }
    bool is_telling = (int64_t)bits >= (usage_has(usage, RULE_EQUAL) ? 2 : LEAST_TELLING) ||
                      usage_has(usage, RULE_RET_FROM);
    for (uint32_t age = 1; is_telling && age <= MIN_OF(process->number_count, RECENT); age++) {
        const struct product *product = &process->numbers[(process->number_count - age) % RECENT];
        if (product->bits == bits)
            return product->stmt;
    }
    return NULL;
}
