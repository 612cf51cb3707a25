// Reads tests/fixtures/gen/odd.h, and checks the model against what the declarations say.
#include "gen/header/model.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <unistd.h>

struct fixture {
    struct recipe recipe;
    struct libraries libraries;
    struct model model;
};

static const struct api *api;

static int read_header(void **state)
{
    static struct fixture fixture;
    *state = &fixture;
    struct arena *arena = &fixture.recipe.arena;
    char library[] = "/tmp/callfuzz-odd-XXXXXX";
    close(mkstemp(library));

    struct error error = {""};
    struct compiler compiler = {0};
    struct process_result result = {0};
    bool read = compiler_open(arena, NULL, &compiler, &error);
    struct command command = compiler_command(arena, &compiler);
    WORDS_ADD(arena, &command.argv, "-shared", "-fPIC", "tests/fixtures/gen/odd.c", "-o", library);
    words_add(arena, &fixture.recipe.includes, "\"tests/fixtures/gen/odd.h\"");
    const struct words none = {0};
    const struct words names = {(const char *[]){library}, 1};
    read = read && process_run(&command, &result, &error) &&
           libraries_load(&fixture.libraries, &compiler, &names, &none, &error) &&
           model_read(&fixture.model, &fixture.recipe, &none, &fixture.libraries, &error);
    if (!read)
        print_error("%s\n%s\n", error.text, buffer_text(&result.messages));
    process_result_free(&result);
    unlink(library);
    api = fixture.model.api;
    return read ? 0 : -1;
}

static int free_model(void **state)
{
    struct fixture *fixture = *state;
    model_free(&fixture->model);
    libraries_free(&fixture->libraries);
    recipe_free(&fixture->recipe);
    return 0;
}

static void assert_text(struct buffer *text, const char *expected)
{
    assert_string_equal(buffer_text(text), expected);
    buffer_free(text);
}

static void describe_param(struct buffer *text, const struct param *param)
{
    buffer_format(text, "%s %s%s%s%s%s", param->type->name, param->name,
                  param->nonnull ? " nonnull" : "", param->is_format ? " format" : "",
                  param->is_va_list ? " va_list" : "", param->noreturn ? " noreturn" : "");
    if (param->min_count)
        buffer_format(text, " min=%u", param->min_count);
    if (param->size_param >= 0)
        buffer_format(text, " size=%d", param->size_param);
}

static void assert_function(const char *name, const char *expected)
{
    const struct function *function = api_function(api, name);
    assert_non_null(function);
    struct buffer text = {0};
    buffer_format(&text, "%s (", function->result->name);
    for (uint32_t i = 0; i < function->param_count; i++) {
        buffer_format(&text, "%s", i ? ", " : "");
        describe_param(&text, &function->params[i]);
    }
    buffer_format(&text, "%s)%s%s%s%s", function->variadic ? ", ..." : "",
                  function->is_inline ? " inline" : "", function->noreturn ? " noreturn" : "",
                  function->allocates ? " malloc" : "", function->deprecated ? " deprecated" : "");
    assert_text(&text, expected);
}

static void assert_members(const char *name, const char *expected)
{
    const struct type *type = api_type(api, name);
    assert_non_null(type);
    struct buffer text = {0};
    buffer_format(&text, "%u:", type->size);
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *member = &type->members->items[i];
        if (type->kind == TYPE_ENUM)
            buffer_format(&text, " %s=%d", member->name, (int)member->value);
        else
            buffer_format(&text, " %s %s%s +%u", member->type->name, member->name,
                          member->anonymous ? " anonymous" : "", member->offset);
        if (member->bit_width)
            buffer_format(&text, ".%u:%u", member->bit_offset, member->bit_width);
        buffer_format(&text, ";");
    }
    assert_text(&text, expected);
}

static void signatures_keep_typedefs_and_lose_qualifiers(void **state)
{
    (void)state;
    assert_function("odd_handles", "odd_writer (odd_reader reader, odd_mode mode)");
    assert_function("odd_qualifiers", "int (const int* number, char*const* names)");
    assert_function("odd_arrays", "int (const unsigned char* key min=16, int* pair nonnull min=2, "
                                  "int(*)[3] grid)");
    assert_function("odd_rows", "int (int count, const int* grid, short* rows) inline");
    assert_function("odd_visit", "int (odd_visitor* visitor, odd_point(*)(odd_point,char) make)");
    assert_function("odd_variadic", "long (int count, ...)");
    assert_function("odd_listed", "long (int count, void* list va_list)");
    assert_function("odd_unprototyped", "int ()");
    assert_function("odd_renamed", "int ()");
    assert_function("odd_inline", "int (int value) inline");
    assert_function("odd_bare_inline", "int (int value) inline");
}

