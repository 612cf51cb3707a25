// A heading, then a line for each program: its hash, and the id of its finding if it has one. Any
// other standing starts with a slash, as no id can.
#include "triage/ledger.h"

#include "base/file.h"
#include "base/version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_LEDGER_SIZE = 256 << 20,
};

static const char *const marks[] = {
    [STANDING_FOUND] = "",       [STANDING_HARMLESS] = "",     [STANDING_EXPLAINED] = "/explained",
    [STANDING_STALE] = "/stale", [STANDING_UNFIT] = "/unfit ",
};

static void read_entry(struct ledger *ledger, uint64_t hash, const char *rest)
{
    enum standing standing = *rest ? STANDING_FOUND : STANDING_HARMLESS;
    for (enum standing other = STANDING_EXPLAINED; other <= STANDING_UNFIT; other++)
        if (strncmp(rest, marks[other], strlen(marks[other])) == 0)
            standing = other;
    ledger_note(ledger, hash, standing, rest + strlen(marks[standing]));
}

void ledger_load(struct ledger *ledger, const char *path)
{
    struct buffer text = {0};
    if (file_read(path, LIMIT_LEDGER_SIZE, &text, NULL) &&
        version_after(TRIAGE_LEDGER_HEADING, buffer_text(&text)) == TRIAGE_LEDGER_VERSION) {
        char *rest = strchr(buffer_text(&text), '\n');
        // A last line that was cut short after its hash would say that the program is harmless.
        for (char *line; (line = strsep(&rest, "\n")) && rest;) {
            char *id = NULL;
            uint64_t hash = strtoull(line, &id, 16);
            if (*id == ' ')
                read_entry(ledger, hash, id + 1);
        }
    }
    buffer_free(&text);
}

bool ledger_save(const struct ledger *ledger, const char *path, struct error *error)
{
    struct buffer text = {0};
    buffer_format(&text, TRIAGE_LEDGER_HEADING "%d\n", TRIAGE_LEDGER_VERSION);
    for (size_t i = 0; i < ledger->count; i++)
        buffer_format(&text, "%016" PRIx64 " %s%s\n", ledger->entries[i]->hash,
                      marks[ledger->entries[i]->standing], ledger->entries[i]->text);
    bool saved = file_write(path, text.data, text.size, error);
    buffer_free(&text);
    return saved;
}

void ledger_free(struct ledger *ledger)
{
    table_free(&ledger->by_hash);
    arena_free(&ledger->arena);
}

struct ledger_entry ledger_find(const struct ledger *ledger, uint64_t hash)
{
    const struct ledger_entry *entry = table_get(&ledger->by_hash, hash);
    return entry ? *entry : (struct ledger_entry){hash, STANDING_NEW, ""};
}

void ledger_note(struct ledger *ledger, uint64_t hash, enum standing standing, const char *text)
{
    struct ledger_entry *entry = table_get(&ledger->by_hash, hash);
    if (!entry) {
        entry = arena_alloc(&ledger->arena, sizeof *entry);
        table_put(&ledger->by_hash, hash, entry);
        ARENA_PUSH(&ledger->arena, ledger->entries, ledger->count, entry);
    }
    *entry = (struct ledger_entry){
        hash, standing, arena_format(&ledger->arena, "%.*s", (int)strcspn(text, "\n"), text)};
}

void ledger_outdate(struct ledger *ledger, enum standing standing, const char *text)
{
    for (size_t i = 0; i < ledger->count; i++) {
        struct ledger_entry *entry = ledger->entries[i];
        if (entry->standing == standing && strcmp(entry->text, text) == 0)
            *entry = (struct ledger_entry){entry->hash, STANDING_STALE, ""};
    }
}
