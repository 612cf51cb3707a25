#include "learn/experiment/results.h"

#include "api/names.h"

#define FAILURE_WORDS "*error err fail failed failure invalid bad unsupported *nomem"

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
    if (result == 0 && name_has(name, FAILURE_WORDS) && name_has(name, "no none noerror"))
        return true;
    return name_has(name, "ok okay success") && !name_has(name, "not");
}

bool results_name_failure(const struct type *type, int64_t result)
{
    return name_has(name_of(type, result), FAILURE_WORDS) && !results_name_success(type, result);
}
