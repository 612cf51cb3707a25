// Each does what target-harness/interpreter/callbacks.c does.
#include "gen/export/parts.h"

#include "api/names.h"
#include "prog/body.h"
#include "prog/rules/callback.h"
#include "prog/stream.h"

#include <string.h>

struct stub {
    struct exporter *exporter;
    const struct value *value;
    const struct type *result;
    struct callfuzz_roles roles;
    const char *state; // The name of its variable at file scope.
    const char *size;  // That of the size of a stream that it shares.
};

static const char *argument(const struct stub *stub, int role)
{
    return TEXT(stub->exporter, "arg%d", role + 1);
}

static const char *factor(const struct stub *stub, int role)
{
    const char *name = argument(stub, role);
    return stub->value->type->target->members->items[role].type->is_signed
               ? TEXT(stub->exporter, "(size_t)(%s < 0 ? 0 : %s)", name, name)
               : TEXT(stub->exporter, "(size_t)%s", name);
}

static const char *bytes_asked(const struct stub *stub)
{
    const char *size = factor(stub, stub->roles.cf_size);
    return stub->roles.cf_count == CALLFUZZ_NO_ROLE
               ? size
               : TEXT(stub->exporter, "%s * %s", size, factor(stub, stub->roles.cf_count));
}

static const char *give_count(const struct stub *stub, const char *bytes)
{
    if (stub->result->kind == TYPE_VOID)
        return "";
    return stub->roles.cf_count == CALLFUZZ_NO_ROLE
               ? TEXT(stub->exporter, "    return %s;\n", bytes)
               : TEXT(stub->exporter, "    return %s ? %s / %s : 0;\n", bytes, bytes,
                      argument(stub, stub->roles.cf_size));
}

static const char *escape(struct exporter *exporter)
{
    exporter->escapes = true;
    if (exporter->is_driver)
        return TEXT(exporter, "longjmp(%s, 1);", export_helper(exporter, "on_error"));
    exporter_include(exporter, "stdlib.h");
    return "exit(0); // The library has reported an error.";
}

static const char *zero_body(const struct stub *stub)
{
    if (stub->result->kind == TYPE_VOID)
        return "";
    if (stub->exporter->is_cxx)
        return "    return {};\n";
    if (!type_is_record(stub->result) && stub->result->kind != TYPE_RAW)
        return "    return 0;\n";
    return TEXT(stub->exporter, "    static %s;\n    return zero;\n",
                export_declare(stub->exporter, stub->result, "zero"));
}

static const char *read_body(const struct stub *stub)
{
    struct exporter *exporter = stub->exporter;
    const char *state = stub->state, *buffer = argument(stub, stub->roles.cf_buffer);
    if (stub->roles.cf_size == CALLFUZZ_NO_ROLE)
        return TEXT(
            exporter,
            "    size_t size = %s.left;\n    *%s = %s;\n"
            "    %s.next += size;\n    %s.left = 0;\n    return size;\n",
            state, buffer,
            export_from_void(
                exporter,
                stub->value->type->target->members->items[stub->roles.cf_buffer].type->target,
                TEXT(exporter, "(void *)%s.next", state)),
            state, state);
    const char *check = stub->result->kind == TYPE_VOID
                            ? TEXT(exporter, "    if (%s > %s.left)\n        %s\n",
                                   bytes_asked(stub), state, escape(exporter))
                            : "";
    if (stub->value->behaviour == CALLBACK_DRAIN)
        check = TEXT(exporter, "    if (!%s.left && %s > 0)\n        return -1;\n", state,
                     bytes_asked(stub));
    return TEXT(exporter, "%s    %s%s(&%s, %s, %s);\n%s", check,
                stub->result->kind == TYPE_VOID ? "" : "size_t size = ",
                export_helper(exporter, "stream_read"), state, buffer, bytes_asked(stub),
                give_count(stub, "size"));
}

