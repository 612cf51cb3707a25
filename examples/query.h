// A small library for the query part of a URL, such as "name=Ada&city=New%20York".
#ifndef QUERY_H
#define QUERY_H

#include <stddef.h>

typedef struct query query;

// An empty query, or NULL when memory runs out.
query *query_new(void);
// Reads `size` bytes, which need no terminator. NULL when they are not a query.
query *query_parse(const char *data, size_t size);
void query_free(query *query);

size_t query_count(const query *query);
// The first value of `key`, or NULL. It lasts until the query changes.
const char *query_get(const query *query, const char *key);
// These return 0, or -1 when memory runs out or there is no such key.
int query_add(query *query, const char *key, const char *value);
int query_remove(query *query, const char *key);

// Writes at most `size` bytes, the last a terminator. Returns the length of the whole text.
size_t query_format(const query *query, char *buffer, size_t size);

#endif
