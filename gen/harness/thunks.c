// The generated C spells as few of the library's types as it can. Every pointer is a `void *` and
// every integer a built-in one, which C converts as it passes them; only what is passed by value
// otherwise needs a name. Each part takes one line, so a compiler's message shows whose fault it
// is.
#include "gen/harness/thunks.h"

#include "gen/harness/cxx_thunks.h"
#include "gen/snippet.h"
#include "prog/rules/callback.h"

#include <string.h>

struct writer {
    struct thunks *thunks;
    struct buffer *out;
    size_t counted; // How much of `out` the line number accounts for.
    unsigned line;
};

static const char *integer_spelling(const struct type *type)
{
    static const char *const spellings[][2] = {
        [1] = {"unsigned char", "signed char"},
        [2] = {"unsigned short", "short"},
        [4] = {"unsigned", "int"},
        [8] = {"unsigned long long", "long long"},
    };
    return type->kind == TYPE_BOOL ? "_Bool" : spellings[type->size][type->is_signed];
}

// A tagless type is spelt by the first typedef of it.
static void find_spellings(struct thunks *thunks)
{
    const struct api *api = thunks->model->api;
    thunks->spellings = arena_alloc(&thunks->arena, api->type_count * sizeof(char *));
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct type *type = api->types[i];
        const char **spelling = &thunks->spellings[type->canon->id];
        if (*spelling)
            continue;
        if (type->kind == TYPE_POINTER)
            *spelling = "void *";
        else if (type_is_integer(type))
            *spelling = integer_spelling(type);
        else if (type->kind == TYPE_VOID || (type->size && !strchr(type->name, '@')))
            *spelling = type->name;
    }
}

static const char *spell(const struct thunks *thunks, const struct type *type)
{
    return thunks->spellings[type->canon->id];
}

static bool can_spell(const struct thunks *thunks, const struct thunk_part *part)
{
    bool can = part->function ? !part->function->macro || spell(thunks, part->function->result)
                              : spell(thunks, part->type->target) != NULL;
    uint32_t count = part->function ? part->function->param_count : part->type->members->count;
    for (uint32_t i = 0; can && i < count; i++)
        can = spell(thunks, part->function ? part->function->params[i].type
                                           : part->type->members->items[i].type) != NULL;
    return can;
}

static bool is_listed(const struct type *type)
{
    return type->canon == type &&
           (type->kind == TYPE_FUNCTION || (type_is_record(type) && type->size));
}

void thunks_plan(struct thunks *thunks, const struct model *model)
{
    const struct api *api = model->api;
    *thunks = (struct thunks){.model = model};
    find_spellings(thunks);
    for (uint32_t i = 0; i < api->function_count; i++)
        ARENA_PUSH(&thunks->arena, thunks->parts, thunks->part_count,
                   (struct thunk_part){.function = api->functions[i]});
    for (uint32_t i = 0; i < api->type_count; i++)
        if (is_listed(api->types[i]) && api->types[i]->kind == TYPE_FUNCTION)
            ARENA_PUSH(&thunks->arena, thunks->parts, thunks->part_count,
                       (struct thunk_part){.type = api->types[i]});
    for (size_t i = 0; i < thunks->part_count; i++)
        if (!can_spell(thunks, &thunks->parts[i]))
            thunks->parts[i].failure = "passes by value a type that C cannot name";
}

static bool is_written(const struct thunk_part *part)
{
    return !part->failure && !part->is_muted;
}

static unsigned current_line(struct writer *writer)
{
    for (; writer->counted < writer->out->size; writer->counted++)
        writer->line += writer->out->data[writer->counted] == '\n';
    return writer->line;
}

// The body of an inline function may be copied into its thunk, which must then be instrumented.
static const char *thunk_prefix(const struct function *function)
{
    return function->is_inline && !function->code ? "callfuzz_inline_" : THUNKS_CALL_PREFIX;
}

// What follows the prefix in the names of a function's parts.
static const char *label_of(struct thunks *thunks, const struct function *function)
{
    return function->code ? arena_format(&thunks->arena, "%u_", function->id) : function->name;
}

