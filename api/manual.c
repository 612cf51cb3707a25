// A phrase is found first, and then what it is about: the arguments that its clause names, or else
// the one in whose entry it stands, or else the only one that fits the clause's nouns.
#include "api/manual.h"

#include "api/sentence.h"
#include "base/buffer.h"

#include <string.h>

enum {
    LIMIT_MANUAL_QUOTE = 600,
};

static const struct phrase {
    const char *pattern;
    const char *needs, *unless; // Patterns for anywhere in the sentence.
    enum saying saying;
    bool is_exception;
    bool in_entry;         // It counts only in a parameter's own entry, and is about that one.
    bool looks_ahead;      // What it is about may follow it.
    bool is_of_number;     // It is about a number, even if none is named.
    bool may_be_of_result; // Of a pointer to a pointer, it says what is stored there.
} phrases[] = {
#define PHRASE(kind, ...) {.saying = SAYS_##kind, .pattern = __VA_ARGS__},
#define EXCEPTION(kind, text) PHRASE(kind, text, .is_exception = true)
#include "api/phrases.def"
};

struct clause {
    const struct sentence *sentence;
    int start, end;
};

static bool has(const struct clause *clause, const char *pattern)
{
    struct match match;
    for (int at = clause->start; at < clause->end; at++)
        if (sentence_matches(clause->sentence, at, pattern, &match))
            return true;
    return false;
}

// What raises a verdict must stand close to its argument.
static bool is_strict(const struct phrase *phrase)
{
    return phrase->saying == SAYS_TOLERANCE || phrase->saying == SAYS_NULL_OK;
}

static bool parts_clauses(const struct sentence *sentence, const struct phrase *phrase, int at)
{
    const struct clause word = {sentence, at, at + 1};
    return has(&word, is_strict(phrase) ? ";|,|(|)" : ";") || has(&word, ", and|or|but") ||
           has(&word, "and|or if");
}

static struct clause clause_of(const struct sentence *sentence, const struct phrase *phrase, int at)
{
    struct clause clause = {sentence, at, at};
    while (clause.start > 0 && !parts_clauses(sentence, phrase, clause.start - 1))
        clause.start--;
    while (phrase->looks_ahead && clause.end < sentence->count &&
           !parts_clauses(sentence, phrase, clause.end))
        clause.end++;
    return clause;
}

// With MANUAL_WHOLE_CALL, whether it names any.
static bool names(const struct clause *clause, int argument)
{
    for (int at = clause->start; at < clause->end; at++) {
        int param = sentence_param(clause->sentence, &clause->sentence->words[at]);
        if (param >= 0 && (argument < 0 || param == argument))
            return true;
    }
    return false;
}

static bool fits(const struct clause *clause, const struct phrase *phrase, const struct type *type)
{
    if (type_is_integer(type))
        return phrase->is_of_number || (phrase->looks_ahead && has(clause, "index"));
    if (type->kind != TYPE_POINTER ||
        !(type_is_integer(type->target) || type->target->kind == TYPE_VOID))
        return false;
    if (has(clause, "destination|output|target"))
        return !type->const_target;
    return has(clause, "source|input|string") ? type->const_target : has(clause, "buffer|array");
}

static bool is_about(const struct sentence *sentence, const struct phrase *phrase, int at,
                     int argument)
{
    struct clause clause = clause_of(sentence, phrase, at);
    if (phrase->in_entry)
        return sentence->owner == argument;
    if (is_strict(phrase) && (has(&clause, "- >") || has(&clause, "*|member*|field*")))
        return false;
    // In "name is not a valid element", an argument called element is not meant.
    if (is_strict(phrase) && names(&(struct clause){sentence, clause.start, at}, MANUAL_WHOLE_CALL))
        clause.end = at;
    if (names(&clause, argument))
        return true;
    if (sentence->owner == argument)
        return !is_strict(phrase) || !names(&clause, MANUAL_WHOLE_CALL);
    if (sentence->owner >= 0 || names(&clause, MANUAL_WHOLE_CALL))
        return false;
    for (uint32_t i = 0; i < sentence->function->param_count; i++)
        if (fits(&clause, phrase, sentence->function->params[i].type) != ((int)i == argument))
            return false;
    return true;
}

static bool is_of_result(const struct sentence *sentence, const struct phrase *phrase)
{
    const struct type *type =
        phrase->may_be_of_result ? sentence->function->params[sentence->owner].type : NULL;
    return type && type->kind == TYPE_POINTER && !type->const_target &&
           type->target->kind == TYPE_POINTER;
}

static const struct phrase *phrase_at(const struct sentence *sentence, int at, enum saying saying)
{
    struct match match;
    for (const struct phrase *phrase = phrases; phrase < phrases + COUNT_OF(phrases); phrase++)
        if (phrase->saying == saying && (!phrase->in_entry || sentence->owner >= 0) &&
            sentence_matches(sentence, at, phrase->pattern, &match) &&
            !is_of_result(sentence, phrase) &&
            (!phrase->needs || sentence_has(sentence, phrase->needs)) &&
            !(phrase->unless && sentence_has(sentence, phrase->unless)))
            return phrase->is_exception ? NULL : phrase;
    return NULL;
}

static bool says(const struct sentence *sentence, int argument, enum saying saying)
{
    // "Internal." in a parameter's entry is not about the function, and can only start a sentence.
    int count = saying == SAYS_PRIVATE ? sentence->owner < 0 : sentence->count;
    for (int at = 0; at < count; at++) {
        const struct phrase *phrase = phrase_at(sentence, at, saying);
        if (phrase && (argument < 0 || is_about(sentence, phrase, at, argument)))
            return true;
    }
    return false;
}

const char *manual_find(struct arena *arena, const struct function *function, int argument,
                        enum saying saying)
{
    if (argument >= (int)function->param_count ||
        (saying == SAYS_NULL_OK && argument >= 0 &&
         function->params[argument].type->kind != TYPE_POINTER))
        return NULL;
    for (struct sentence sentence = {.function = function}; sentence_next(&sentence);)
        if (says(&sentence, argument, saying))
            return sentence_quote(arena, &sentence);
    return NULL;
}

static void append_paragraphs(struct buffer *out, const char *label, const char *text)
{
    while (text && *text) {
        int size = (int)strcspn(text, "\n");
        bool is_closed = !size || strchr(".:!?,;", text[size - 1]);
        buffer_format(out, "%s%s%s%.*s%s", out->size ? " " : "", label, *label ? ": " : "", size,
                      text, is_closed ? "" : ".");
        text += size + (text[size] == '\n');
        label = "";
    }
}

const char *manual_quote(struct arena *arena, const struct function *function)
{
    struct buffer all = {0};
    append_paragraphs(&all, "", function->doc);
    for (uint32_t i = 0; i < function->param_count; i++)
        append_paragraphs(&all, function->params[i].name, function->params[i].doc);
    char *text = buffer_finish(&all, arena);
    text[sentence_cut(text, LIMIT_MANUAL_QUOTE)] = 0;
    return *text ? text : NULL;
}
