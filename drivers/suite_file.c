// Writes and reads drivers.json.
#include "base/file.h"
#include "base/json_file.h"
#include "base/record.h"
#include "base/version.h"
#include "drivers/suite.h"

#define FORMAT "callfuzz drivers"

enum {
    LIMIT_SUITE_SIZE = 256 << 20,
};

static const struct member suite_members[] = {
    {"checks", offsetof(struct suite, checks), MEMBER_U32},
    {"site_count", offsetof(struct suite, site_count), MEMBER_U32},
    {"sanitizers", offsetof(struct suite, sanitizers), MEMBER_U32},
    {0},
};

static const struct member source_members[] = {
    {"path", offsetof(struct test_source, path), MEMBER_TEXT},
    {"framework", offsetof(struct test_source, framework), MEMBER_TEXT},
    {"flags", offsetof(struct test_source, flags), MEMBER_WORDS},
    {"headers", offsetof(struct test_source, headers), MEMBER_WORDS},
    {"is_cxx", offsetof(struct test_source, is_cxx), MEMBER_BOOL},
    {"has_main", offsetof(struct test_source, has_main), MEMBER_BOOL},
    {"has_copy", offsetof(struct test_source, has_copy), MEMBER_BOOL},
    {"prelude_at", offsetof(struct test_source, prelude_at), MEMBER_U32},
    {"prelude", offsetof(struct test_source, prelude), MEMBER_TEXT},
    {0},
};

static const struct member site_members[] = {
    {"id", offsetof(struct source_site, id), MEMBER_U32},
    {"kind", offsetof(struct source_site, kind), MEMBER_U32},
    {"start", offsetof(struct source_site, initialiser.start), MEMBER_U32},
    {"end", offsetof(struct source_site, initialiser.end), MEMBER_U32},
    {"type", offsetof(struct source_site, type), MEMBER_TEXT},
    {"size", offsetof(struct source_site, scalar.size), MEMBER_U32},
    {"is_signed", offsetof(struct source_site, scalar.is_signed), MEMBER_BOOL},
    {"is_real", offsetof(struct source_site, scalar.is_real), MEMBER_BOOL},
    {"is_bool", offsetof(struct source_site, scalar.is_bool), MEMBER_BOOL},
    {"names", offsetof(struct source_site, names), MEMBER_WORDS},
    {0},
};

static const struct member span_members[] = {
    {"start", offsetof(struct span, start), MEMBER_U32},
    {"end", offsetof(struct span, end), MEMBER_U32},
    {0},
};

static const struct member test_members[] = {
    {"name", offsetof(struct test_case, name), MEMBER_TEXT},
    {"reason", offsetof(struct test_case, reason), MEMBER_TEXT},
    {"source", offsetof(struct test_case, source), MEMBER_U32},
    {"start", offsetof(struct test_case, span.start), MEMBER_U32},
    {"end", offsetof(struct test_case, span.end), MEMBER_U32},
    {"startup", offsetof(struct test_case, startup), MEMBER_TEXT},
    {"cleanup", offsetof(struct test_case, cleanup), MEMBER_TEXT},
    {"is_removable", offsetof(struct test_case, is_removable), MEMBER_BOOL},
    {0},
};

static const struct member driver_members[] = {
    {"name", offsetof(struct suite_driver, driver.name), MEMBER_TEXT},
    {"home", offsetof(struct suite_driver, driver.home), MEMBER_TEXT},
    {"is_once", offsetof(struct suite_driver, driver.is_once), MEMBER_BOOL},
    {"test", offsetof(struct suite_driver, test), MEMBER_U32},
    {"microseconds", offsetof(struct suite_driver, microseconds), MEMBER_U32},
    {0},
};

static const struct member slot_members[] = {
    {"site", offsetof(struct driver_slot, site), MEMBER_U32},
    {"role", offsetof(struct driver_slot, role), MEMBER_U32},
    {"unit", offsetof(struct driver_slot, unit), MEMBER_U32},
    {"follows", offsetof(struct driver_slot, follows), MEMBER_U32},
    {"is_signed", offsetof(struct driver_slot, is_signed), MEMBER_BOOL},
    {"is_text", offsetof(struct driver_slot, is_text), MEMBER_BOOL},
    {"is_terminated", offsetof(struct driver_slot, is_terminated), MEMBER_BOOL},
    {"low", offsetof(struct driver_slot, low), MEMBER_I64},
    {"high", offsetof(struct driver_slot, high), MEMBER_I64},
    {"seed_hash", offsetof(struct driver_slot, seed_hash), MEMBER_I64},
    {"path", offsetof(struct driver_slot, path), MEMBER_TEXT},
    {0},
};

static json_t *add_list(json_t *object, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(object, key, list);
    return list;
}

static json_t *add_item(json_t *list, const struct member *members, const void *record)
{
    json_t *item = record_write(json_object(), members, record);
    json_array_append_new(list, item);
    return item;
}

static void add_choices(json_t *object, const int64_t *choices, size_t count)
{
    json_t *list = add_list(object, "choices");
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(choices[i]));
}

static void write_source(json_t *sources, const struct test_source *source)
{
    json_t *sites = add_list(add_item(sources, source_members, source), "sites");
    for (size_t i = 0; i < source->site_count; i++) {
        const struct source_site *site = source->sites[i];
        if (!site->id || site->is_off || !site_replaces(site->kind))
            continue;
        json_t *json = add_item(sites, site_members, site), *spans = add_list(json, "spans");
        for (size_t j = 0; j < site->span_count; j++)
            add_item(spans, span_members, &site->spans[j]);
        add_choices(json, site->choices, site->names.count);
    }
}