static bool takes_list(const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (function->params[i].is_va_list)
            return true;
    return false;
}

static void write_call(struct writer *writer, const struct function *function)
{
    struct buffer *out = writer->out;
    for (uint32_t i = 0; i < function->param_count; i++)
        if (type_is_record(function->params[i].type))
            buffer_format(out, "CALLFUZZ_SIZE(%s, %u); ",
                          spell(writer->thunks, function->params[i].type),
                          function->params[i].type->size);
    uint32_t result_size = function->result->size;
    buffer_format(out, "%s%s(", result_size ? "__auto_type cf_got = " : "", function->name);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        buffer_format(out, "%s", i ? ", " : "");
        if (param->is_va_list)
            buffer_format(out, "cf_list");
        else if (param->type->kind == TYPE_POINTER) // A struct for each would slow the compiler.
            buffer_format(out, "((callfuzz_pointer *)cf_args[%u])->cf_value", i);
        else
            buffer_format(out, "CALLFUZZ_ARG(%s, %u)", spell(writer->thunks, param->type), i);
    }
    if (function->variadic)
        buffer_format(out, "%sCALLFUZZ_EXTRAS", function->param_count ? ", " : "");
    buffer_format(out, "); ");
    if (result_size)
        buffer_format(out, "CALLFUZZ_SIZE(cf_got, %u); __builtin_memcpy(cf_result, &cf_got, %u); ",
                      result_size, result_size);
}

// A macro gets copies, as it may assign to its arguments or name them twice.
static void write_macro_call(struct writer *writer, const struct function *macro)
{
    struct buffer *out = writer->out;
    for (uint32_t i = 0; i < macro->param_count; i++) {
        const char *type = spell(writer->thunks, macro->params[i].type);
        buffer_format(out, "%s cf_%u = CALLFUZZ_ARG(%s, %u); ", type, i, type, i);
    }
    if (macro->result->size)
        buffer_format(out, "%s cf_got = ", spell(writer->thunks, macro->result));
    buffer_format(out, "%s%s", macro->name, macro->is_bare ? "" : "(");
    for (uint32_t i = 0; i < macro->param_count; i++)
        buffer_format(out, "%scf_%u", i ? ", " : "", i);
    buffer_format(out, "%s; ", macro->is_bare ? "" : ")");
    if (macro->result->size)
        buffer_format(out, "__builtin_memcpy(cf_result, &cf_got, sizeof cf_got); ");
}

static void write_field_read(struct writer *writer, const struct member *field)
{
    buffer_format(writer->out,
                  "__builtin_memcpy(cf_result, CALLFUZZ_ARG(char *, 0) + %u, sizeof(void *)); ",
                  field->offset);
}

static void write_defaults(struct writer *writer, const struct function *macro)
{
    buffer_format(writer->out,
                  "%s cf_got = %s%s; "
                  "__builtin_memcpy(CALLFUZZ_ARG(void *, 0), &cf_got, sizeof cf_got); ",
                  macro->params[0].type->target->name, macro->name, macro->is_bare ? "" : "()");
}

