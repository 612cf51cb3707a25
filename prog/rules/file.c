// Reads and writes rules files. In learned.rules, the comment after a rule is its evidence:
//
//     func f[$0] = $non_null // fault: f read address 0 [witnesses/0123456789abcdef]
#include "base/file.h"
#include "base/version.h"
#include "prog/rules/index.h"

#include <stdlib.h>
#include <string.h>

#define LEARNED_HEADING "// Rules that callfuzz learned, format "

enum {
    LEARNED_VERSION = 1,
    HEADING_SIZE = 128,
};

// The first of `marks` outside a string, or `end`. A slash counts only as the start of a comment.
static const char *find_mark(const char *text, const char *end, const char *marks)
{
    for (bool quoted = false; text < end; text++) {
        bool has_more = text + 1 < end;
        if (!quoted && *text && strchr(marks, *text) &&
            (*text != '/' || (has_more && text[1] == '/')))
            break;
        quoted ^= *text == '"';
        text += quoted && *text == '\\' && has_more;
    }
    return text;
}

const char *rules_find_comment(const char *line, const char *end)
{
    return find_mark(line, end, "/");
}

// Gives the last character that is left.
static char *trim(char *text)
{
    char *last = text + strlen(text) - 1;
    while (*last == ' ')
        *last-- = 0;
    return last;
}

