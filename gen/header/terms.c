// A wrong rule hides bugs, so a sentence with any hedge in it gives none, and its subject must
// stand right beside the phrase.
#include "gen/header/terms.h"

#include "api/manual.h"
#include "api/sentence.h"
#include "base/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_ROOM = 1 << 16,
};

#define HEDGE                                                                                      \
    "if|unless|when*|except|otherwise|either|case|only|default*|typical*|usual*|recommend*|"       \
    "example|e|versions"
#define FILLER                                                                                     \
    "parameter|argument|pointer|buffer|array|value|string|which|it|this|the|a|an|,|(|:|in|out"
#define PART "member*|field*|each|every|>|*"

struct reader {
    struct api *api;
    struct arena arena;
    struct function *function;
    struct sentence sentence;
    struct match match;
};

static void add(struct reader *reader, const char *rule)
{
    struct arena *arena = &reader->api->arena;
    struct stated_rule term = {arena_format(arena, "%s", rule),
                               sentence_quote(arena, &reader->sentence)};
    ARENA_PUSH(arena, reader->function->terms, reader->function->term_count, term);
}

// `place` is an argument, or -1 for the result.
static void add_at(struct reader *reader, int place, const char *value)
{
    struct arena *arena = &reader->arena;
    add(reader, arena_format(arena, "func %s[$%s] = %s", reader->function->name,
                             place < 0 ? "ret" : arena_format(arena, "%d", place), value));
}

static bool is_at(const struct reader *reader, int at, const char *pattern)
{
    struct match match;
    return at >= 0 && sentence_matches(&reader->sentence, at, pattern, &match);
}

static const char *text_of(struct reader *reader, const struct token *word)
{
    return arena_format(&reader->arena, "%.*s", (int)word->size, word->text);
}

// A number, a macro or an enumerator.
static bool read_number(struct reader *reader, const struct token *word, int64_t *number)
{
    const char *text = strcasecmp(text_of(reader, word), "zero") ? text_of(reader, word) : "0";
    const struct constant *constant = api_constant(reader->api, text);
    const struct member *enumerator = api_enumerator(reader->api, text);
    char *end = NULL;
    *number = constant ? constant->value : enumerator ? enumerator->value : strtoll(text, &end, 0);
    return (end ? !*end : !constant || !constant->text) && *number < INT64_MAX;
}

// The argument that is named just before the phrase, or else the entry's own if the phrase has no
// other subject. -1 if there is none.
static int subject(const struct reader *reader)
{
    const struct sentence *sentence = &reader->sentence;
    int at = reader->match.start - 1;
    while (is_at(reader, at, FILLER) &&
           (sentence->owner >= 0 || sentence_param(sentence, &sentence->words[at]) < 0))
        at--;
    int named = at < 0 ? -1 : sentence_param(sentence, &sentence->words[at]);
    if (sentence->owner < 0)
        return is_at(reader, at - 1, "of|in|for|from|with") ? -1 : named;
    bool is_apart = at < 0 || is_at(reader, reader->match.start - 1, ",|(|;");
    return is_apart || named == sentence->owner ? sentence->owner : -1;
}

static const struct type *type_of(const struct reader *reader, int argument)
{
    return argument < 0 ? api_type(reader->api, "void") : reader->function->params[argument].type;
}

static void read_non_null(struct reader *reader)
{
    int argument = subject(reader);
    if (type_of(reader, argument)->kind == TYPE_POINTER &&
        !manual_find(&reader->arena, reader->function, argument, SAYS_NULL_OK))
        add_at(reader, argument, "$non_null");
}

