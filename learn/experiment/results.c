#include "learn/experiment/results.h"

#include "api/lexicon.h"

static const char *name_of(const struct type *type, int64_t result)
{
    const struct members *names = type->kind == TYPE_ENUM ? type->canon->members : NULL;
    for (uint32_t i = 0; names && i < names->count; i++)
        if (names->items[i].value == result)
            return names->items[i].name;
    return "";
}

bool results_name_success(const struct type *type, int64_t result)
{
    const char *name = name_of(type, result);
    // As in X_ERROR_NONE and X_NO_ERROR. Further on, X_ERROR_NO_MEMORY is a failure.
    if (result == 0 && name_means(name, MEANING_FAILURE) && name_means(name, MEANING_ABSENCE))
        return true;
    return name_means(name, MEANING_SUCCESS);
}

bool results_name_failure(const struct type *type, int64_t result)
{
    return name_means(name_of(type, result), MEANING_FAILURE) &&
           !results_name_success(type, result);
}
