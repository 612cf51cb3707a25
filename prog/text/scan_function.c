// Finds a function from a person's spelling of its name. A name of C++ may have almost any
// punctuation in it, so the longest known one that the text starts with is taken.
#include "api/names.h"
#include "base/nearest.h"
#include "prog/text/scan.h"

#include <string.h>

// Where the text goes on after the first `size` bytes of a name, whatever its blanks; else NULL.
static const char *spells(const struct scanner *scanner, const char *name, size_t size)
{
    const char *at = scanner->next;
    for (size_t i = 0; i < size; i++) {
        bool is_inside_word = i > 0 && scan_is_name_char(name[i - 1]) && scan_is_name_char(name[i]);
        if (name[i] == ' ')
            continue;
        at += is_inside_word ? 0 : strspn(at, " \t");
        if (*at++ != name[i])
            return NULL;
    }
    bool goes_on = scan_is_name_char(at[-1]) && (scan_is_name_char(*at) || *at == ':');
    return goes_on ? NULL : at;
}

// Counts the functions that the longest spelling fits, and picks the `wanted` one of them.
static uint32_t find_overloads(struct scanner *scanner, uint32_t wanted,
                               const struct function **picked)
{
    struct arena arena = {0};
    const char *start = scanner->next, *longest = start;
    int size = (int)strspn(start, IDENTIFIER_CHARACTERS ":");
    struct api_search search = api_search(scanner->api, arena_format(&arena, "%.*s*", size, start));
    uint32_t count = 0;
    for (const struct function *function; (function = api_next_match(&search));) {
        const char *end = spells(scanner, function->name, strlen(function->name));
        end = end ? end : spells(scanner, function->name, name_stem_size(function->name));
        if (!end || end < longest)
            continue;
        count = end > longest ? 0 : count;
        longest = end;
        if (count++ <= wanted)
            *picked = function;
    }
    arena_free(&arena);
    scanner->next = longest;
    return count;
}

static const struct function *scan_overload(struct scanner *scanner)
{
    struct overloads *choice = scanner->overloads;
    bool can_choose = choice && choice->met < MOST_OVERLOADED;
    const struct function *function = NULL;
    uint32_t count =
        find_overloads(scanner, can_choose ? choice->picks[choice->met] : 0, &function);
    if (count > 1 && can_choose)
        choice->counts[choice->met++] = count;
    else if (count > 1)
        scan_report(scanner, scanner->token, "this function has overloads; name one, such as %s",
                    function->name);
    return scanner->failed ? NULL : function;
}

const struct function *scan_known_function(struct scanner *scanner)
{
    if (!scan_at_word(scanner))
        return NULL;
    if (scanner->api->is_cxx)
        return scan_overload(scanner);
    const struct function *function = api_function(scanner->api, scan_word(scanner, "a name"));
    scanner->next = function ? scanner->next : scanner->token;
    return function;
}

const struct function *scan_function(struct scanner *scanner)
{
    const struct api *api = scanner->api;
    const struct function *function = scan_known_function(scanner);
    struct nearest nearest = {.word = function ? NULL : scan_word(scanner, "a function's name")};
    if (!nearest.word)
        return function;
    const struct skipped *skipped = api_skipped(scanner->api, nearest.word);
    if (skipped)
        scan_report(scanner, scanner->token, "%s was skipped: %s", nearest.word, skipped->reason);
    for (uint32_t i = 0; scan_suggests(scanner) && i < api->function_count; i++)
        nearest_offer(&nearest, api->functions[i]->name);
    scan_report(scanner, scanner->token, "the library has no function %s%s", nearest.word,
                nearest_hint(&nearest));
    return NULL;
}

bool scan_next_overloads(struct overloads *choice)
{
    for (unsigned i = choice->met; i-- > 0; choice->picks[i] = 0) {
        if (++choice->picks[i] < choice->counts[i]) {
            choice->met = 0;
            return true;
        }
    }
    return false;
}
