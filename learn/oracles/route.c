#include "learn/oracles/route.h"

#include "api/lexicon.h"

#include <string.h>

static const struct port no_port = {.step = NO_WAY, .length = NO_WAY};

static bool is_bytes(const struct type *type)
{
    return type->kind == TYPE_POINTER &&
           (type_is_byte(type->target) ||
            (type->target->kind == TYPE_VOID && !type_void_handle(type)));
}

static bool is_number(const struct type *type)
{
    return type_is_integer(type) || (type->kind == TYPE_FLOAT && type->size <= sizeof(double));
}

static bool is_writable(const struct type *type)
{
    return type_is_data_pointer(type) && !type->const_target;
}

static bool is_data(const struct rules *rules, const struct function *function, uint32_t i)
{
    const struct usage *usage = &rules_of(rules, function)->usages[i];
    return is_bytes(function->params[i].type) && !usage->sort &&
           !(usage->kinds & rule_kinds_with(TRAIT_FILE));
}

// The argument that argument `i` measures, or NO_WAY.
static uint32_t measured_by(const struct rules *rules, const struct function *function, uint32_t i)
{
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t j = 0; j < subject->rule_count; j++) {
        const struct rule *rule = subject->rules[j];
        if (rule_has(rule, TRAIT_MEASURES) && rule->path.steps[0] == i)
            return rule->operands[0].path.steps[0];
    }
    return NO_WAY;
}

static struct port bytes_in(const struct rules *rules, const struct function *function, uint32_t i)
{
    struct port port = {CARGO_BYTES, i, .length = NO_WAY};
    for (uint32_t j = function->param_count; j-- > 0;) {
        if (measured_by(rules, function, j) != i)
            continue;
        if (!type_is_integer(function->params[j].type))
            return no_port; // A trip cannot pass a length through a pointer.
        port.length = j;
    }
    return port;
}

static struct port find_bytes_in(const struct rules *rules, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (is_data(rules, function, i) && function->params[i].type->const_target)
            return bytes_in(rules, function, i);
    return no_port;
}

static uint32_t find_length_out(const struct rules *rules, const struct function *function,
                                uint32_t step)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        uint32_t measured = measured_by(rules, function, i);
        if (is_writable(param->type) && param->type->target->kind == TYPE_INT &&
            param->type->target->size > 1 && !name_means(param->name, MEANING_STATUS) &&
            (measured == NO_WAY || measured == step))
            return i;
    }
    return function->result->kind == TYPE_INT ? STEP_RESULT : NO_WAY;
}

static struct port find_bytes_out(const struct rules *rules, const struct function *function)
{
    struct port port = no_port;
    bool gives = is_bytes(function->result) && !rules_of(rules, function)->result.sort;
    for (uint32_t i = function->param_count; i-- > 0;) {
        const struct type *type = function->params[i].type;
        if (is_writable(type) &&
            (is_data(rules, function, i) ||
             (!gives && is_bytes(type->target) && !type->target->const_target)))
            port = (struct port){CARGO_BYTES, i, .is_behind = is_bytes(type->target)};
    }
    if (!port.cargo && gives)
        port = (struct port){CARGO_BYTES, .step = STEP_RESULT};
    port.length = port.cargo ? find_length_out(rules, function, port.step) : NO_WAY;
    return port;
}

// Where a number or a handle of this type comes out, or a struct that it points to.
static struct port find_value_out(const struct rules *rules, const struct function *function,
                                  const struct type *type)
{
    const struct sort *sort = type->kind == TYPE_POINTER ? rules_sort(rules, type) : NULL;
    enum cargo cargo = sort ? CARGO_HANDLE : is_number(type) ? CARGO_NUMBER : CARGO_NONE;
    for (uint32_t i = 0; cargo && i < function->param_count; i++) {
        const struct type *param = function->params[i].type;
        if (is_writable(param) && param->target->canon == type->canon &&
            measured_by(rules, function, i) == NO_WAY)
            return (struct port){cargo, i, NO_WAY, true};
    }
    if (cargo && function->result->canon == type->canon)
        return (struct port){cargo, STEP_RESULT, .length = NO_WAY};
    for (uint32_t i = 0; sort && !sort->is_opaque && i < function->param_count; i++)
        if (is_writable(function->params[i].type) &&
            function->params[i].type->canon == type->canon && type->target->kind == TYPE_STRUCT)
            return (struct port){CARGO_RECORD, i, .length = NO_WAY};
    return no_port;
}

