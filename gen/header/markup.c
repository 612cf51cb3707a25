// Lines are gathered into paragraphs. A paragraph goes to the main text or to a parameter's entry,
// as the last command or label said.
#include "gen/header/markup.h"

#include "api/names.h"
#include "api/sentence.h"
#include "base/buffer.h"
#include "base/plain.h"
#include "base/words.h"

#include <ctype.h>
#include <string.h>

enum {
    LIMIT_PARAGRAPH = 1500,
    LIMIT_TEXT = 6000,
};

struct reading {
    struct api *api;
    struct arena arena;
    struct function *function;
    const char **usual, **target; // Where paragraphs go. The latter is NULL to drop them.
    struct buffer paragraph;
    uint32_t entries; // How many @param there were.
    bool in_code;
    bool in_conditions; // Under @pre or @assert, where a line of code is a condition.
    const char *copied;
};

static void end_paragraph(struct reading *reading)
{
    const char *text = plain_text(&reading->arena, buffer_text(&reading->paragraph));
    const char *old = reading->target && *reading->target ? *reading->target : "";
    int size = (int)sentence_cut(text, LIMIT_PARAGRAPH);
    while (size && text[size - 1] == ' ')
        size--;
    if (reading->target && size && strlen(old) + (size_t)size <= LIMIT_TEXT)
        *reading->target =
            arena_format(&reading->api->arena, "%s%s%.*s", old, *old ? "\n" : "", size, text);
    reading->paragraph.size = 0;
}

static void begin(struct reading *reading, const char **target)
{
    end_paragraph(reading);
    reading->target = target;
}

static void put(struct reading *reading, char c)
{
    struct buffer *out = &reading->paragraph;
    c = isspace((unsigned char)c) ? ' ' : c;
    bool repeats = out->size ? out->data[out->size - 1] == (uint8_t)c && strchr(" `", c) : c == ' ';
    if (!repeats)
        buffer_append(out, &c, 1);
}

static const char *word_at(struct reading *reading, const char *at)
{
    return arena_format(&reading->arena, "%.*s", (int)strspn(at, IDENTIFIER_CHARACTERS), at);
}

static const char *put_name(struct reading *reading, const char *at)
{
    const char *name = word_at(reading, at);
    if (*name)
        buffer_format(&reading->paragraph, "`%s`", name);
    return at + strlen(name);
}

// Gives what follows the markup at `at`, or NULL if there is none.
static const char *put_markup(struct reading *reading, const char *at, bool starts_word)
{
    const char *name = at + 1 + (*at == '<' && at[1] == '/');
    const char *word = strchr("@\\|<:#%", *at) ? word_at(reading, name) : "";
    const char *after = name + strlen(word);
    if (!*word)
        return strncmp(at, "**", 2) == 0 && isalpha((unsigned char)at[starts_word ? 2 : -1])
                   ? at + 2
                   : NULL;
    if (*at == '<')
        return *after == '>' && words_match(word, "b i em tt code p br ul ol li c strong pre")
                   ? after + 1
                   : NULL;
    if (*at == ':')
        return starts_word && strncmp(after, ":`", 2) == 0 ? after + 1 : NULL;
    if (*at == '|')
        return *after == '|' ? put_name(reading, name) + 1 : NULL;
    if (!starts_word || *at == '#' || *at == '%')
        return starts_word ? name : NULL;
    if (words_match(word, "p a c e b em ref link"))
        return put_name(reading, after + strspn(after, " #"));
    return *at == '@' ? put_name(reading, name) : NULL;
}

static void put_line(struct reading *reading, const char *line)
{
    for (const char *at = line; *at;) {
        const char *next = put_markup(reading, at, at == line || strchr(" \t(", at[-1]));
        if (!next)
            put(reading, *at);
        at = next ? next : at + 1;
    }
    put(reading, ' ');
}

static struct param *param_named(const struct reading *reading, const char *name)
{
    for (uint32_t i = 0; *name && i < reading->function->param_count; i++)
        if (strcmp(reading->function->params[i].name, name) == 0)
            return &reading->function->params[i];
    return NULL;
}

static const char *skip_direction(const char *at)
{
    at += strspn(at, " \t");
    size_t size = *at == '[' ? strspn(at + 1, "inout, ") : 0;
    at += size && at[size + 1] == ']' ? size + 2 : 0;
    return at + strspn(at, " \t");
}

// Where the header gives a parameter no name, the entry in its place does.
static const char *begin_entry(struct reading *reading, const char *at)
{
    at = skip_direction(at);
    at += strspn(at, "*");
    const char *name = word_at(reading, at);
    struct param *param = param_named(reading, name);
    uint32_t place = reading->entries++;
    if (!param && place < reading->function->param_count &&
        !*reading->function->params[place].name && isalpha((unsigned char)*name)) {
        param = &reading->function->params[place];
        param->name = arena_format(&reading->api->arena, "%s", name);
    }
    begin(reading, param ? &param->doc : NULL);
    at = skip_direction(at + strlen(name));
    return at + (*at && strchr(":-", *at) && at[1] == ' ');
}

