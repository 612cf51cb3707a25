#!/usr/bin/env bats
# Getting to the states in which a library does its work, with no rule and no sample.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# resume_until COMMAND...: in short campaigns, ten at most.
resume_until() {
    local seed
    for seed in 1 2 3 4 5 6 7 8 9 10; do
        # Until its only maker works, a campaign says that nothing was fuzzed.
        callfuzz fuzz work -V 3 -s "$seed" >&2 || true
        ! "$@" || return 0
    done
    return 1
}

has_bug_in() {
    callfuzz triage work --json | holds "any(.function == \"$1\" and .verdict == \"bug\")"
}

@test "a global is set to the value that a later call compares it with" {
    AFL_LLVM_CMPLOG=1 build_own 'void level_set(int level), level_run(void);' \
        'static int level;
         void level_set(int n) { level = n; }
         void level_run(void) { if (level == 471147) abort(); }' -O0
    resume_until has_bug_in level_run
}

has_reached_all() {
    callfuzz status work --json | holds '.functions | .reached == .total'
}

# The names are hashed, so no comparison gives them away.
@test "a key that was stored is looked up, though it is named like a file's path" {
    build_own 'struct shelf; struct item; struct shelf *shelf_new(void);
               void shelf_load(struct shelf *shelf, const char *text);
               struct item *shelf_find(struct shelf *shelf, const char *path); int item_size(const struct item *item);' \
        'struct item { unsigned long hash; int size; }; struct shelf { struct item item; };
         static struct item read_name(const char *text) {
             struct item item = {0};
             while (*text == 46) text++;
             for (; *text >= 97; text++) item.hash = item.hash * 1000003 + *text, item.size++;
             return item; }
         struct shelf *shelf_new(void) { return calloc(1, sizeof(struct shelf)); }
         void shelf_load(struct shelf *shelf, const char *text) { if (*text == 61) shelf->item = read_name(text + 1); }
         struct item *shelf_find(struct shelf *shelf, const char *path) {
             return (shelf->item.size > 3) & (*path >= 97) & (read_name(path).hash == shelf->item.hash) ? &shelf->item : 0; }
         int item_size(const struct item *item) { return item->size; }' -O0
    resume_until has_reached_all
}

# Its coverage is the same for any token, so only where it stops reading tells them apart.
@test "text is grown for a parser that is driven by a table" {
    build_own 'struct unit; struct unit *unit_parse(const char *text); int unit_size(const struct unit *unit);' \
        'struct unit { int size; };
         static const char *const words[] = {"UNIT", "IS", "BEGIN", "END", "OF", ":=", "NONE", "TYPE"};
         static const int wanted[] = {0, 8, 1, 2, 7, 8, 5, 4, 6, 3, 9};
         static int next(const char **at) {
             char word[16] = ""; int token = 8, size;
             *at += strspn(*at, " \n"); size = strcspn(*at, " \n");
             strncat(word, *at, size % 16); *at += size;
             for (int i = 0; i < 8; i++) token -= !strcmp(word, words[i]) * (8 - i);
             return size ? token : 9; }
         struct unit *unit_parse(const char *text) {
             for (int i = 0; i < 11; i++) if (next(&text) != wanted[i]) return 0;
             return calloc(1, sizeof(struct unit)); }
         int unit_size(const struct unit *unit) { return unit->size; }' -O0
    resume_until has_reached_all
}
