#include "runner/needs.h"

#include "base/json_file.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

static const char *const basis_names[NEED_BASES] = {
    [NEED_PLAIN] = "plain", [NEED_SEEN] = "seen", [NEED_ENDLESS] = "endless"};

void needs_put(struct needs *needs, struct need need)
{
    uint32_t at = needs_position(needs, need.function);
    if (at == needs->count || needs->items[at].function != need.function) {
        if (needs->count == NEEDS_FUNCTIONS)
            return;
        memmove(&needs->items[at + 1], &needs->items[at], (needs->count++ - at) * sizeof need);
    }
    needs->items[at] = need;
}

void needs_copy(struct needs *to, const struct needs *from)
{
    memcpy(to->items, from->items, from->count * sizeof *from->items);
    to->count = from->count;
}

static void take_entry(struct needs *needs, json_t *entry)
{
    json_int_t hash, ms, mib;
    const char *basis;
    if (json_unpack(entry, "{s:I,s:I,s:I,s:s}", "hash", &hash, "ms", &ms, "mib", &mib, "basis",
                    &basis) != 0 ||
        ms < 0 || ms > NEED_MOST_MS || mib < 0 || mib > NEED_MOST_MIB)
        return;
    for (uint32_t i = 0; i < NEED_BASES; i++)
        if (strcmp(basis, basis_names[i]) == 0)
            needs_put(needs, (struct need){(uint64_t)hash, {(uint32_t)ms, (uint32_t)mib}, i});
}

// The file's entries by name, for json_decref. NULL if it is of a newer version.
static json_t *load_entries(const char *path, struct error *error)
{
    json_t *root = json_file_load(path, NULL);
    json_t *entries = json_object_get(root, "functions");
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!version_check(path, version, NEEDS_VERSION, error))
        entries = NULL;
    else
        entries = json_is_object(entries) ? json_incref(entries) : json_object();
    json_decref(root);
    return entries;
}

bool needs_load(struct needs *needs, const char *dir, struct error *error)
{
    char *path = memory_format("%s/needs.json", dir);
    json_t *entries = load_entries(path, error);
    free(path);
    if (!entries)
        return false;
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        take_entry(needs, json_object_iter_value(at));
    json_decref(entries);
    return true;
}

// The file is read again, since other instances add to it too.
bool needs_record(struct needs *needs, const char *dir, const char *name, struct need need,
                  struct error *error)
{
    needs_put(needs, need);
    char *path = memory_format("%s/needs.json", dir);
    json_t *entries = load_entries(path, error);
    bool saved = entries;
    if (entries) {
        json_object_set_new(entries, name,
                            json_pack("{s:I,s:i,s:i,s:s}", "hash", (json_int_t)need.function, "ms",
                                      (int)need.cost.ms, "mib", (int)need.cost.mib, "basis",
                                      basis_names[need.basis]));
        json_t *root = json_pack("{s:i,s:o}", "version", NEEDS_VERSION, "functions", entries);
        saved = json_file_save(path, root, JSON_INDENT(1), error);
    }
    free(path);
    return saved;
}

static struct cost add_up(const struct needs *needs, const struct prog *prog, bool only_plain)
{
    struct cost total = {0};
    for (uint32_t i = 0; needs->count && i < prog->count; i++) {
        if (prog->stmts[i]->kind != STMT_CALL)
            continue;
        struct need need = needs_find(needs, prog->stmts[i]->function->hash);
        if (need.basis == NEED_PLAIN || !only_plain) {
            total.ms += need.cost.ms;
            total.mib += need.cost.mib;
        }
    }
    return total;
}

struct cost needs_at_least(const struct needs *needs, const struct prog *prog)
{
    return add_up(needs, prog, true);
}

struct cost needs_at_most(const struct needs *needs, const struct prog *prog)
{
    return add_up(needs, prog, false);
}

struct cost needs_of_dearest(const struct needs *needs)
{
    struct cost most = {0};
    for (uint32_t i = 0; i < needs->count; i++) {
        most.ms = MAX_OF(most.ms, needs->items[i].cost.ms * NEEDS_USUAL_CALLS);
        most.mib = MAX_OF(most.mib, needs->items[i].cost.mib * NEEDS_USUAL_CALLS);
    }
    return most;
}
