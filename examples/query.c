// The library that `make demo` fuzzes. It has one planted bug, in decode().
#include "query.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    char *key;
    char *value;
};

struct query {
    struct pair *pairs;
    size_t count;
};

struct writer {
    char *buffer;
    size_t size;
    size_t length;
};

static const char DIGITS[] = "0123456789ABCDEF";

query *query_new(void)
{
    return calloc(1, sizeof(query));
}

void query_free(query *query)
{
    for (size_t i = 0; i < query_count(query); i++) {
        free(query->pairs[i].key);
        free(query->pairs[i].value);
    }
    if (query)
        free(query->pairs);
    free(query);
}

size_t query_count(const query *query)
{
    return query ? query->count : 0;
}

// Takes over both strings, either of which may be NULL after a failure.
static int append(query *query, char *key, char *value)
{
    struct pair *pairs = NULL;
    if (key && value)
        pairs = realloc(query->pairs, (query->count + 1) * sizeof *pairs);
    if (!pairs) {
        free(key);
        free(value);
        return -1;
    }
    pairs[query->count++] = (struct pair){key, value};
    query->pairs = pairs;
    return 0;
}

static int hex_value(char digit)
{
    const char *found = memchr(DIGITS, toupper((unsigned char)digit), sizeof DIGITS - 1);
    return found ? (int)(found - DIGITS) : -1;
}

static char *decode(const char *from, const char *end)
{
    char *value = malloc((size_t)(end - from) + 1);
    if (!value)
        return NULL;
    char *to = value;
    for (; from < end; from++) {
        if (*from != '%') {
            *to++ = *from == '+' ? ' ' : *from;
            continue;
        }
        // The bug: nothing checks that two more bytes follow, so "a=%" is read past its end.
        int high = hex_value(from[1]);
        int low = hex_value(from[2]);
        if (high < 0 || low < 0) {
            free(value);
            return NULL;
        }
        *to++ = (char)(high << 4 | low);
        from += 2;
    }
    *to = 0;
    return value;
}

static const char *find(const char *from, const char *end, char wanted)
{
    while (from < end && *from != wanted)
        from++;
    return from;
}

query *query_parse(const char *data, size_t size)
{
    query *query = data ? query_new() : NULL;
    for (size_t at = 0; query && at < size;) {
        const char *key = data + at;
        const char *end = find(key, data + size, '&');
        const char *equals = find(key, end, '=');
        if (equals == end ||
            append(query, strndup(key, (size_t)(equals - key)), decode(equals + 1, end)) != 0) {
            query_free(query);
            return NULL;
        }
        at = (size_t)(end - data) + 1;
    }
    return query;
}

static struct pair *find_pair(const query *query, const char *key)
{
    for (size_t i = 0; key && i < query_count(query); i++) {
        if (strcmp(query->pairs[i].key, key) == 0)
            return &query->pairs[i];
    }
    return NULL;
}

const char *query_get(const query *query, const char *key)
{
    const struct pair *pair = find_pair(query, key);
    return pair ? pair->value : NULL;
}

int query_add(query *query, const char *key, const char *value)
{
    return query && key && value ? append(query, strdup(key), strdup(value)) : -1;
}

int query_remove(query *query, const char *key)
{
    struct pair *pair = find_pair(query, key);
    if (!pair)
        return -1;
    free(pair->key);
    free(pair->value);
    query->count--;
    memmove(pair, pair + 1, (size_t)(query->pairs + query->count - pair) * sizeof *pair);
    return 0;
}

static void put(struct writer *writer, char byte)
{
    if (writer->length + 1 < writer->size) {
        writer->buffer[writer->length] = byte;
        writer->buffer[writer->length + 1] = 0;
    }
    writer->length++;
}

static void put_text(struct writer *writer, const char *text, bool encode)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (encode && !isalnum(byte)) {
            put(writer, '%');
            put(writer, DIGITS[byte >> 4]);
            put(writer, DIGITS[byte & 15]);
        } else {
            put(writer, *text);
        }
    }
}

size_t query_format(const query *query, char *buffer, size_t size)
{
    struct writer writer = {buffer, buffer ? size : 0, 0};
    if (writer.size > 0)
        buffer[0] = 0;
    for (size_t i = 0; i < query_count(query); i++) {
        if (i > 0)
            put(&writer, '&');
        put_text(&writer, query->pairs[i].key, false);
        put(&writer, '=');
        put_text(&writer, query->pairs[i].value, true);
    }
    return writer.length;
}
