// Putting a function of the model together.
#include "gen/cxx/reader.h"

void reader_queue(struct reader *reader, struct class *class)
{
    if (!class->is_queued)
        ARENA_PUSH(&reader->unit->arena, reader->queue, reader->queue_count, class);
    class->is_queued = true;
}

const struct type *reader_pointer(struct reader *reader, CXType class, bool is_const)
{
    reader_queue(reader, classes_get(reader->classes, class));
    return api_pointer_to(reader->api, types_add(reader->types, unqualified_class(class), "class"),
                          is_const);
}

const char *draft_param(struct draft *draft, struct param param)
{
    struct function *function = &draft->function;
    param.size_param = -1;
    ARENA_PUSH(&draft->reader->unit->arena, function->params, function->param_count, param);
    return TEXT(draft->reader, "$%u", function->param_count - 1);
}

const char *draft_object(struct draft *draft, const char *name, CXType class, bool is_const)
{
    const struct type *type = reader_pointer(draft->reader, class, is_const);
    return draft_param(draft, (struct param){.name = name, .type = type, .nonnull = true});
}

const char *draft_local(struct draft *draft, const char *name, const char *type, const char *from)
{
    struct reader *reader = draft->reader;
    struct local local = {TEXT(reader, "%s", name), TEXT(reader, "%s", type), from};
    ARENA_PUSH(&reader->api->arena, draft->code.locals, draft->code.local_count, local);
    return TEXT(reader, "@%u", draft->code.local_count - 1);
}

struct function *draft_finish(struct draft *draft, const char *name, const char *call)
{
    struct api *api = draft->reader->api;
    struct function *function = &draft->function;
    draft->code.call = TEXT(draft->reader, "%s", call);
    function->name = name;
    function->code = arena_copy(&api->arena, &draft->code, sizeof draft->code);
    function->result = function->result ? function->result : api_type(api, "void");
    function->params = function->params ? function->params : &(struct param){0};
    uint32_t id = api_add_function(api, function)->id;
    return api->functions[id];
}
