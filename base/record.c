#include "base/record.h"

#include <stdint.h>

// A path need not be UTF-8, which a JSON string must. One that is not becomes a list of bytes.
static json_t *text_to_json(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json || !text)
        return json;
    json = json_array();
    for (; *text; text++)
        json_array_append_new(json, json_integer((unsigned char)*text));
    return json;
}

static const char *text_from_json(struct arena *arena, const json_t *json)
{
    if (json_is_string(json))
        return arena_format(arena, "%s", json_string_value(json));
    if (!json_is_array(json))
        return NULL;
    char *text = arena_alloc(arena, json_array_size(json) + 1);
    for (size_t i = 0; i < json_array_size(json); i++)
        text[i] = (char)json_integer_value(json_array_get(json, i));
    return text;
}

static json_t *words_to_json(const struct words *words)
{
    json_t *list = json_array();
    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(list, text_to_json(words->items[i]));
    return list;
}

static json_t *member_to_json(enum member_kind kind, const void *field)
{
    switch (kind) {
    case MEMBER_BOOL:
        return json_boolean(*(const bool *)field);
    case MEMBER_U32:
        return json_integer(*(const uint32_t *)field);
    case MEMBER_I64:
        return json_integer(*(const int64_t *)field);
    case MEMBER_TEXT:
        return text_to_json(*(const char *const *)field);
    default:
        return words_to_json(field);
    }
}

json_t *record_write(json_t *json, const struct member *members, const void *record)
{
    for (const struct member *member = members; member->key; member++)
        json_object_set_new(json, member->key,
                            member_to_json(member->kind, (const char *)record + member->offset));
    return json;
}

static bool words_from_json(struct arena *arena, const json_t *json, struct words *words)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *text = text_from_json(arena, json_array_get(json, i));
        if (!text)
            return false;
        words_add(arena, words, text);
    }
    return json_is_array(json);
}

static bool member_from_json(struct arena *arena, const json_t *json, enum member_kind kind,
                             void *field)
{
    json_int_t number = json_integer_value(json);
    switch (kind) {
    case MEMBER_BOOL:
        *(bool *)field = json_is_true(json);
        return json_is_boolean(json);
    case MEMBER_U32:
        *(uint32_t *)field = (uint32_t)number;
        return json_is_integer(json) && number >= 0 && number <= UINT32_MAX;
    case MEMBER_I64:
        *(int64_t *)field = number;
        return json_is_integer(json);
    case MEMBER_TEXT:
        *(const char **)field = text_from_json(arena, json);
        return true;
    default:
        return words_from_json(arena, json, field);
    }
}

bool record_read(struct arena *arena, const json_t *json, const struct member *members,
                 void *record)
{
    for (const struct member *member = members; member->key; member++)
        if (!member_from_json(arena, json_object_get(json, member->key), member->kind,
                              (char *)record + member->offset))
            return false;
    return true;
}