// A function that takes a va_list is called from a variadic one, which alone can make such a list.
static void write_thunk(struct writer *writer, struct thunk_part *part)
{
    struct buffer *out = writer->out;
    const struct function *function = part->function;
    const char *prefix = thunk_prefix(function);
    // Debug information takes a third of the compiler's time, and only the library's code needs it.
    const char *plain = function->macro ? "CALLFUZZ_PLAIN" : "CALLFUZZ_BARE";
    const char *storage = function->is_inline && !function->code ? "static" : plain;
    const char *label = label_of(writer->thunks, function);
    if (!function->macro && !function->code)
        buffer_format(out, "#undef %s\n", function->name);
    part->line = current_line(writer);
    if (function->code)
        cxx_thunks_define(function, out);
    if (takes_list(function)) {
        buffer_format(out,
                      "%s void %s%u(void *cf_result, void *const *cf_args, ...) { "
                      "__builtin_va_list cf_list; __builtin_va_start(cf_list, cf_args); ",
                      storage, prefix, function->id);
        write_call(writer, function);
        buffer_format(out, "__builtin_va_end(cf_list); } ");
    }
    buffer_format(out, "%s void %s%s(void *cf_result, void *const *cf_args) { ", storage, prefix,
                  label);
    if (function->code)
        cxx_thunks_call(function, out);
    else if (takes_list(function))
        buffer_format(out, "%s%u(cf_result, cf_args, CALLFUZZ_EXTRAS); ", prefix, function->id);
    else if (function_is_variable(function))
        buffer_format(
            out, "const void *cf_got = %s%s; __builtin_memcpy(cf_result, &cf_got, sizeof cf_got); ",
            function->macro == MACRO_OBJECT ? "&" : "", function->name);
    else if (function_field(function))
        write_field_read(writer, function_field(function));
    else if (function->macro == MACRO_DEFAULTS)
        write_defaults(writer, function);
    else if (function->macro)
        write_macro_call(writer, function);
    else
        write_call(writer, function);
    buffer_format(out, "}\nstatic const struct callfuzz_operand callfuzz_params_%s[] = {", label);
    for (uint32_t i = 0; i < function->param_count; i++)
        buffer_format(out, "{%u, %u}, ", function->params[i].type->size,
                      type_class(function->params[i].type));
    buffer_format(out, "{0, 0}};\n");
}

static void write_stub(struct writer *writer, const struct type *type, unsigned index,
                       unsigned stub)
{
    struct buffer *out = writer->out;
    const struct members *params = type->members;
    const char *result = spell(writer->thunks, type->target);
    buffer_format(out, "CALLFUZZ_BARE %s " THUNKS_PLAIN_PREFIX "stub_%u_%u(", result, index, stub);
    for (uint32_t i = 0; i < params->count; i++)
        buffer_format(out, "%s%s cf_%u", i ? ", " : "",
                      spell(writer->thunks, params->items[i].type), i);
    if (!params->count)
        buffer_format(out, "void");
    else if (type->variadic)
        buffer_format(out, ", ...");
    buffer_format(out, ") { void *cf_args[] = {");
    for (uint32_t i = 0; i < params->count; i++)
        buffer_format(out, "(void *)&cf_%u, ", i);
    bool returns = type->target->kind != TYPE_VOID;
    buffer_format(out,
                  "0}; %s cf_got; __builtin_memset((void *)&cf_got, 0, sizeof cf_got); "
                  "callfuzz_callback(%u, %u, (void *)&cf_got, cf_args); %s} ",
                  returns ? result : "long", index, stub, returns ? "return cf_got; " : "");
}

static void write_type_row(struct buffer *rows, const struct type *type, unsigned index,
                           bool has_stubs)
{
    buffer_format(rows, "    {0x%llxULL, 0x%xU, {", (unsigned long long)type->hash, type->shape);
    for (unsigned stub = 0; has_stubs && stub < CALLFUZZ_STUBS; stub++)
        buffer_format(rows, "(void (*)(void))" THUNKS_PLAIN_PREFIX "stub_%u_%u, ", index, stub);
    buffer_format(rows, "%s}", has_stubs ? "" : "0");
    if (type->kind == TYPE_FUNCTION) {
        struct callfuzz_roles roles = callback_roles(type);
        const struct type *size =
            roles.cf_size < 0 ? type->target : type->members->items[roles.cf_size].type;
        buffer_format(rows, ", {%u, %u}, {%u, %d, %d, %d}, {%u, %u}", type->target->size,
                      type_class(type->target), roles.cf_kinds, roles.cf_buffer, roles.cf_size,
                      roles.cf_count, size->size, type_class(size));
        struct callfuzz_motion motion = callback_motion(type);
        buffer_format(rows, ", {%d, %d, {%u, %u}, %u}", motion.cf_offset, motion.cf_whence,
                      motion.cf_distance.cf_size, motion.cf_distance.cf_class,
                      motion.cf_gives_position);
    }
    buffer_format(rows, "}, // %s\n", type->name);
}