// For a piece of code on one line. That a pointer is not NULL goes without saying.
static const char *read_condition(struct reading *reading, const char *code, const char *end)
{
    const char *text = arena_format(&reading->arena, "%.*s", (int)(end - code), code);
    begin(reading, reading->usual);
    if (reading->in_conditions && !words_match(text, "*!=?NULL?"))
        put_line(reading, arena_format(&reading->arena, "Precondition:%s", text));
    begin(reading, reading->usual);
    return "";
}

// Gives the rest of the line, or NULL if it starts with no command that starts a paragraph.
static const char *read_command(struct reading *reading, const char *line)
{
    const char *word = strchr("@\\", *line) ? word_at(reading, line + 1) : "";
    const char *rest = line + 1 + strlen(word);
    if (!*word || words_match(word, "p a c e b em ref link") || param_named(reading, word))
        return NULL;
    if (strcmp(word, "param") == 0)
        return begin_entry(reading, rest);
    const char *end = strcmp(word, "code") == 0 ? strstr(rest, "endcode") : NULL;
    if (end)
        return read_condition(reading, rest, end - 1);
    reading->in_conditions = words_match(word, "pre assert");
    bool is_kept = words_match(word, "brief short details note warning attention remark* pre post "
                                     "par return* retval result internal private deprecated li");
    begin(reading, is_kept ? reading->usual : NULL);
    if (words_match(word, "return* retval result"))
        put_line(reading, "Returns");
    else if (words_match(word, "internal private") && !rest[strspn(rest, " \t")])
        put_line(reading, "Internal.");
    else if (strcmp(word, "pre") == 0)
        put_line(reading, "Precondition:");
    else if (words_match(word, "copydoc copydetails"))
        reading->copied = word_at(reading, rest + strspn(rest, " "));
    else if (words_match(word, "code verbatim"))
        reading->in_code = true;
    else if (!is_kept && !rest[strspn(rest, " \t")] && strcmp(word, "see") != 0)
        reading->target = reading->usual;
    return rest + (*rest == ':');
}

// "name: text", "@name: text" or "name - text".
static const char *read_label(struct reading *reading, const char *line)
{
    const char *name = line + strspn(line, "@`"), *word = word_at(reading, name);
    const char *rest = name + strlen(word);
    rest += strspn(rest, "` \t");
    struct param *param = param_named(reading, word);
    if (param && (*rest == ':' || strncmp(rest, "- ", 2) == 0)) {
        begin(reading, &param->doc);
        return rest + 1;
    }
    if (*rest == ':' && words_match(word, "Return Returns NOTE Note WARNING Warning"))
        begin(reading, reading->usual);
    return NULL;
}

static void read_line(struct reading *reading, const char *line)
{
    if (reading->in_code) {
        reading->in_code = !strstr(line, "endcode") && !strstr(line, "endverbatim");
        reading->target = reading->usual;
        return;
    }
    if (!*line) {
        begin(reading, reading->usual);
        return;
    }
    bool is_item = strchr("-*+", *line) && line[1] == ' ';
    if ((is_item || strncmp(line, "<li>", strlen("<li>")) == 0) &&
        strcmp(buffer_text(&reading->paragraph), "Returns ") != 0)
        end_paragraph(reading);
    line += is_item ? 2 : 0;
    const char *rest = read_command(reading, line);
    rest = rest ? rest : read_label(reading, line);
    put_line(reading, rest ? rest : line);
}

// Without the comment's markers. A rule of dashes or stars becomes empty.
static const char *strip(char *line)
{
    char *end = line + strlen(line);
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    if (end - line >= 2 && strncmp(end - 2, "*/", 2) == 0)
        for (end--; end > line && strchr("* \t", end[-1]);)
            end--;
    *end = 0;
    line += strspn(line, " \t");
    line += strspn(line, *line == '/' ? "/*!<" : "*");
    line += strspn(line, " \t");
    return line[strspn(line, "-=*/#~_+ @{}")] ? line : "";
}

const char *markup_add(struct api *api, struct function *function, int owner, const char *comment)
{
    struct reading reading = {.api = api, .function = function};
    reading.target = reading.usual = owner < 0 ? &function->doc : &function->params[owner].doc;
    char *lines = arena_format(&reading.arena, "%s", comment);
    for (char *line; (line = strsep(&lines, "\n"));)
        read_line(&reading, strip(line));
    end_paragraph(&reading);
    const char *copied = reading.copied ? arena_format(&api->arena, "%s", reading.copied) : NULL;
    buffer_free(&reading.paragraph);
    arena_free(&reading.arena);
    return copied;
}