// Whether what the doer takes in an argument can come back.
static bool try_input(const struct rules *rules, struct route *route, uint32_t i)
{
    const struct type *type = route->doer->params[i].type;
    if (i == route->out.step || i == route->out.length ||
        measured_by(rules, route->doer, i) != NO_WAY)
        return false;
    bool has_bytes = is_data(rules, route->doer, i) && type->const_target;
    route->back = has_bytes ? find_bytes_out(rules, route->undoer)
                            : find_value_out(rules, route->undoer, type);
    route->in = has_bytes ? bytes_in(rules, route->doer, i)
                          : (struct port){route->back.cargo, i, .length = NO_WAY};
    return route->back.cargo && route->in.cargo;
}

static bool find_codec(const struct rules *rules, struct route *route)
{
    route->out = find_bytes_out(rules, route->doer);
    route->over = find_bytes_in(rules, route->undoer);
    if (!route->out.cargo && is_number(route->doer->result) && route->undoer->param_count == 1 &&
        route->undoer->params[0].type->canon == route->doer->result->canon) {
        route->out = (struct port){CARGO_NUMBER, STEP_RESULT, .length = NO_WAY};
        route->over = (struct port){CARGO_NUMBER, 0, .length = NO_WAY};
    }
    if (!route->out.cargo || !route->over.cargo ||
        (route->over.length != NO_WAY && route->out.length == NO_WAY))
        return false;
    for (enum cargo cargo = CARGO_BYTES; cargo <= CARGO_NUMBER; cargo++)
        for (uint32_t i = 0; i < route->doer->param_count; i++)
            if (try_input(rules, route, i) && route->in.cargo == cargo)
                return true;
    return false;
}

// The value is the setter's last argument, but for its length.
static bool find_setting(const struct rules *rules, struct route *route)
{
    route->out = route->over = no_port;
    uint32_t i = route->doer->param_count;
    while (i > 0 && measured_by(rules, route->doer, i - 1) != NO_WAY)
        i--;
    if (i == 0 || !try_input(rules, route, i - 1) || route->in.cargo == CARGO_HANDLE)
        return false;
    for (uint32_t j = 0; j + 1 < i; j++)
        if (route_shared_argument(rules, route, j) != j)
            return false;
    return true;
}

bool route_find(const struct rules *rules, struct route *route)
{
    uint64_t kinds = rules_of(rules, route->doer)->kinds | rules_of(rules, route->undoer)->kinds;
    if (route->doer == route->undoer || kinds & rule_kinds_with(TRAIT_CONSUMES) ||
        function_takes_more(route->doer) || function_takes_more(route->undoer))
        return false;
    return name_means(route->doer->name, MEANING_STORER)
               ? find_setting(rules, route) || find_codec(rules, route)
               : find_codec(rules, route) || find_setting(rules, route);
}

static bool is_part_of(struct port port, const struct rules *rules, const struct function *function,
                       uint32_t argument)
{
    return port.cargo && (argument == port.step || argument == port.length ||
                          measured_by(rules, function, argument) == port.step);
}

uint32_t route_shared_argument(const struct rules *rules, const struct route *route,
                               uint32_t argument)
{
    const struct function *doer = route->doer, *undoer = route->undoer;
    if (argument >= undoer->param_count || is_part_of(route->over, rules, undoer, argument) ||
        is_part_of(route->back, rules, undoer, argument))
        return NO_WAY;
    const struct param *param = &undoer->params[argument];
    for (uint32_t i = 0; i < doer->param_count; i++) {
        bool is_alike = route->out.cargo ? rules_of(rules, undoer)->usages[argument].sort ||
                                               strcmp(param->name, doer->params[i].name) == 0
                                         : i == argument;
        if (is_alike && param->type->canon == doer->params[i].type->canon &&
            !is_part_of(route->in, rules, doer, i) && !is_part_of(route->out, rules, doer, i))
            return i;
    }
    return NO_WAY;
}