// Returns how many types are listed.
static unsigned write_types(struct writer *writer, struct thunk_part *part)
{
    const struct api *api = writer->thunks->model->api;
    struct buffer rows = {0};
    unsigned count = 0;
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct type *type = api->types[i];
        if (!is_listed(type))
            continue;
        bool has_stubs = type->kind == TYPE_FUNCTION && is_written(part);
        if (has_stubs) {
            part->line = current_line(writer);
            for (unsigned stub = 0; stub < CALLFUZZ_STUBS; stub++)
                write_stub(writer, type, count, stub);
            buffer_format(writer->out, "\n");
        }
        part += type->kind == TYPE_FUNCTION;
        write_type_row(&rows, type, count++, has_stubs);
    }
    buffer_format(writer->out,
                  "static const struct callfuzz_type callfuzz_types[] = {\n%s    {0}\n};\n",
                  buffer_text(&rows));
    buffer_free(&rows);
    return count;
}

// Returns how many functions are listed.
static unsigned write_functions(struct writer *writer)
{
    const struct model *model = writer->thunks->model;
    struct buffer rows = {0};
    unsigned count = 0;
    for (uint32_t i = 0; i < model->api->function_count; i++) {
        struct thunk_part *part = &writer->thunks->parts[i];
        const struct function *function = part->function;
        if (!is_written(part))
            continue;
        write_thunk(writer, part);
        const char *label = label_of(writer->thunks, function);
        buffer_format(
            &rows, "    {\"%s\", 0x%llxULL, 0x%xU, %s%s, {%u, %u}, %u, callfuzz_params_%s, %d},\n",
            function->name, (unsigned long long)function->hash, function->shape,
            thunk_prefix(function), label, function->result->size, type_class(function->result),
            function->param_count, label, table_get(&model->jumping, function->hash) != NULL);
        count++;
    }
    buffer_format(writer->out,
                  "static const struct callfuzz_function callfuzz_functions[] = {\n%s    {0}\n};\n",
                  buffer_text(&rows));
    buffer_free(&rows);
    return count;
}

// Any inline function may call any other, so they all get code if one is to be called.
static void write_externs(const struct thunks *thunks, struct buffer *out)
{
    const struct model *model = thunks->model;
    bool calls_inline = false;
    for (uint32_t i = 0; i < model->api->function_count; i++)
        calls_inline |= is_written(&thunks->parts[i]) && thunks->parts[i].function->is_inline;
    for (size_t i = 0; calls_inline && i < model->bare_inlines.count; i++) {
        const char *name = model->bare_inlines.items[i];
        const struct function *function = api_function(model->api, name);
        if (!function || !thunks->parts[function->id].failure)
            buffer_format(out, "#undef %s\nextern __typeof__(%s) %s;\n", name, name, name);
    }
}

void thunks_write(struct thunks *thunks, struct buffer *out)
{
    struct writer writer = {.thunks = thunks, .out = out, .line = 1};
    for (size_t i = 0; i < thunks->part_count; i++)
        thunks->parts[i].line = 0;
    out->size = 0;
    buffer_format(out,
                  "// Written by callfuzz build, which replaces it each time.\n"
                  "#include \"thunk.h\"\n#include \"headers.h\"\n%s%s",
                  snippet_text(&thunks->arena, "thunk_macros", NULL),
                  thunks->model->api->is_cxx ? snippet_text(&thunks->arena, "cxx_thunk_parts", NULL)
                                             : "");
    write_externs(thunks, out);
    unsigned function_count = write_functions(&writer);
    unsigned type_count = write_types(&writer, thunks->parts + thunks->model->api->function_count);
    buffer_format(out,
                  "const struct callfuzz_library callfuzz_library = "
                  "{callfuzz_functions, %u, callfuzz_types, %u};\n",
                  function_count, type_count);
}

void thunks_free(struct thunks *thunks)
{
    arena_free(&thunks->arena);
}
