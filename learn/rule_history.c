#include "learn/rule_history.h"

#include "base/hash.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHANGES = 1 << 30,
};

void rule_history_free(struct rule_history *history)
{
    table_free(&history->by_key);
    arena_free(&history->arena);
    *history = (struct rule_history){0};
}

// The length of a line without its comment and the spaces before that.
static size_t rule_length(const char *line, size_t length)
{
    size_t end = (size_t)(rules_find_comment(line, line + length) - line);
    while (end > 0 && line[end - 1] == ' ')
        end--;
    return end;
}

// Keeps whichever account of the rule has the higher count.
static void put(struct rule_history *history, const char *line, size_t length, uint32_t changes)
{
    size_t own = rule_length(line, length);
    uint64_t key = hash_bytes(line, own, 0);
    struct rule_history_row *row = table_get(&history->by_key, key);
    if (own == 0 || (row && row->changes >= changes))
        return;
    if (!row) {
        row = arena_alloc(&history->arena, sizeof *row);
        table_put(&history->by_key, key, row);
        ARENA_PUSH(&history->arena, history->rows, history->count, row);
    }
    int kept = (int)(changes % 2 ? length : own);
    *row =
        (struct rule_history_row){arena_format(&history->arena, "%.*s", kept, line), key, changes};
}

void rule_history_add_lines(struct rule_history *history, const char *text)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        size_t length = strcspn(text, "\r\n");
        put(history, text, length, 1);
        text += length;
    }
}

void rule_history_add_rules(struct rule_history *history, const struct rules *rules)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->source == SOURCE_FAULT)
            rules_print_learned(rules->items[i], &text);
    rule_history_add_lines(history, buffer_text(&text));
    buffer_free(&text);
}

struct rule_history_row *rule_history_find(const struct rule_history *history,
                                           const struct rule_history_row *like)
{
    return table_get(&history->by_key, like->key);
}

bool rule_history_holds_rule(const struct rule_history *history, const struct rule *rule)
{
    struct buffer text = {0};
    rule_print(rule, &text);
    const char *line = buffer_text(&text);
    uint64_t key = hash_bytes(line, rule_length(line, text.size), 0);
    buffer_free(&text);
    return rule_history_is_held(table_get(&history->by_key, key));
}

// Gives each rule that holds in `in`, and not in `not_in`, the state `held`.
static bool set_difference(struct rule_history *history, const struct rule_history *in,
                           const struct rule_history *not_in, bool held)
{
    bool changed = false;
    for (size_t i = 0; i < in->count; i++) {
        const struct rule_history_row *row = in->rows[i];
        const struct rule_history_row *own = rule_history_find(history, row);
        if (!rule_history_is_held(row) || rule_history_is_held(rule_history_find(not_in, row)) ||
            rule_history_is_held(own) == held)
            continue;
        put(history, row->line, strlen(row->line), own ? own->changes + 1 : 1);
        changed = true;
    }
    return changed;
}

bool rule_history_follow(struct rule_history *history, const struct rule_history *before,
                         const struct rule_history *after)
{
    bool dropped = set_difference(history, before, after, false);
    return set_difference(history, after, before, true) || dropped;
}

bool rule_history_merge(struct rule_history *history, const char *name, const char *text,
                        struct error *error)
{
    long long version = version_after(HISTORY_HEADING, text);
    if (version < 1 || version > HISTORY_VERSION)
        return version_check(name, version, HISTORY_VERSION, error);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char *line = NULL;
        unsigned long changes = strtoul(text, &line, 10);
        if (changes > 0 && changes < MOST_CHANGES && line < end && *line == ' ')
            put(history, line + 1, (size_t)(end - line - 1), (uint32_t)changes);
    }
    return true;
}

void rule_history_print(const struct rule_history *history, struct buffer *out)
{
    buffer_format(out, HISTORY_HEADING "%d\n", HISTORY_VERSION);
    for (size_t i = 0; i < history->count; i++)
        buffer_format(out, "%u %s\n", history->rows[i]->changes, history->rows[i]->line);
}