static const char *write_body(const struct stub *stub)
{
    struct exporter *exporter = stub->exporter;
    return TEXT(
        exporter, "    size_t size = %s;\n    %s(&%s, %s, size);\n%s", bytes_asked(stub),
        export_helper(exporter, "stream_write"), stub->state, argument(stub, stub->roles.cf_buffer),
        stub->roles.cf_kinds & CALLFUZZ_COUNTS ? give_count(stub, "size") : zero_body(stub));
}

static const char *allocate_body(const struct stub *stub)
{
    struct exporter *exporter = stub->exporter;
    exporter_include(exporter, "stdlib.h");
    const char *block = TEXT(exporter, "calloc(1, %s)", bytes_asked(stub));
    if (!exporter->is_driver)
        return TEXT(exporter, "    return %s;\n", export_from_void(exporter, stub->result, block));
    return TEXT(exporter, "    void *block = %s;\n    %s(block, free);\n    return %s;\n", block,
                export_helper(exporter, "own_if_left"),
                export_from_void(exporter, stub->result, "block"));
}

static const char *give(const struct stub *stub, const char *work, const char *answer)
{
    return stub->result->kind == TYPE_VOID
               ? TEXT(stub->exporter, "    %s;\n", work)
               : TEXT(stub->exporter, "    long long result = %s;\n    return %s;\n", work, answer);
}

static const char *seek_body(const struct stub *stub)
{
    struct callfuzz_motion motion = callback_motion(stub->value->type->target);
    const char *work =
        TEXT(stub->exporter, "%s(&%s, %s, %s, %s)", export_helper(stub->exporter, "stream_seek"),
             stub->state, stub->size, argument(stub, motion.cf_offset),
             motion.cf_whence == CALLFUZZ_NO_ROLE ? "SEEK_SET" : argument(stub, motion.cf_whence));
    if (stub->value->behaviour == CALLBACK_MOVE)
        return give(stub, work, "result >= 0");
    return give(stub, work, motion.cf_gives_position ? "result" : "result < 0 ? -1 : 0");
}

static const char *skip_body(const struct stub *stub)
{
    const char *offset = argument(stub, callback_motion(stub->value->type->target).cf_offset);
    const char *work =
        TEXT(stub->exporter, "%s(&%s, %s, %s)", export_helper(stub->exporter, "stream_skip"),
             stub->state, stub->size, offset);
    return give(stub, work,
                stub->result->is_signed
                    ? TEXT(stub->exporter, "%s && !result ? -1 : result", offset)
                    : "result");
}

static const char *body_of(const struct stub *stub)
{
    switch (stub->value->behaviour) {
    case CALLBACK_ESCAPE:
        return TEXT(stub->exporter, "    %s\n", escape(stub->exporter));
    case CALLBACK_RETURN:
        return TEXT(stub->exporter, "    return %s;\n", stub->state);
    case CALLBACK_READ:
    case CALLBACK_DRAIN:
        return read_body(stub);
    case CALLBACK_SEEK:
    case CALLBACK_MOVE:
        return seek_body(stub);
    case CALLBACK_SKIP:
        return skip_body(stub);
    case CALLBACK_TELL:
        return TEXT(stub->exporter, "    return %s - %s.left;\n", stub->size, stub->state);
    case CALLBACK_MEASURE:
        return TEXT(stub->exporter, "    return %s;\n", stub->size);
    case CALLBACK_WRITE:
        return write_body(stub);
    case CALLBACK_ALLOCATE:
        return allocate_body(stub);
    default:
        return zero_body(stub);
    }
}

static bool is_entered(const struct stub *stub)
{
    const struct stmt *enter = stub->exporter->enter;
    return enter && stub->value == &body_callback(enter)->value;
}

static const char *start_of(const struct stub *stub)
{
    struct words arguments = {0};
    if (!is_entered(stub))
        return "";
    for (uint32_t i = 0; i < stub->value->type->target->members->count; i++)
        words_add(&stub->exporter->arena, &arguments, argument(stub, (int)i));
    return export_body_start(stub->exporter, &arguments);
}

