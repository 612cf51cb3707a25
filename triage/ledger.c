// A heading, then a line for each program: its hash, and the id of its finding.
#include "triage/ledger.h"

#include "base/file.h"
#include "base/version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_LEDGER_SIZE = 256 << 20,
};

struct ledger_entry {
    uint64_t hash;
    const char *id; // NULL once forgotten.
};

void ledger_load(struct ledger *ledger, const char *path)
{
    struct buffer text = {0};
    if (file_read(path, LIMIT_LEDGER_SIZE, &text, NULL) &&
        version_after(TRIAGE_LEDGER_HEADING, buffer_text(&text)) == TRIAGE_LEDGER_VERSION) {
        char *rest = strchr(buffer_text(&text), '\n');
        for (char *line; (line = strsep(&rest, "\n"));) {
            char *id = NULL;
            uint64_t hash = strtoull(line, &id, 16);
            if (*id == ' ')
                ledger_note(ledger, hash, id + 1);
        }
    }
    buffer_free(&text);
}

bool ledger_save(const struct ledger *ledger, const char *path, struct error *error)
{
    struct buffer text = {0};
    buffer_format(&text, TRIAGE_LEDGER_HEADING "%d\n", TRIAGE_LEDGER_VERSION);
    for (size_t i = 0; i < ledger->count; i++)
        if (ledger->entries[i]->id)
            buffer_format(&text, "%016" PRIx64 " %s\n", ledger->entries[i]->hash,
                          ledger->entries[i]->id);
    bool saved = file_write(path, text.data, text.size, error);
    buffer_free(&text);
    return saved;
}

void ledger_free(struct ledger *ledger)
{
    table_free(&ledger->by_hash);
    arena_free(&ledger->arena);
}

const char *ledger_find(const struct ledger *ledger, uint64_t hash)
{
    const struct ledger_entry *entry = table_get(&ledger->by_hash, hash);
    return entry ? entry->id : NULL;
}

void ledger_note(struct ledger *ledger, uint64_t hash, const char *id)
{
    struct ledger_entry *entry = table_get(&ledger->by_hash, hash);
    if (!entry) {
        entry = arena_alloc(&ledger->arena, sizeof *entry);
        table_put(&ledger->by_hash, hash, entry);
        ARENA_PUSH(&ledger->arena, ledger->entries, ledger->count, entry);
    }
    *entry = (struct ledger_entry){hash, arena_format(&ledger->arena, "%s", id)};
}

void ledger_forget(struct ledger *ledger, const char *id)
{
    for (size_t i = 0; i < ledger->count; i++)
        if (ledger->entries[i]->id && strcmp(ledger->entries[i]->id, id) == 0)
            ledger->entries[i]->id = NULL;
}
