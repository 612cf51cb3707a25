// Each argument becomes a variable of its very type, so that the compiler picks the right overload.
#include "gen/harness/cxx_thunks.h"

#include "api/code.h"

void cxx_thunks_define(const struct function *function, struct buffer *out)
{
    for (const char *c = function->code->definition; c && *c; c++)
        buffer_append(out, *c == '\n' ? " " : c, 1);
}

static void declare(const struct type *type, const char *name, struct buffer *out)
{
    buffer_format(out, "%.*s %s%s", (int)type->hole, type->name, name, type->name + type->hole);
}

static void write_arguments(const struct function *function, struct arena *arena,
                            struct blanks *blanks, struct buffer *out)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const char *name = arena_format(arena, "cf_%u", i);
        const struct type *type = function->params[i].type;
        words_add(arena, &blanks->arguments, name);
        declare(type, name, out);
        buffer_format(out, "{}; __builtin_memcpy((void *)&%s, cf_args[%u], %u); ", name, i,
                      type->size);
    }
}

static void write_locals(const struct code *code, struct arena *arena, struct blanks *blanks,
                         struct buffer *out)
{
    if (!code->local_count)
        return;
    buffer_format(out, "callfuzz_extras.cf_is_preparing = 1; ");
    for (const struct local *at = code->locals; at < code->locals + code->local_count; at++) {
        const char *name = arena_format(arena, "cf_local_%zu", blanks->locals.count);
        buffer_format(out, "auto &%s = *(%s *)callfuzz_plain_keep(new %s%s); ", name, at->type,
                      at->type, code_fill(arena, at->from, blanks));
        words_add(arena, &blanks->locals, name);
    }
    buffer_format(out, "callfuzz_extras.cf_is_preparing = 0; ");
}

void cxx_thunks_call(const struct function *function, struct buffer *out)
{
    struct arena arena = {0};
    struct blanks blanks = {.extras = "CALLFUZZ_EXTRAS"};
    const struct type *result = function->result;
    write_arguments(function, &arena, &blanks, out);
    buffer_format(out, "try { ");
    write_locals(function->code, &arena, &blanks, out);
    const char *call = code_fill(&arena, function->code->call, &blanks);
    if (result->size) {
        declare(result, "cf_got", out);
        buffer_format(out, " = %s%s; __builtin_memcpy(cf_result, &cf_got, %u); ",
                      function->macro == MACRO_UPCAST
                          ? arena_format(&arena, "(%s *)", function->params[0].type->target->name)
                          : "",
                      call, result->size);
    } else {
        buffer_format(out, "%s; ", call);
    }
    buffer_format(out,
                  "} catch (...) { callfuzz_extras.cf_has_caught = 1; "
                  "__builtin_memset(cf_result, 0, %u); } ",
                  result->size);
    arena_free(&arena);
}
