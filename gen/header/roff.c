// Only the requests that carry prose are known. Tables, examples and macro definitions are dropped.
#include "gen/header/roff.h"

#include "base/buffer.h"

#include <ctype.h>
#include <string.h>

struct page {
    struct arena *arena;
    struct words paragraphs;
    struct buffer text;
    const char *skip_to; // The request that ends what is being dropped, or NULL.
    bool in_font;
    bool in_synopsis;
};

static void end_paragraph(struct page *page)
{
    if (page->text.size)
        words_add(page->arena, &page->paragraphs, buffer_finish(&page->text, page->arena));
}

// The name in an escape: one character, "(xx" or "[name]". Moves past it.
static const char *take_name(struct page *page, const char **at)
{
    const char *name = *at + (**at == '(' || **at == '[');
    size_t size = **at == '[' ? strcspn(name, "]") : strnlen(name, **at == '(' ? 2 : 1);
    *at = name + size + (**at == '[' && name[size]);
    return arena_format(page->arena, "%.*s", (int)size, name);
}

static const char *glyph(const char *name)
{
    static const char *const glyphs[][2] = {
        {"- -- em en hy mi", "-"},
        {"e rs", "\\"},
        {"lq rq dq L\" R\"", "\""},
        {"aq Aq cq oq", "'"},
        {"<= Le", "<="},
        {">= Ge", ">="},
        {"Lt", "<"},
        {"Gt", ">"},
        {"~", " "},
    };
    for (size_t i = 0; i < COUNT_OF(glyphs); i++)
        if (words_match(name, glyphs[i][0]))
            return glyphs[i][1];
    return *name == ' ' ? " " : "";
}

// `at` is after the backslash. Gives what follows the escape.
static const char *put_escape(struct page *page, const char *at)
{
    char kind = *at;
    if (kind == '"')
        return at + strlen(at);
    if (kind == 's')
        return at + 1 + strspn(at + 1, "+-") +
               (isdigit((unsigned char)at[1 + strspn(at + 1, "+-")]) != 0);
    at += kind == 'f' || kind == '*';
    const char *name = take_name(page, &at);
    if (kind != 'f') {
        buffer_format(&page->text, "%s", glyph(name));
        return at;
    }
    bool in_font = *name && !words_match(name, "R P 1");
    if (in_font != page->in_font && !page->in_synopsis)
        buffer_format(&page->text, "`");
    page->in_font = in_font;
    return at;
}

static void put(struct page *page, const char *before, const char *text, const char *after)
{
    buffer_format(&page->text, "%s", before);
    while (*text) {
        size_t size = strcspn(text, "\\");
        buffer_append(&page->text, text, size);
        text = text[size] ? put_escape(page, text + size + 1) : text + size;
    }
    buffer_format(&page->text, "%s", after);
}

static struct words split(struct page *page, const char *line)
{
    struct words words = {0};
    while (*(line += strspn(line, " \t"))) {
        bool is_quoted = *line == '"';
        line += is_quoted;
        size_t size = strcspn(line, is_quoted ? "\"" : " \t");
        words_add(page->arena, &words, arena_format(page->arena, "%.*s", (int)size, line));
        line += size + (line[size] != 0);
    }
    return words;
}

static bool is_punctuation(const char *word)
{
    return *word && strchr(".,;:)", *word) && !word[1];
}

// man's .B, .I and those that alternate two fonts, such as .BR.
static void put_fonts(struct page *page, const struct words *words)
{
    const char *fonts = words->items[0];
    for (size_t i = 1; i < words->count; i++) {
        const char *mark = fonts[(i - 1) % strlen(fonts)] == 'R' || page->in_synopsis ? "" : "`";
        put(page, i > 1 && !fonts[1] ? " " : "", "", "");
        put(page, mark, words->items[i], mark);
    }
}

// A line of mdoc, in which any word may be another macro.
static void put_mdoc(struct page *page, const struct words *words)
{
    const char *macro = "";
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (words_match(word, "[A-Z][a-z] Brq")) {
            macro = word;
        } else if (is_punctuation(word)) {
            page->text.size -= page->text.size && page->text.data[page->text.size - 1] == ' ';
            put(page, "", word, " ");
        } else if (page->in_synopsis) {
            bool is_name = i == 1 && words_match(macro, "Fn Fo");
            bool is_last = strcmp(macro, "Fn") == 0 && i + 1 == words->count;
            put(page, "", word, is_last ? ");" : is_name ? "(" : ",");
        } else {
            bool is_name = words_match(macro, "Fa Fn Ar Va Dv");
            put(page, is_name ? "`" : "", word, is_name ? "` " : " ");
        }
    }
}

static void read_request(struct page *page, const struct words *words)
{
    const char *name = words->items[0];
    if (words_match(name, "SH Sh")) {
        end_paragraph(page);
        const char *title = words->count > 1 ? words->items[1] : "";
        page->in_synopsis = strcasecmp(title, "SYNOPSIS") == 0;
        put(page, ROFF_HEADING, title, "");
        end_paragraph(page);
    } else if (words_match(name, "de de1 ig")) {
        page->skip_to = ".";
    } else if (words_match(name, "TS EX Vb") && !page->in_synopsis) {
        page->skip_to = "TE EE Ve";
    } else if (words_match(name, "PP LP P TP IP HP SS sp Pp It Ss") && !page->in_synopsis) {
        end_paragraph(page);
        if (words_match(name, "It"))
            put_mdoc(page, words);
        else if (words_match(name, "IP") && words->count > 1)
            put(page, "", words->items[1], " ");
    } else if (words_match(name, "[BI] [BIR][BIR]")) {
        put_fonts(page, words);
        put(page, " ", "", "");
    } else if (words_match(name, "Fc")) {
        put(page, ");", "", "");
    } else if (words_match(name, "[A-Z][a-z]") && !words_match(name, "B[dl] E[dl] V[be] Sp")) {
        put_mdoc(page, words);
    }
}

struct words roff_paragraphs(struct arena *arena, const char *text)
{
    struct page page = {.arena = arena};
    char *lines = arena_format(arena, "%s", text);
    for (char *line; (line = strsep(&lines, "\n"));) {
        bool is_request = *line == '.' || *line == '\'';
        struct words words = is_request ? split(&page, line + 1) : (struct words){0};
        if (page.skip_to)
            page.skip_to =
                words.count && words_match(words.items[0], page.skip_to) ? NULL : page.skip_to;
        else if (words.count)
            read_request(&page, &words);
        else if (!*line && !page.in_synopsis)
            end_paragraph(&page);
        else if (!is_request)
            put(&page, "", line, " ");
    }
    end_paragraph(&page);
    return page.paragraphs;
}
