#include "learn/sheet.h"

#include "base/hash.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHANGES = 1 << 30,
};

void sheet_free(struct sheet *sheet)
{
    table_free(&sheet->by_key);
    arena_free(&sheet->arena);
    *sheet = (struct sheet){0};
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
static void put(struct sheet *sheet, const char *line, size_t length, uint32_t changes)
{
    size_t own = rule_length(line, length);
    uint64_t key = hash_bytes(line, own, 0);
    struct sheet_row *row = table_get(&sheet->by_key, key);
    if (own == 0 || (row && row->changes >= changes))
        return;
    if (!row) {
        row = arena_alloc(&sheet->arena, sizeof *row);
        table_put(&sheet->by_key, key, row);
        ARENA_PUSH(&sheet->arena, sheet->rows, sheet->count, row);
    }
    int kept = (int)(changes % 2 ? length : own);
    *row = (struct sheet_row){arena_format(&sheet->arena, "%.*s", kept, line), key, changes};
}

void sheet_add_lines(struct sheet *sheet, const char *text)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        size_t length = strcspn(text, "\r\n");
        put(sheet, text, length, 1);
        text += length;
    }
}

void sheet_add_rules(struct sheet *sheet, const struct rules *rules)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->source == SOURCE_FAULT)
            rules_print_learned(rules->items[i], &text);
    sheet_add_lines(sheet, buffer_text(&text));
    buffer_free(&text);
}

struct sheet_row *sheet_find(const struct sheet *sheet, const struct sheet_row *like)
{
    return table_get(&sheet->by_key, like->key);
}

bool sheet_holds_rule(const struct sheet *sheet, const struct rule *rule)
{
    struct buffer text = {0};
    rule_print(rule, &text);
    const char *line = buffer_text(&text);
    uint64_t key = hash_bytes(line, rule_length(line, text.size), 0);
    buffer_free(&text);
    return sheet_is_held(table_get(&sheet->by_key, key));
}

// Gives each rule that holds in `in`, and not in `not_in`, the state `held`.
static bool set_difference(struct sheet *sheet, const struct sheet *in, const struct sheet *not_in,
                           bool held)
{
    bool changed = false;
    for (size_t i = 0; i < in->count; i++) {
        const struct sheet_row *row = in->rows[i];
        const struct sheet_row *own = sheet_find(sheet, row);
        if (!sheet_is_held(row) || sheet_is_held(sheet_find(not_in, row)) ||
            sheet_is_held(own) == held)
            continue;
        put(sheet, row->line, strlen(row->line), own ? own->changes + 1 : 1);
        changed = true;
    }
    return changed;
}

bool sheet_follow(struct sheet *sheet, const struct sheet *before, const struct sheet *after)
{
    bool dropped = set_difference(sheet, before, after, false);
    return set_difference(sheet, after, before, true) || dropped;
}

bool sheet_merge(struct sheet *sheet, const char *name, const char *text, struct error *error)
{
    long long version = version_after(HISTORY_HEADING, text);
    if (version < 1 || version > HISTORY_VERSION)
        return version_check(name, version, HISTORY_VERSION, error);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char *line = NULL;
        unsigned long changes = strtoul(text, &line, 10);
        if (changes > 0 && changes < MOST_CHANGES && line < end && *line == ' ')
            put(sheet, line + 1, (size_t)(end - line - 1), (uint32_t)changes);
    }
    return true;
}

void sheet_print(const struct sheet *sheet, struct buffer *out)
{
    buffer_format(out, HISTORY_HEADING "%d\n", HISTORY_VERSION);
    for (size_t i = 0; i < sheet->count; i++)
        buffer_format(out, "%u %s\n", sheet->rows[i]->changes, sheet->rows[i]->line);
}
