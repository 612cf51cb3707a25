#include "tests/unit/support/story.h"

#include "base/file.h"
#include "prog/text/text.h"
#include "prog/value.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <regex.h>
#include <string.h>

static void tell_stmt(const struct stmt *stmt, struct buffer *out);
static uint64_t number_of(const struct value *value);

static uint64_t count_of(const struct stmt *object)
{
    uint64_t count = stmt_count(object);
    for (uint32_t i = 0; stmt_is_array(object) && i < object->operand_count; i++)
        count *= number_of(&object->operands[i]->value);
    return count;
}

static uint64_t number_of(const struct value *value)
{
    const struct stmt *object = value->place.stmt;
    if (!object)
        return value->bits;
    if (value->kind == VALUE_READ)
        return number_of(&object->value);
    if (value->kind == VALUE_SIZE)
        return count_of(object) * stmt_unit_size(object);
    uint64_t length = count_of(object) - (object->value.kind == VALUE_STRING);
    if (value->kind == VALUE_LENGTH)
        return length;
    return length ? value->bits % length : 0;
}

// Only letters, digits and '%' show, so that no pattern is misled by what a string holds.
static void tell_string(const struct value *string, struct buffer *out)
{
    buffer_format(out, "\"");
    for (uint32_t i = 0; i < string->count; i++) {
        char c = (char)string->bytes[i];
        bool shows = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '%';
        buffer_append(out, shows ? &c : "_", 1);
    }
    buffer_format(out, "\"");
}

static void tell_value(const struct value *value, struct buffer *out);

static void tell_address(const struct stmt *object, struct buffer *out)
{
    buffer_format(out, "%s",
                  object->kind == STMT_LOAD && object->flags & STMT_HEAP ? "malloc" : "");
    if (!stmt_is_array(object)) {
        buffer_format(out, "&#%u=", object->index);
        tell_stmt(object, out);
        return;
    }
    buffer_format(out, "[%llu]", (unsigned long long)count_of(object));
    if (object->value.kind == VALUE_STRING)
        tell_string(&object->value, out);
    else if (object->value.kind == VALUE_GROUP)
        tell_value(&object->value, out);
    else if (value_length(&object->value) < count_of(object))
        buffer_format(out, "..0");
}

static void tell_group(const struct value *group, struct buffer *out)
{
    buffer_format(out, "{");
    for (uint32_t i = 0; i < group->count; i++) {
        if (value_is_blank(&group->items[i]))
            continue;
        if (type_is_record(group->type))
            buffer_format(out, "%s:", group->type->members->items[i].name);
        tell_value(&group->items[i], out);
        buffer_format(out, " ");
    }
    buffer_format(out, "}");
}

static void tell_value(const struct value *value, struct buffer *out)
{
    double real = 0;
    if (value->kind == VALUE_READ) {
        buffer_format(out, "%s", value->place.step_count ? "*" : "");
        tell_stmt(value->place.stmt, out);
    } else if (type_is_integer(value->type)) {
        buffer_format(out, "%lld", (long long)number_of(value));
    } else if (value_is_blank(value) && value->type->kind == TYPE_POINTER) {
        buffer_format(out, "null#");
    } else if (value->kind == VALUE_ADDRESS) {
        tell_address(value->place.stmt, out);
    } else if (value->kind == VALUE_CALLBACK) {
        buffer_format(out, "%s", value->behaviour == CALLBACK_ESCAPE ? "escapes" : "returns");
    } else if (value->type->kind == TYPE_FLOAT && value->count == sizeof real) {
        memcpy(&real, value->bytes, sizeof real);
        buffer_format(out, "%g", real);
    } else if (value->kind == VALUE_BYTES) {
        buffer_format(out, "bytes");
    } else {
        tell_group(value, out);
    }
}

static void tell_stmt(const struct stmt *stmt, struct buffer *out)
{
    if (stmt->kind == STMT_CALL) {
        buffer_format(out, "%s#%u", stmt->function->name, stmt->index);
    } else if (stmt->kind == STMT_ARGUMENT) {
        buffer_format(out, "argument%u", stmt->count);
    } else if (stmt->kind == STMT_FILE) {
        buffer_format(out, "%s_%s", stmt->flags & STMT_WRITE ? "write" : "read",
                      text_form_names[stmt->variant]);
    } else {
        tell_value(&stmt->value, out);
        // A call may have filled it in, so it needs a name.
        if (stmt->type->kind == TYPE_POINTER && stmt->value.kind == VALUE_ZERO)
            buffer_format(out, "%u", stmt->index);
    }
}

const char *story_tell(const struct prog *prog, uint32_t end, struct buffer *out)
{
    out->size = 0;
    for (uint32_t i = 0; i < end; i++) {
        const struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_LOAD || stmt->kind == STMT_FILE || stmt->kind == STMT_REPEAT ||
            stmt->kind == STMT_ENTER || stmt->kind == STMT_ARGUMENT)
            continue;
        buffer_format(out, "%s", out->size ? "; " : "");
        if (stmt->kind == STMT_CALL)
            buffer_format(out, "%s%s(", stmt_is_tracked(stmt) ? "?" : "", stmt->function->name);
        else if (stmt->kind == STMT_ASSERT)
            buffer_format(out, "%s%s(", stmt->flags & STMT_FATAL ? "fatal " : "",
                          text_test_names[stmt->variant]);
        else
            buffer_format(out, "update(");
        for (uint32_t j = 0; j < stmt->operand_count; j++) {
            buffer_format(out, "%s", j ? ", " : "");
            tell_stmt(stmt->operands[j], out);
        }
        buffer_format(out, ")");
    }
    return buffer_text(out);
}

bool story_matches(const char *story, const char *pattern)
{
    // Compiling costs far more than matching, and one pattern is used many times in a row.
    static regex_t compiled;
    static struct buffer latest;
    if (strcmp(buffer_text(&latest), pattern) != 0) {
        if (latest.size)
            regfree(&compiled);
        assert_int_equal(regcomp(&compiled, pattern + (*pattern == '!'), REG_EXTENDED), 0);
        latest.size = 0;
        buffer_format(&latest, "%s", pattern);
    }
    return (regexec(&compiled, story, 0, NULL, 0) == 0) != (*pattern == '!');
}

struct api *shop_api(void)
{
    static struct api *api;
    if (!api) {
        struct buffer header = {0};
        assert_true(file_read("tests/fixtures/rules/shop.h", 1 << 20, &header, NULL));
        api = header_api(buffer_text(&header));
        buffer_free(&header);
    }
    return api;
}

struct rules *shop_rules(const char *text)
{
    struct error error;
    struct rules *rules = rules_new(shop_api());
    if (!rules_parse(rules, "user.rules", text, strlen(text), SOURCE_USER, &error))
        fail_msg("%s", error.text);
    return rules;
}
