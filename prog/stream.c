#include "prog/stream.h"

static bool value_has(const struct value *value, const struct stmt *array,
                      bool (*test)(uint8_t behaviour))
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (value_has(&value->items[i], array, test))
            return true;
    return value->kind == VALUE_CALLBACK && test(value->behaviour) &&
           (!array || value->place.stmt == array);
}

bool stream_has(const struct prog *prog, const struct stmt *array, bool (*test)(uint8_t behaviour))
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_LOAD && value_has(&prog->stmts[i]->value, array, test))
            return true;
    return false;
}