static void read_evidence(struct arena *arena, struct rule *rule, const char *text, const char *end)
{
    char *comment = arena_format(arena, "%.*s", (int)(end - text), text);
    for (char *c = comment; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    char *evidence = strstr(comment, ": ");
    if (!evidence)
        return;
    *evidence = 0;
    for (enum rule_basis basis = 0; basis < RULE_BASES; basis++)
        if (strcmp(comment + strspn(comment, "/ "), rule_basis_names[basis]) == 0)
            rule->basis = basis;
    *evidence = ':';
    char *last = trim(evidence);
    char *open = strrchr(evidence, '[');
    if (open && open[-1] == ' ' && *last == ']') {
        open[-1] = *last = 0;
        rule->witness = open[1] ? open + 1 : NULL;
        trim(evidence);
    }
    rule->evidence = evidence[1] && evidence[2] ? evidence + 2 : NULL;
}

static bool at_line_end(struct scanner *scanner)
{
    char next = scan_peek(scanner);
    return next == '\n' || next == '\r' || scan_at_end(scanner);
}

struct reader {
    struct rules *rules;
    struct scanner scanner;
    enum rule_source source;
    struct arena arena;
    const char *line_end, *comment; // Of the line in hand, which may have many rules.
};

// Gives where the rule that starts at `text` ends, after its `;` if it has one.
static const char *rule_end(const struct reader *reader, const char *text)
{
    const char *end = find_mark(text, reader->line_end, ";/#");
    return end < reader->line_end && *end == ';' ? end + 1 : reader->line_end;
}

// Warns of a rule and goes on. A learned line is kept whole, for when it suits again.
static void pass_over(struct reader *reader, const char *start)
{
    struct scanner *scanner = &reader->scanner;
    buffer_format(&reader->rules->warnings, "%s\n", scanner->error->text);
    scanner->failed = false;
    scanner->next = reader->source == SOURCE_USER ? rule_end(reader, start) : reader->line_end;
    if (reader->source != SOURCE_USER)
        buffer_format(&reader->rules->unread, "%.*s\n", (int)(reader->line_end - start), start);
}

// A mistake of the user's leaves the scanner failed.
static void read_rule(struct reader *reader)
{
    struct scanner *scanner = &reader->scanner;
    const char *start = scanner->next;
    if (start >= reader->line_end) {
        reader->line_end = scan_line_end(scanner);
        reader->comment = rules_find_comment(start, reader->line_end);
    }
    struct rule *found = NULL;
    uint32_t count = 0;
    arena_clear(&reader->arena);
    enum rule_parse_status status = rule_parse(scanner, &reader->arena, &found, &count);
    if (status == PARSE_OK && !scan_accept(scanner, ";") && !at_line_end(scanner) &&
        !scan_expected(scanner, "the end of the rule"))
        status = PARSE_WRONG;
    bool is_users = reader->source == SOURCE_USER;
    // What is left of a user's rule stands.
    bool stands = status == PARSE_OK || (status == PARSE_STALE && is_users);
    for (uint32_t i = 0; stands && i < count; i++) {
        found[i].source = reader->source;
        if (!is_users)
            read_evidence(&reader->arena, &found[i], reader->comment, reader->line_end);
        rules_add(reader->rules, &found[i]);
    }
    if (status == PARSE_STALE || (status == PARSE_WRONG && !is_users))
        pass_over(reader, start);
}

bool rules_check_version(const char *name, const char *text, size_t size, struct error *error)
{
    // An editor may have saved it with a byte-order mark, or as UTF-16.
    struct scanner scanner;
    scan_start(&scanner, NULL, name, text, MIN_OF(size, HEADING_SIZE), NULL);
    char heading[HEADING_SIZE + 1] = {0};
    if (size)
        memcpy(heading, scanner.start, MIN_OF(scanner.end - scanner.start, HEADING_SIZE));
    scan_finish(&scanner);
    return version_check(name, version_after(LEARNED_HEADING, heading), LEARNED_VERSION, error);
}

bool rules_read(struct rules *rules, const char *name, const char *text, size_t size,
                enum rule_source source, struct error *error)
{
    if (!rules_check_version(name, text, size, error))
        return false;
    struct error mistake;
    struct reader reader = {.rules = rules, .source = source};
    struct scanner *scanner = &reader.scanner;
    scan_start(scanner, rules->api, name, text, size, &mistake);
    scanner->by_line = true;
    reader.line_end = scanner->start;
    while (!scan_at_end(scanner)) {
        if (at_line_end(scanner))
            scanner->next++;
        else
            read_rule(&reader);
    }
    arena_free(&reader.arena);
    return scan_finish(scanner) || error_set(error, "%s", mistake.text);
}

bool rules_parse(struct rules *rules, const char *name, const char *text, size_t size,
                 enum rule_source source, struct error *error)
{
    bool is_read = rules_read(rules, name, text, size, source, error);
    rules_index(rules);
    return is_read;
}

static bool load_file(struct rules *rules, const char *dir, const char *name,
                      enum rule_source source, struct error *error)
{
    char *path = memory_format("%s/%s", dir, name);
    struct buffer text = {0};
    bool loaded = !file_exists(path) ||
                  (file_read(path, LIMIT_RULES_SIZE, &text, error) &&
                   rules_read(rules, path, (const char *)text.data, text.size, source, error));
    buffer_free(&text);
    free(path);
    return loaded;
}

struct rules *rules_load(struct api *api, const char *dir, struct error *error)
{
    struct rules *rules = rules_new_empty(api);
    rules_add_hints(rules);
    if (!load_file(rules, dir, "learned.rules", SOURCE_FAULT, error) ||
        !load_file(rules, dir, "user.rules", SOURCE_USER, error)) {
        rules_free(rules);
        return NULL;
    }
    rules_index(rules);
    return rules;
}

static int compare_rules(const void *a, const void *b)
{
    const struct rule *left = *(const struct rule *const *)a;
    const struct rule *right = *(const struct rule *const *)b;
    int order = rule_compare_places(left, right);
    return order ? order : (int)left->kind - (int)right->kind;
}

void rules_print_learned(const struct rule *rule, struct buffer *out)
{
    rule_print(rule, out);
    size_t start = out->size;
    if (rule->evidence || rule->witness)
        buffer_format(out, " // %s: %s", rule_origin(rule), rule->evidence ? rule->evidence : "");
    // Evidence that ends in brackets of its own would be read as having a witness.
    if (rule->witness || (rule->evidence && out->data[out->size - 1] == ']'))
        buffer_format(out, " [%s]", rule->witness ? rule->witness : "");
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] < ' ' ? ' ' : out->data[i];
    buffer_append(out, "\n", 1);
}

size_t rules_size_within(const struct buffer *lines, size_t limit)
{
    size_t size = MIN_OF(lines->size, limit);
    while (size > 0 && lines->data[size - 1] != '\n')
        size--;
    return size;
}

bool rules_save(const struct rules *rules, const char *dir, struct error *error)
{
    struct arena arena = {0};
    struct rule **sorted = arena_copy(&arena, rules->items, rules->count * sizeof(struct rule *));
    qsort(sorted, rules->count, sizeof(struct rule *), compare_rules);
    struct buffer text = {0};
    buffer_format(&text,
                  LEARNED_HEADING "%d. It rewrites this file; put your own in user.rules.\n"
                                  "// In brackets is the program that taught each rule.\n",
                  LEARNED_VERSION);
    for (uint32_t i = 0; i < rules->count; i++)
        if (sorted[i]->source == SOURCE_FAULT)
            rules_print_learned(sorted[i], &text);
    buffer_append(&text, rules->unread.data, rules->unread.size);
    bool saved = file_write(file_join(&arena, dir, "learned.rules"), text.data,
                            rules_size_within(&text, LIMIT_RULES_SIZE), error);
    buffer_free(&text);
    arena_free(&arena);
    return saved;
}