static void define_function(const struct stub *stub, const char *name)
{
    struct exporter *exporter = stub->exporter;
    const struct type *type = stub->value->type->target;
    struct words params = {0};
    struct words unused = {0};
    const char *start = start_of(stub);
    const char *body = TEXT(exporter, "%s%s", start, body_of(stub));
    for (uint32_t i = 0; i < type->members->count; i++) {
        const char *param = argument(stub, (int)i);
        words_add(&exporter->arena, &params,
                  export_declare(exporter, type->members->items[i].type, param));
        if (type->members->count > 9 || !strstr(body, param))
            words_add(&exporter->arena, &unused, TEXT(exporter, "(void)%s", param));
    }
    if (!params.count || type->variadic)
        words_add(&exporter->arena, &params, params.count ? "..." : "void");
    const char *head = export_declare(
        exporter, type->target,
        TEXT(exporter, "%s(%s)", name, exporter_list(exporter, &params, strlen(name) + 16)));
    const char *uses =
        unused.count ? TEXT(exporter, "    %s;\n", exporter_list(exporter, &unused, 0)) : "";
    buffer_format(&exporter->top, "static %s\n{\n%s%s}\n\n", head, uses, body);
}

// The first of a stream's callbacks sets it up for them all.
static void share_state(struct stub *stub, const char *type, const char *supply)
{
    struct exporter *exporter = stub->exporter;
    uint32_t array = stub->value->place.stmt->index;
    exporter_define(exporter, TEXT(exporter, "size of stream %u", array), "callback_data_size",
                    &stub->size);
    if (!exporter_define(exporter, TEXT(exporter, "stream %u", array), "callback_data",
                         &stub->state))
        return;
    buffer_format(&exporter->top, "static struct %s %s;\nstatic size_t %s;\n\n", type, stub->state,
                  stub->size);
    exporter_line(exporter, "%s = (struct %s){%s};", stub->state, type, supply);
    exporter_line(exporter, "%s = %s.left;", stub->size, stub->state);
}

static void define_state(struct stub *stub, const char *supply)
{
    struct exporter *exporter = stub->exporter;
    if (stub->value->behaviour == CALLBACK_RETURN) {
        stub->state = exporter_global_name(exporter, "callback_result");
        buffer_format(&exporter->top, "static %s;\n\n",
                      export_declare(exporter, stub->result, stub->state));
        exporter_line(exporter, "%s = %s;", stub->state, supply);
        return;
    }
    const char *type = export_helper(exporter, "stream");
    if (stream_has(exporter->prog, stub->value->place.stmt, wire_callback_shares)) {
        share_state(stub, type, supply);
        return;
    }
    stub->state = exporter_global_name(
        exporter, stub->value->behaviour == CALLBACK_READ ? "callback_input" : "callback_output");
    buffer_format(&exporter->top, "static struct %s %s;\n\n", type, stub->state);
    exporter_line(exporter, "%s = (struct %s){%s};", stub->state, type, supply);
}

const char *export_stub(struct exporter *exporter, const struct value *value, const char *supply)
{
    static const char *const verbs[CALLBACK_BEHAVIOURS] = {
        "stub",  "leave", "answer", "read", "write", "allocate",
        "drain", "seek",  "move",   "skip", "tell",  "measure"};
    const struct type *pointer = value->type;
    struct stub stub = {exporter, value, pointer->target->target,
                        .roles = callback_roles(pointer->target)};
    const char *wish =
        TEXT(exporter, "%s_%s", is_entered(&stub) ? "enter" : verbs[value->behaviour],
             pointer->alias_of ? name_own_part(pointer->name) : "callback");
    if (supply)
        define_state(&stub, supply);
    const char *name;
    if (exporter_define(
            exporter,
            TEXT(exporter, "%s %s %s", wish, pointer->target->name, stub.state ? stub.state : ""),
            wish, &name))
        define_function(&stub, name);
    return name;
}