static void names_and_attributes_come_from_every_declaration(void **state)
{
    (void)state;
    assert_function("odd_marked", "void* (const char* name nonnull, void* data, size_t size, "
                                  "const char* format format, ...) malloc deprecated");
    assert_function("odd_sized", "int (size_t size, const void* data size=0)");
    assert_function("odd_one_nonnull", "int (int* loose, int* firm nonnull)");
    assert_function("odd_die", "void (void(*)(void) handler noreturn) noreturn");
}

static void layouts_are_the_compilers(void **state)
{
    (void)state;
    assert_members("struct odd_packed", "9: char tag +0; long value +1;");
    assert_members("struct odd_mixed",
                   "32: unsigned int low +0.0:3; int high +1.1:9; "
                   "union@odd_mixed._anon0 _anon0 anonymous +4; struct@odd_mixed.inner inner +8; "
                   "struct odd_mixed* next +16; int shared +24; int[] tail +28;");
    assert_members("union@odd_mixed._anon0", "4: short half +0; float real +0;");
    assert_members("struct odd_opaque", "0:");
    assert_members("enum@odd_mode", "4: ODD_OFF=0; ODD_ON=5;");
    // It is first reached through its other typedef.
    assert_members("struct@odd_point", "16: double x +0; int y +8;");
    assert_int_equal(api_type(api, "odd_vector")->kind, TYPE_RAW);
    assert_int_equal(api_type(api, "long double")->kind, TYPE_FLOAT);
}

static void types_are_those_reached_own_records_and_common_ones(void **state)
{
    (void)state;
    assert_members("struct odd_unreached", "8: int field +0; enum@odd_unreached.choice choice +4;");
    assert_members("odd_setting", "8: const char* text +0; struct odd_nested nested +0;");
    assert_members("struct odd_nested", "2: short half +0;");
    assert_ptr_equal(api_type(api, "odd_setting_ref")->target->canon,
                     api_type(api, "odd_setting")->canon);
    assert_null(api_type(api, "odd_never_defined"));
    assert_null(api_type(api, "ldiv_t"));
    assert_null(api_type(api, "div_t"));
    assert_false(api_type(api, "struct odd_mixed")->is_system);
    assert_true(api_type(api, "FILE")->is_system);
    assert_true(api_type(api, "int16_t")->is_signed);
    assert_int_equal(api_type(api, "uint64_t")->size, 8);
    assert_int_equal(api_type(api, "_Bool")->kind, TYPE_BOOL);
}

static void constants_are_evaluated_in_header_order(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (uint32_t i = 0; i < api->constant_count; i++) {
        const struct constant *constant = &api->constants[i];
        if (constant->text)
            buffer_format(&text, "%s='%s' ", constant->name, constant->text);
        else
            buffer_format(&text, "%s=%lld ", constant->name, (long long)constant->value);
    }
    assert_text(&text, "ODD_FIRST=7 ODD_SHIFTED=2147483648 ODD_NEGATIVE=-7 ODD_ALL_BITS=-1 "
                       "ODD_LETTER=97 ODD_VERSION='1.2\n' ODD_ENCLOSED='in' ODD_SUM=3 ODD_SIZE=9 "
                       "ODD_LOOSE=-3 ODD_INSIDE=11 ");
}

static void only_the_librarys_own_functions_are_skipped(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (uint32_t i = 0; i < api->skipped_count; i++)
        buffer_format(&text, "%s:%d ", api->skipped[i].function, api->skipped[i].defined);
    assert_text(&text, "odd_absent:0 odd_incomplete:1 ");
    assert_null(api_function(api, "__bswap_32"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_keep_typedefs_and_lose_qualifiers),
        cmocka_unit_test(names_and_attributes_come_from_every_declaration),
        cmocka_unit_test(layouts_are_the_compilers),
        cmocka_unit_test(types_are_those_reached_own_records_and_common_ones),
        cmocka_unit_test(constants_are_evaluated_in_header_order),
        cmocka_unit_test(only_the_librarys_own_functions_are_skipped),
    };
    return cmocka_run_group_tests(tests, read_header, free_model);
}
