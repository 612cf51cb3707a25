#include "campaign/why/deed.h"

#include <inttypes.h>
#include <string.h>

const char *deed_name_argument(struct arena *arena, const struct function *function,
                               uint32_t argument)
{
    const char *name = function->params[argument].name;
    return *name ? arena_format(arena, "%s ($%u)", name, argument)
                 : arena_format(arena, "$%u", argument);
}

static const char *name_code(struct arena *arena, struct api *api, const struct type *type,
                             int64_t code)
{
    const char *name = type->kind == TYPE_BOOL ? "false" : results_name(api, type, code);
    const struct constant *constant = *name ? api_constant(api, name) : NULL;
    const char *sign = constant && constant->value != code ? "-" : "";
    return *name ? arena_format(arena, "%s%s (%" PRId64 ")", sign, name, code)
                 : arena_format(arena, "%" PRId64, code);
}

static const char *name_errno(struct arena *arena, const struct shared_event *result)
{
    const char *name = result->other ? strerrorname_np(result->other) : NULL;
    return name ? arena_format(arena, ", with errno %s (%s)", name, strerrordesc_np(result->other))
                : "";
}

static const char *describe_end(struct arena *arena, const struct shared_run *run)
{
    if (run->outcome == OUTCOME_FAULT)
        return arena_format(arena, "faulted (%s)", fault_kind_name(run->fault.kind));
    return arena_format(arena, "stopped, as %s", outcome_info[run->outcome].phrase);
}

const char *deed_describe(struct arena *arena, const struct rules *rules, struct prog *prog,
                          const struct shared_run *run, struct stmt *call)
{
    struct call_report report = results_report(rules, prog, run, call);
    const struct shared_event *result = results_event(run, call);
    const struct function *function = call->function;
    const char *argument = report.argument == STEP_RESULT
                               ? NULL
                               : deed_name_argument(arena, function, report.argument);
    if (report.end == CALL_NULL_HANDLE)
        return arena_format(arena, "was given NULL for %s", argument);
    if (!result)
        return describe_end(arena, run);
    if (result->has_thrown)
        return "threw an exception";
    if (report.end == CALL_ERROR && argument)
        return arena_format(arena, "left %s in %s",
                            name_code(arena, prog->api,
                                      function->params[report.argument].type->target, report.code),
                            argument);
    if (argument)
        return arena_format(arena, "left no object in %s", argument);
    if (report.code && report.code == result->other && strerrorname_np(result->other))
        return arena_format(arena, "returned %s (%s)", strerrorname_np(result->other),
                            strerrordesc_np(result->other));
    if (type_is_integer(call->type) && (report.end == CALL_ERROR || run->outcome != OUTCOME_DONE))
        return arena_format(arena, "returned %s%s",
                            name_code(arena, prog->api, call->type, (int64_t)result->value),
                            name_errno(arena, result));
    if (call->type->kind == TYPE_POINTER && !result->value)
        return arena_format(arena, "returned NULL%s", name_errno(arena, result));
    return report.end == CALL_NOTHING ? "returned an empty struct" : "returned";
}