// The only pointer of which the sentence in hand demands something, or -1.
static int demanded_pointer(struct reader *reader)
{
    const char *quote = sentence_quote(&reader->arena, &reader->sentence);
    int found = -1, count = 0;
    for (int i = 0; i < (int)reader->function->param_count; i++) {
        const char *demand = manual_find(&reader->arena, reader->function, i, SAYS_DEMAND);
        if (demand && strcmp(demand, quote) == 0 && type_is_data_pointer(type_of(reader, i))) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : -1;
}

// Numbers and integer arguments with stars between them.
struct product {
    int64_t number;
    struct words arguments;
    int end; // The word after it, or -1 if it is no such thing.
};

static struct product read_product(struct reader *reader, int at)
{
    struct product product = {.number = 1, .end = -1};
    for (; at < reader->sentence.count; at += 2) {
        const struct token *word = &reader->sentence.words[at];
        int argument = sentence_param(&reader->sentence, word);
        int64_t number = 1;
        if (type_of(reader, argument)->kind == TYPE_INT)
            words_add(&reader->arena, &product.arguments,
                      arena_format(&reader->arena, "$%d", argument));
        else if (!read_number(reader, word, &number) || number < 1 ||
                 number > LIMIT_ROOM / product.number)
            break;
        product.number *= number;
        if (!is_at(reader, at + 1, "*")) {
            product.end = at + 1;
            break;
        }
    }
    return product;
}

static void read_room(struct reader *reader)
{
    struct arena *arena = &reader->arena;
    int argument = subject(reader) >= 0 ? subject(reader) : demanded_pointer(reader);
    const struct type *type = type_of(reader, argument);
    struct product size = read_product(reader, reader->match.end);
    if (!type_is_data_pointer(type))
        return;
    // A pointer to one integer may well be about that integer's value.
    bool counts_elements =
        is_at(reader, size.end, "elements|entries|items") ||
        (type->target->size <= 1 &&
         (is_at(reader, size.end, "$") || is_at(reader, size.end, "bytes|char*|octets")));
    if (!counts_elements || (size.number == 1 && !size.arguments.count))
        return;
    if (size.number == 1 && size.arguments.count == 1)
        add(reader, arena_format(arena, "func %s[%s] = $len($%d)", reader->function->name,
                                 size.arguments.items[0], argument));
    else if (size.arguments.count)
        add_at(reader, argument,
               arena_format(arena, "$len_factors(%" PRId64 ", %s)", size.number,
                            words_join(arena, &size.arguments, ", ")));
    else
        add_at(reader, argument, arena_format(arena, "$arr_len(%" PRId64 ")", size.number));
}

// Whether the argument's entry speaks of a value beside the two bounds, such as "-1 for no limit".
static bool has_other_values(struct reader *reader, int argument)
{
    int count = 0;
    int64_t number = 0;
    for (struct sentence other = {.function = reader->function}; sentence_next(&other);) {
        bool is_about = other.owner == argument;
        for (int i = 0; i < other.count; i++)
            is_about |= sentence_param(&other, &other.words[i]) == argument;
        for (int i = 0; is_about && i < other.count; i++)
            count += read_number(reader, &other.words[i], &number) ||
                     strcasecmp(text_of(reader, &other.words[i]), "negative") == 0;
    }
    return count > 2;
}

static void read_range(struct reader *reader)
{
    int argument = subject(reader);
    int64_t low = 0, high = 0;
    if (type_of(reader, argument)->kind == TYPE_INT &&
        read_number(reader, reader->match.captures[0], &low) &&
        read_number(reader, reader->match.captures[1], &high) && low < high &&
        !is_at(reader, reader->match.end, "+|/|*|<|(|times|-*|^") &&
        !has_other_values(reader, argument) &&
        !manual_find(&reader->arena, reader->function, argument, SAYS_TOLERANCE))
        add_at(reader, argument,
               arena_format(&reader->arena, "$range(%" PRId64 ", %" PRId64 ")", low, high + 1));
}

static void read_string(struct reader *reader)
{
    int argument = subject(reader);
    const struct type *type = type_of(reader, argument);
    if (type->kind == TYPE_POINTER && type->const_target && type_is_byte(type->target))
        add_at(reader, argument, "$string");
}

static bool is_of_result(const struct reader *reader)
{
    return reader->sentence.owner < 0 && type_is_integer(reader->function->result) &&
           sentence_has(&reader->sentence, "return*") &&
           !sentence_has(&reader->sentence, "callback*|handler*|should|must");
}

static void read_negative_failure(struct reader *reader)
{
    if (is_of_result(reader) && reader->function->result->is_signed &&
        !is_at(reader, reader->match.start - 1, "-|non|not"))
        add_at(reader, -1, "$success(>= 0)");
}

static void read_success(struct reader *reader)
{
    int before = reader->match.start - 1;
    int64_t number = 0;
    if (!is_of_result(reader) || is_at(reader, before, ">|<|=|-|than|non|not|to") ||
        (is_at(reader, before, "or") && !is_at(reader, before - 1, "code|error|failure|,")))
        return;
    if (is_at(reader, reader->match.start, "true"))
        add_at(reader, -1, "$success(!= 0)");
    else if (read_number(reader, reader->match.captures[0], &number))
        add_at(reader, -1, arena_format(&reader->arena, "$success(== %" PRId64 ")", number));
}

static bool is_object(const struct type *type)
{
    return type->kind == TYPE_POINTER && (type_is_record(type->target) || type_void_handle(type));
}

// Another function may do as well as the one that is named, so this is only a preference.
static void read_order(struct reader *reader)
{
    const struct function *function = reader->function;
    const struct function *first =
        api_function(reader->api, text_of(reader, reader->match.captures[0]));
    if (!first || first == function || !function->param_count ||
        !is_object(function->params[0].type))
        return;
    for (uint32_t i = 0; i < first->param_count; i++) {
        if (type_accepts(first->params[i].type, function->params[0].type) &&
            is_object(first->params[i].type)) {
            add(reader,
                arena_format(&reader->arena, "ctx %s[$0] <- %s ?", function->name, first->name));
            return;
        }
    }
}

static void read_borrowed(struct reader *reader)
{
    const struct sentence *sentence = &reader->sentence;
    for (int i = 0; i < sentence->count; i++)
        if (sentence->words[i].is_code && sentence_param(sentence, &sentence->words[i]) >= 0)
            return;
    if (sentence->owner < 0 && type_is_data_pointer(reader->function->result) &&
        sentence_has(sentence, "return*|result*"))
        add_at(reader, -1, "$borrowed");
}

static void read_taken(struct reader *reader)
{
    const struct token *name = reader->match.captures[0];
    int argument = name ? sentence_param(&reader->sentence, name) : reader->sentence.owner;
    if (argument > 0 && is_object(type_of(reader, argument)) && is_object(type_of(reader, 0)))
        add_at(reader, argument, "$taken_by($0)");
}

#define MUST "must|shall|should|needs|has ?to"

// Where two rules are about one place, the first stands.
static const struct reading {
    void (*read)(struct reader *reader);
    const char *pattern, *unless;
} readings[] = {
    {read_non_null, "must|shall|may|can not|never be null", HEDGE "|" PART},
    {read_non_null, "cannot|can't be null", HEDGE "|" PART},
    {read_non_null, "must|shall be non ?- null", HEDGE "|" PART},
    {read_room, MUST " be|have|hold|contain|point ?to ?room|space ?for at least",
     "unless|either|+"},
    {read_room, MUST " be of size|length", HEDGE "|+"},
    {read_room, "?of at least", HEDGE "|+"},
    {read_range, MUST " be|lie between # and #", HEDGE "|or|exclusive"},
    {read_range, MUST " be|lie in|from ?the ?range ?of|from # to|through #", HEDGE "|or|exclusive"},
    {read_range, MUST " be|lie in ?the ?range [ # , # ]", HEDGE "|or"},
    {read_range, "between # and #", HEDGE "|or|exclusive"},
    {read_range, "?in ?the ?range ?from # to|through #", HEDGE "|or|exclusive"},
    {read_range, "?in ?the ?range # . . #", HEDGE "|or|exclusive"},
    {read_string, "?must ?be ?a nul|null|zero ?- terminated",
     HEDGE "|or|not|no|non|need*|may|optional*"},
    {read_negative_failure,
     "negative ?error ?value|number|code|integer ?is ?returned on|upon|if|for|in|indicates ~ "
     "error*|fail*",
     NULL},
    {read_negative_failure, "< 0 on|upon|if|for ~ error*|fail*", NULL},
    {read_negative_failure, "or|, ?a|one ?of ?the ?following negative error code*", NULL},
    {read_success, "# ?is ?returned on|upon|if|for ?it success|successful|succeeds", NULL},
    {read_success, "# ?is ?returned in case of success", NULL},
    {read_order, MUST " ?only be called ?only|immediately after ?a ?call ?to|of|calling #",
     "if|unless"},
    {read_order, "may|can only be called after #", "if|unless"},
    {read_order, "# ?( ?) must ?have be|been called first", "if|unless"},
    {read_borrowed, "must|should|do|shall not ?be free|freed|release|released|deallocated",
     "if|unless|until|while|before|with|using|directly"},
    {read_borrowed, "is owned by the library", HEDGE},
    {read_taken, "takes|assumes ?over ownership of ?the #", "not|caller|you|if|unless"},
    {read_taken, "steals ?the|a reference to|of ?the #", "not|if|unless"},
};

static void read_sentence(struct reader *reader)
{
    const struct sentence *sentence = &reader->sentence;
    for (const struct reading *row = readings; row < readings + COUNT_OF(readings); row++) {
        for (int at = 0; at < sentence->count; at++) {
            if (!sentence_matches(sentence, at, row->pattern, &reader->match))
                continue;
            if (row->unless && sentence_has(sentence, row->unless))
                break;
            row->read(reader);
        }
    }
}

void terms_find(struct api *api)
{
    struct reader reader = {.api = api};
    for (uint32_t i = 0; i < api->function_count; i++) {
        reader.function = api->functions[i];
        reader.sentence = (struct sentence){.function = reader.function};
        while (sentence_next(&reader.sentence))
            read_sentence(&reader);
        arena_clear(&reader.arena);
    }
    arena_free(&reader.arena);
}
