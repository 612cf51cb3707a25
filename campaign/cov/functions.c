// Each file has a heading, a row for each function, and a total:
//
//   File '/src/sign.c':
//   Name           Regions  Miss    Cover  Lines  Miss    Cover  Branches  Miss    Cover
//   sign.c:negate        1     0  100.00%      3     0  100.00%         0     0    0.00%
#include "campaign/cov/functions.h"

#include "base/hash.h"
#include "base/table.h"
#include "triage/symbols.h"

#include <stdlib.h>
#include <string.h>

#define HEADING_START "File '"
#define HEADING_END "':"

// A name may have spaces in it, so a row is read from its end.
static char *cut_last_word(char *row)
{
    char *end = strrchr(row, ' ');
    char *word = end ? end + 1 : strchr(row, 0);
    while (end && end >= row && *end == ' ')
        *end-- = 0;
    return word;
}

static bool cut_count(char *row, struct cov_count *count)
{
    cut_last_word(row);
    const char *missed = cut_last_word(row);
    char *end = NULL;
    long long total = strtoll(cut_last_word(row), &end, 10);
    return !*end && cov_count_set(count, total - strtoll(missed, NULL, 10), total);
}

// Gives the function's symbol, or NULL for any other line. A static one follows its unit's name.
static const char *read_row(char *row, struct cov_part *part)
{
    struct cov_count regions;
    if (!cut_count(row, &part->branches) || !cut_count(row, &part->lines) ||
        !cut_count(row, &regions) || !part->lines.total || strcmp(row, "TOTAL") == 0)
        return NULL;
    const char *symbol = strchr(row, 0);
    while (symbol > row && !strchr(":;", symbol[-1]))
        symbol--;
    return symbol;
}

// Each unit has a copy of a header's static function. llvm-cov's totals count the best.
static void merge_copy(struct cov_part *kept, const struct cov_part *copy)
{
    if (copy->lines.covered > kept->lines.covered)
        kept->lines = copy->lines;
    if (copy->branches.covered > kept->branches.covered)
        kept->branches = copy->branches;
}

struct cov_parts cov_functions_read(char *table, struct arena *arena)
{
    struct cov_parts functions = {0};
    struct table places = {0}; // By file and symbol: 1 more than the index.
    const char *file = "";
    for (char *line; (line = strsep(&table, "\n"));) {
        int length = (int)strlen(line) - (int)strlen(HEADING_START HEADING_END);
        if (length > 0 && strncmp(line, HEADING_START, strlen(HEADING_START)) == 0) {
            file = arena_format(arena, "%.*s", length, line + strlen(HEADING_START));
            continue;
        }
        struct cov_part part = {.file = file};
        const char *symbol = read_row(line, &part);
        if (!symbol)
            continue;
        size_t *place =
            table_obtain(&places, hash_text(symbol, hash_text(file, 0)), arena, sizeof *place);
        if (*place && *place <= functions.count) {
            merge_copy(&functions.items[*place - 1], &part);
            continue;
        }
        part.function = symbols_demangle(arena, arena_format(arena, "%s", symbol));
        ARENA_PUSH(arena, functions.items, functions.count, part);
        *place = functions.count;
    }
    table_free(&places);
    cov_parts_sort(&functions);
    return functions;
}
