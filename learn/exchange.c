// learned.rules says which rules hold, and learned.history how often each has come and gone. The
// history is written second and always made to agree with the rules first. So a kill between the
// two loses nothing, and a line that a person deletes counts as dropped.
#include "learn/exchange.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/warning.h"
#include "base/words.h"
#include "prog/text/scan.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RULES "learned.rules"
#define HISTORY "learned.history"
#define WITNESSES "witnesses"
// In an instance's folder.
#define CARRIED_HISTORY "callfuzz_rules"
#define CARRIED_WITNESSES "callfuzz_witnesses"

enum {
    LIMIT_HISTORY_SIZE = 4 * LIMIT_RULES_SIZE,
};

struct merge {
    const struct exchange *exchange;
    struct error *error;
    struct arena arena;
    struct buffer text;
    struct rule_history history;
    struct file_list peers; // Every instance, of this machine or another.
};

static uint64_t stamp_file(const char *path, uint64_t stamp)
{
    struct stat status = {0};
    stat(path, &status);
    const uint64_t parts[] = {status.st_ino, (uint64_t)status.st_size,
                              (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return hash_bytes(parts, sizeof parts, stamp);
}

// An afl-fuzz that was started by hand may have its output elsewhere than in the campaign folder.
static struct file_list list_peers(struct arena *arena, const char *dir, const char *instance)
{
    struct file_list peers = {0};
    file_list(instance ? file_join(arena, instance, "..") : file_join(arena, dir, "out"), arena,
              &peers);
    return peers;
}

uint64_t exchange_stamp(const char *dir, const char *instance)
{
    struct arena arena = {0};
    struct file_list peers = list_peers(&arena, dir, instance);
    uint64_t stamp = stamp_file(file_join(&arena, dir, RULES), 0);
    for (size_t i = 0; i < peers.count; i++) {
        stamp = stamp_file(file_join(&arena, peers.paths[i], CARRIED_HISTORY), stamp);
        stamp = stamp_file(file_join(&arena, peers.paths[i], CARRIED_WITNESSES), stamp);
    }
    arena_free(&arena);
    return stamp;
}

// A missing file is empty.
static bool read_text(struct merge *merge, const char *path)
{
    merge->text.size = 0;
    return !file_exists(path) || file_read(path, LIMIT_HISTORY_SIZE, &merge->text, merge->error);
}

static bool read_rules(struct merge *merge, struct rule_history *history)
{
    const char *path = file_join(&merge->arena, merge->exchange->dir, RULES);
    struct buffer *text = &merge->text;
    if (!read_text(merge, path) ||
        !rules_check_version(path, buffer_text(text), text->size, merge->error))
        return false;
    // Read as rules_parse would, or a file that an editor has encoded anew would seem to have none.
    struct scanner scanner;
    scan_start(&scanner, NULL, path, buffer_text(text), text->size, merge->error);
    int length = (int)(scanner.end - scanner.start);
    rule_history_add_lines(history, arena_format(&merge->arena, "%.*s", length, scanner.start));
    return scan_finish(&scanner);
}

static bool read_history(struct merge *merge)
{
    const char *path = file_join(&merge->arena, merge->exchange->dir, HISTORY);
    return read_text(merge, path) &&
           rule_history_merge(&merge->history, path, buffer_text(&merge->text), merge->error);
}

// A copy may be under way or belong to another user, so one that cannot be read is passed over.
static bool merge_peers(struct merge *merge)
{
    struct buffer *text = &merge->text;
    struct table seen = {0};
    bool merged = true;
    for (size_t i = 0; merged && i < merge->peers.count; i++) {
        const char *path = file_join(&merge->arena, merge->peers.paths[i], CARRIED_HISTORY);
        if (!file_read(path, LIMIT_HISTORY_SIZE, text, NULL))
            continue;
        uint64_t hash = hash_bytes(text->data, text->size, 0);
        if (!table_get(&seen, hash))
            merged = rule_history_merge(&merge->history, path, buffer_text(text), merge->error);
        table_put(&seen, hash, &seen);
    }
    table_free(&seen);
    return merged;
}

// By way of a set of rules, which sorts them and gives each its one spelling.
static bool write_rules(struct merge *merge, const struct rule_history *history)
{
    struct buffer *text = &merge->text;
    text->size = 0;
    for (size_t i = 0; i < history->count; i++)
        if (rule_history_is_held(history->rows[i]))
            buffer_format(text, "%s\n", history->rows[i]->line);
    struct rules *rules = rules_new_empty(merge->exchange->api);
    bool written =
        rules_read(rules, RULES, buffer_text(text), text->size, SOURCE_FAULT, merge->error) &&
        rules_save(rules, merge->exchange->dir, merge->error);
    rules_free(rules);
    return written;
}

// A file that would stay the same is left alone, or the others would read it again for ever.
static bool write_history(struct merge *merge, const char *folder, const char *name)
{
    const char *path = file_join(&merge->arena, folder, name);
    struct buffer wanted = {0};
    rule_history_print(&merge->history, &wanted);
    wanted.size = rules_size_within(&wanted, LIMIT_HISTORY_SIZE);
    bool written =
        file_holds(path, &wanted) || file_write(path, wanted.data, wanted.size, merge->error);
    buffer_free(&wanted);
    return written;
}

// The plain name of a rule's witness, or NULL. The line may come from anywhere.
static const char *witness_of(struct arena *arena, const struct rule_history_row *row)
{
    static const char opening[] = "[" WITNESSES "/";
    const char *name = strrchr(row->line, '[');
    if (!rule_history_is_held(row) || !name || strncmp(name, opening, strlen(opening)) != 0)
        return NULL;
    name += strlen(opening);
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && name[length] == ']' ? arena_format(arena, "%.*s", (int)length, name) : NULL;
}

// Nothing is done when the file is there already, or is not to be had.
static bool pass_witness(struct merge *merge, const char *name, const char *from_folder,
                         const char *to_folder)
{
    const char *from = file_join(&merge->arena, from_folder, name);
    const char *to = file_join(&merge->arena, to_folder, name);
    return file_exists(to) || access(from, R_OK) != 0 ||
           (file_make_folder(to_folder, merge->error) && file_share(from, to, merge->error));
}

// Without its witness, a rule could never be dropped on the machine that it travels to.
static bool pass_witnesses(struct merge *merge)
{
    struct arena *arena = &merge->arena;
    const char *instance = merge->exchange->instance;
    const char *own = file_join(arena, merge->exchange->dir, WITNESSES);
    const char *carried = instance ? file_join(arena, instance, CARRIED_WITNESSES) : NULL;
    bool passed = true;
    for (size_t i = 0; passed && i < merge->history.count; i++) {
        const char *name = witness_of(arena, merge->history.rows[i]);
        size_t peers = name && !file_exists(file_join(arena, own, name)) ? merge->peers.count : 0;
        for (size_t j = 0; passed && j < peers; j++)
            passed = pass_witness(merge, name,
                                  file_join(arena, merge->peers.paths[j], CARRIED_WITNESSES), own);
        passed = passed && (!name || !carried || pass_witness(merge, name, own, carried));
    }
    return passed;
}

// The file may as well have been cut short as edited.
static void announce_deletions(const struct rule_history *history, const struct rule_history *rules)
{
    size_t count = 0;
    for (size_t i = 0; i < history->count; i++)
        count += rule_history_is_held(history->rows[i]) &&
                 !rule_history_is_held(rule_history_find(rules, history->rows[i]));
    if (count)
        warning_print(RULES " has lost %zu rule%s, which will not hold unless learned anew", count,
                      plural(count));
}

static bool synchronise(struct merge *merge, struct rule_history *rules)
{
    const struct exchange *exchange = merge->exchange;
    struct rule_history *history = &merge->history;
    if (!read_rules(merge, rules) || !read_history(merge))
        return false;
    announce_deletions(history, rules);
    rule_history_follow(history, history, rules);
    rule_history_follow(history, exchange->before, exchange->after);
    if (!merge_peers(merge))
        return false;
    if (rule_history_follow(rules, rules, history)) {
        rule_history_free(rules);
        if (!write_rules(merge, history) || !read_rules(merge, rules))
            return false;
        rule_history_follow(history, history, rules);
    }
    return history->count == 0 ||
           (pass_witnesses(merge) && write_history(merge, exchange->dir, HISTORY) &&
            (!exchange->instance || write_history(merge, exchange->instance, CARRIED_HISTORY)));
}

bool exchange_rules(const struct exchange *exchange, struct rule_history *merged,
                    struct error *error)
{
    struct merge merge = {.exchange = exchange, .error = error};
    int lock = file_lock(exchange->dir, true);
    merge.peers = list_peers(&merge.arena, exchange->dir, exchange->instance);
    bool done = synchronise(&merge, merged);
    if (lock >= 0)
        close(lock);
    rule_history_free(&merge.history);
    buffer_free(&merge.text);
    arena_free(&merge.arena);
    return done;
}