bool suite_save(const struct suite *suite, const char *path, struct error *error)
{
    json_t *root = json_pack("{ss si}", "format", FORMAT, "version", DRIVERS_VERSION);
    record_write(root, suite_members, suite);
    json_t *tests = add_list(root, "tests"), *sources = add_list(root, "sources");
    json_t *drivers = add_list(root, "drivers");
    for (size_t i = 0; i < suite->test_count; i++)
        add_item(tests, test_members, &suite->tests[i]);
    for (size_t i = 0; i < suite->source_count; i++)
        write_source(sources, suite->sources[i]);
    for (size_t i = 0; i < suite->driver_count; i++) {
        const struct driver *driver = &suite->drivers[i].driver;
        json_t *slots = add_list(add_item(drivers, driver_members, &suite->drivers[i]), "slots");
        for (const struct driver_slot *slot = driver->slots;
             slot < driver->slots + driver->slot_count; slot++)
            add_choices(add_item(slots, slot_members, slot), slot->choices, slot->choice_count);
    }
    return json_file_save(path, root, JSON_INDENT(1), error);
}

static int64_t *read_choices(struct arena *arena, const json_t *object, size_t *count)
{
    const json_t *list = json_object_get(object, "choices");
    *count = json_array_size(list);
    int64_t *choices = arena_alloc(arena, (*count + 1) * sizeof *choices);
    for (size_t i = 0; i < *count; i++)
        choices[i] = json_integer_value(json_array_get(list, i));
    return choices;
}

static bool read_site(struct arena *arena, const json_t *json, struct source_site *site)
{
    const json_t *spans = json_object_get(json, "spans");
    size_t choices = 0;
    site->choices = read_choices(arena, json, &choices);
    site->span_count = json_array_size(spans);
    site->spans = arena_alloc(arena, (site->span_count + 1) * sizeof *site->spans);
    for (size_t i = 0; i < site->span_count; i++)
        if (!record_read(arena, json_array_get(spans, i), span_members, &site->spans[i]))
            return false;
    return record_read(arena, json, site_members, site) && site_replaces(site->kind) &&
           site->type && site->names.count == choices && site->scalar.size - 1 < sizeof(uint64_t);
}

static bool read_source(struct suite *suite, const json_t *json)
{
    struct arena *arena = &suite->arena;
    struct test_source *source = arena_alloc(arena, sizeof *source);
    const json_t *sites = json_object_get(json, "sites");
    ARENA_PUSH(arena, suite->sources, suite->source_count, source);
    for (size_t i = 0; i < json_array_size(sites); i++) {
        struct source_site *site = arena_alloc(arena, sizeof *site);
        if (!read_site(arena, json_array_get(sites, i), site))
            return false;
        ARENA_PUSH(arena, source->sites, source->site_count, site);
    }
    return record_read(arena, json, source_members, source) && source->path && source->framework &&
           source->prelude;
}

static bool read_test(struct suite *suite, const json_t *json)
{
    struct test_case test = {0};
    bool is_sound = record_read(&suite->arena, json, test_members, &test) && test.name &&
                    test.reason && test.source < suite->source_count;
    ARENA_PUSH(&suite->arena, suite->tests, suite->test_count, test);
    return is_sound;
}

static bool is_sound_slot(const struct driver_slot *slot, size_t index)
{
    bool has_size = slot->role == ROLE_BYTES || slot->role == ROLE_FILE;
    return slot->follows <= index && slot->unit - 1 < sizeof(uint64_t) &&
           (slot->role != ROLE_FILE || slot->path) && slot->low > INT64_MIN / 2 &&
           slot->high < INT64_MAX / 2 &&
           (!has_size || (slot->low >= 0 && slot->low <= slot->high && slot->high <= INT32_MAX));
}

static bool read_driver(struct suite *suite, const json_t *json)
{
    const json_t *list = json_object_get(json, "slots");
    size_t count = json_array_size(list);
    struct driver_slot *slots = arena_alloc(&suite->arena, (count + 1) * sizeof *slots);
    for (size_t i = 0; i < count; i++) {
        size_t choices = 0;
        slots[i].choices = read_choices(&suite->arena, json_array_get(list, i), &choices);
        slots[i].choice_count = (uint32_t)choices;
        if (!record_read(&suite->arena, json_array_get(list, i), slot_members, &slots[i]) ||
            !is_sound_slot(&slots[i], i))
            return false;
    }
    struct suite_driver driver = {.driver = {.slots = slots, .slot_count = (uint32_t)count}};
    bool is_sound = record_read(&suite->arena, json, driver_members, &driver) &&
                    driver.driver.name && driver.driver.home && driver.test < suite->test_count;
    ARENA_PUSH(&suite->arena, suite->drivers, suite->driver_count, driver);
    return is_sound;
}

static bool read_each(struct suite *suite, const json_t *root, const char *key,
                      bool (*read)(struct suite *suite, const json_t *json))
{
    const json_t *list = json_object_get(root, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(suite, json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

bool suite_load(struct suite *suite, const char *path, struct error *error)
{
    struct buffer text = {0};
    if (!file_read(path, LIMIT_SUITE_SIZE, &text, error))
        return false;
    json_t *root = json_loadb(buffer_text(&text), text.size, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    bool loaded = version == DRIVERS_VERSION &&
                  record_read(&suite->arena, root, suite_members, suite) &&
                  suite->checks <= CHECKS_NULL && read_each(suite, root, "sources", read_source) &&
                  read_each(suite, root, "tests", read_test) &&
                  read_each(suite, root, "drivers", read_driver);
    if (version_check(path, version, DRIVERS_VERSION, error) && !loaded)
        error_format(error, "%s is damaged; run 'callfuzz drivers' again", path);
    json_decref(root);
    buffer_free(&text);
    return loaded;
}
