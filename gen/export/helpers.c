// Fixed helpers are rows of a table. In their text `$name` is a helper, under whatever name the
// headers leave free for it.
#include "gen/export/helpers.h"

#include "base/hash.h"
#include "gen/export/type.h"

#include <string.h>

struct helper {
    const char *name;
    const char *includes[4];
    const char *text;
};

static const struct helper helpers[] = {
    {"ZEROS",
     {"stddef.h"},
     "// Variable arguments: enough that each is zero, whatever type it is read as.\n"
     "#define $ZEROS 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, NULL, NULL, NULL, NULL, \\\n"
     "    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL\n"},
    {"guarded_alloc",
     {"stdlib.h", "sys/mman.h", "unistd.h"},
     "#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)\n"
     "#if __has_feature(address_sanitizer)\n"
     "#define __SANITIZE_ADDRESS__ 1\n"
     "#endif\n"
     "#endif\n\n"
     "// Zeroed memory that ends at an inaccessible page, so that an overrun crashes in any "
     "build.\n"
     "static void *$guarded_alloc(size_t size)\n"
     "{\n"
     "#ifdef __SANITIZE_ADDRESS__\n"
     "    return size ? calloc(1, size) : (char *)malloc(16) + 16;\n"
     "#else\n"
     "    size_t page = (size_t)sysconf(_SC_PAGESIZE), guard = 4096 * page;\n"
     "    size_t room = (size + page - 1) / page * page;\n"
     "    char *start = mmap(NULL, room + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, "
     "0);\n"
     "    if (start == MAP_FAILED || mprotect(start + guard, room, PROT_READ | PROT_WRITE) != 0)\n"
     "        exit(2);\n"
     "    return start + guard + room - size;\n"
     "#endif\n"
     "}\n"},
    {"make_file",
     {"stdio.h", "stdlib.h", "string.h"},
     "static char *$make_file(const char *name, const void *bytes, size_t size)\n"
     "{\n"
     "    FILE *file = fopen(name, \"wb\");\n"
     "    if (!file || (size && fwrite(bytes, size, 1, file) != 1) || fclose(file) != 0) {\n"
     "        perror(name);\n"
     "        exit(2);\n"
     "    }\n"
     "    return strdup(name);\n"
     "}\n"},
    {"stream",
     {"stddef.h"},
     "// What a callback has yet to read, or the room that it has left to write in.\n"
     "struct $stream {\n"
     "    char *next;\n"
     "    size_t left;\n"
     "};\n"},
    {"stream_read",
     {"string.h"},
     "static size_t $stream_read(struct $stream *from, void *to, size_t size)\n"
     "{\n"
     "    size = size < from->left ? size : from->left;\n"
     "    if (size > 0)\n"
     "        memmove(to, from->next, size);\n"
     "    from->next += size;\n"
     "    from->left -= size;\n"
     "    return size;\n"
     "}\n"},
    {"stream_write",
     {"string.h"},
     "static void $stream_write(struct $stream *to, const void *from, size_t size)\n"
     "{\n"
     "    size = size < to->left ? size : to->left;\n"
     "    if (size > 0)\n"
     "        memmove(to->next, from, size);\n"
     "    to->next += size;\n"
     "    to->left -= size;\n"
     "}\n"},

    // The rest are for drivers.
    {"on_error", {"setjmp.h"}, "static jmp_buf $on_error;\n"},
    {"input",
     {"stddef.h", "stdint.h"},
     "// What is left of the input. Zeros follow its end.\n"
     "static struct {\n"
     "    const uint8_t *next;\n"
     "    size_t left;\n"
     "} $input;\n"},
    {"take_bytes",
     {NULL},
     "static void $take_bytes(void *to, size_t size)\n"
     "{\n"
     "    for (uint8_t *byte = to; size > 0 && $input.left > 0; size--, $input.left--)\n"
     "        *byte++ = *$input.next++;\n"
     "}\n"},
    {"take_number",
     {NULL},
     "static uint64_t $take_number(size_t size)\n"
     "{\n"
     "    uint64_t number = 0;\n"
     "    $take_bytes(&number, size);\n"
     "    return number;\n"
     "}\n"},
    {"take_range",
     {NULL},
     "static uint64_t $take_range(size_t size, uint64_t low, uint64_t high)\n"
     "{\n"
     "    uint64_t number = $take_number(size);\n"
     "    return number - low <= high - low ? number : low + (number - low) % (high - low + 1);\n"
     "}\n"},
    {"take_non_zero",
     {NULL},
     "static uint64_t $take_non_zero(size_t size, uint64_t mask)\n"
     "{\n"
     "    uint64_t number = $take_number(size) & mask;\n"
     "    return number ? number : 1;\n"
     "}\n"},
    {"owned",
     {"stddef.h"},
     "// What must be released. Turn 0 is for the library's objects, 1 for what they may have\n"
     "// held, and 2 for this file's memory and files, to which any of those may refer.\n"
     "static struct {\n"
     "    size_t count;\n"
     "    struct {\n"
     "        void *object;\n"
     "        void (*release)(void *);\n"
     "        int turn;\n"
     "    } items[16384];\n"
     "} $owned;\n"},
    {"add_owned",
     {NULL},
     "static void $add_owned(void *object, void (*release)(void *), int turn)\n"
     "{\n"
     "    // A call may return what is listed already; only the library's turn can be added to "
     "ours.\n"
     "    for (size_t i = 0; turn < 2 && i < $owned.count; i++)\n"
     "        if ($owned.items[i].object == object && ($owned.items[i].turn < 2 || turn == 1))\n"
     "            return;\n"
     "    if ($owned.count == sizeof $owned.items / sizeof *$owned.items)\n"
     "        return;\n"
     "    $owned.items[$owned.count].object = object;\n"
     "    $owned.items[$owned.count].release = release;\n"
     "    $owned.items[$owned.count++].turn = turn;\n"
     "}\n"},
    {"own",
     {NULL},
     "static void $own(void *object, void (*release)(void *))\n"
     "{\n"
     "    $add_owned(object, release, 0);\n"
     "}\n"},
    {"own_if_left",
     {NULL},
     "// For what may be only lent: it is released if it outlives the library's objects.\n"
     "static void $own_if_left(void *object, void (*release)(void *))\n"
     "{\n"
     "    $add_owned(object, release, 1);\n"
     "}\n"},
    {"own_input",
     {"stdlib.h"},
     "static void *$own_input(void *object, void (*release)(void *))\n"
     "{\n"
     "    if (!object)\n"
     "        abort();\n"
     "    $add_owned(object, release, 2);\n"
     "    return object;\n"
     "}\n"},
    {"disown",
     {NULL},
     "// Undoes the latest claim on an object, which the library releases or takes over.\n"
     "static void $disown(const void *object)\n"
     "{\n"
     "    for (size_t i = $owned.count; i-- > 0;) {\n"
     "        if ($owned.items[i].object == object) {\n"
     "            $owned.items[i].object = NULL;\n"
     "            return;\n"
     "        }\n"
     "    }\n"
     "}\n"},
    {"hand_over",
     {NULL},
     "// For what a call may have taken over: it is released if it outlives its keeper.\n"
     "static void $hand_over(const void *object)\n"
     "{\n"
     "    for (size_t i = 0; i < $owned.count; i++)\n"
     "        if ($owned.items[i].object == object)\n"
     "            $owned.items[i].turn = 1;\n"
     "}\n"},
    {"release_item",
     {NULL},
     "// Whether this is the start of a live heap block. Only a sanitizer defines it.\n"
     "__attribute__((weak)) int __sanitizer_get_ownership(const volatile void *pointer);\n"
     "\n"
     "static void $release_item(size_t i)\n"
     "{\n"
     "    void *object = $owned.items[i].object;\n"
     "    $owned.items[i].object = NULL;\n"
     "    if (object && ($owned.items[i].turn != 1 ||\n"
     "                   (__sanitizer_get_ownership && __sanitizer_get_ownership(object))))\n"
     "        $owned.items[i].release(object);\n"
     "}\n"},
    {"release_now",
     {NULL},
     "static void $release_now(const void *object)\n"
     "{\n"
     "    for (size_t i = 0; i < $owned.count; i++)\n"
     "        if ($owned.items[i].object == object && $owned.items[i].turn == 0)\n"
     "            $release_item(i);\n"
     "}\n"},
    {"release_all",
     {NULL},
     "static void $release_all(void)\n"
     "{\n"
     "    for (int turn = 0; turn <= 2; turn++)\n"
     "        for (size_t i = $owned.count; i-- > 0;)\n"
     "            if ($owned.items[i].turn == turn)\n"
     "                $release_item(i);\n"
     "    $owned.count = 0;\n"
     "}\n"},
    {"copy_string",
     {"stdlib.h", "string.h"},
     "static void *$copy_string(const void *bytes, size_t size)\n"
     "{\n"
     "    return $own_input(strndup(size ? (const char *)bytes : \"\", size), free);\n"
     "}\n"},
    {"take_string",
     {NULL},
     "static void *$take_string(size_t capacity)\n"
     "{\n"
     "    size_t size = capacity < $input.left ? capacity : $input.left;\n"
     "    void *string = $copy_string($input.next, size);\n"
     "    $input.next += size;\n"
     "    $input.left -= size;\n"
     "    return string;\n"
     "}\n"},
    {"remove_file",
     {"stdlib.h", "unistd.h"},
     "static void $remove_file(void *path)\n"
     "{\n"
     "    unlink(path);\n"
     "    free(path);\n"
     "}\n"},
    {"temporary_file",
     {"stdio.h", "stdlib.h", "string.h", "unistd.h"},
     "static char *$temporary_file(const void *bytes, size_t size)\n"
     "{\n"
     "    char path[4096];\n"
     "    snprintf(path, sizeof path, \"%s/fuzz-XXXXXX\", getenv(\"TMPDIR\") ? getenv(\"TMPDIR\") "
     ": \"/tmp\");\n"
     "    int fd = mkstemp(path);\n"
     "    if (fd < 0 || (size && write(fd, bytes, size) != (ssize_t)size) || close(fd) != 0) {\n"
     "        perror(path);\n"
     "        exit(2);\n"
     "    }\n"
     "    $own_input(strdup(path), $remove_file);\n"
     "    return $own_input(strdup(path), free); // The library may change this copy.\n"
     "}\n"},
    {"close_stream",
     {"fcntl.h", "stdio.h", "stdlib.h"},
     "struct $close_stream {\n"
     "    FILE *stream;\n"
     "    int fd;\n"
     "};\n"
     "\n"
     "static void $close_stream(void *object)\n"
     "{\n"
     "    struct $close_stream *file = object;\n"
     "    if (fcntl(file->fd, F_GETFD) >= 0) // Otherwise the library has closed it.\n"
     "        fclose(file->stream);\n"
     "    free(file);\n"
     "}\n"},
    {"open_stream",
     {NULL},
     "static FILE *$open_stream(const char *path)\n"
     "{\n"
     "    struct $close_stream *file = $own_input(malloc(sizeof *file), $close_stream);\n"
     "    file->stream = fopen(path, \"r+\");\n"
     "    file->fd = file->stream ? fileno(file->stream) : -1;\n"
     "    return file->stream;\n"
     "}\n"},
    {"close_descriptor",
     {"stdlib.h", "unistd.h"},
     "static void $close_descriptor(void *fd)\n"
     "{\n"
     "    close(*(int *)fd); // Harmless if the library has closed it.\n"
     "    free(fd);\n"
     "}\n"},
    {"open_descriptor",
     {"fcntl.h", "stdlib.h"},
     "static int $open_descriptor(const char *path)\n"
     "{\n"
     "    int *fd = $own_input(malloc(sizeof *fd), $close_descriptor);\n"
     "    return *fd = open(path, O_RDWR);\n"
     "}\n"},
};

static void write_helper(struct exporter *exporter, const struct helper *helper)
{
    for (size_t i = 0; i < COUNT_OF(helper->includes) && helper->includes[i]; i++)
        exporter_include(exporter, helper->includes[i]);
    struct buffer out = {0};
    const char *text = helper->text;
    for (const char *mark; (mark = strchr(text, '$'));) {
        int length = (int)strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz_ZEROS");
        buffer_format(&out, "%.*s%s", (int)(mark - text), text,
                      export_helper(exporter, TEXT(exporter, "%.*s", length, mark + 1)));
        text = mark + 1 + length;
    }
    buffer_format(&exporter->top, "%s%s\n", buffer_text(&out), text);
    buffer_free(&out);
}

const char *export_helper(struct exporter *exporter, const char *name)
{
    const char *given;
    if (exporter_define(exporter, name, name, &given))
        for (size_t i = 0; i < COUNT_OF(helpers); i++)
            if (strcmp(helpers[i].name, name) == 0)
                write_helper(exporter, &helpers[i]);
    return given;
}

bool export_has_helper(const struct exporter *exporter, const char *name)
{
    return table_get(&exporter->definitions, hash_text(name, 0)) != NULL;
}

const char *export_list_caller(struct exporter *exporter, const struct function *function)
{
    const char *wish = TEXT(exporter, "call_%s", function->name);
    const char *name;
    if (!exporter_define(exporter, wish, wish, &name))
        return name;
    exporter_include(exporter, "stdarg.h");
    struct words params = {0};
    struct words arguments = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct param *param = &function->params[i];
        const char *argument = param->is_va_list ? "list" : TEXT(exporter, "arg%u", i + 1);
        words_add(&exporter->arena, &arguments, argument);
        if (!param->is_va_list)
            words_add(&exporter->arena, &params, export_declare(exporter, param->type, argument));
    }
    WORDS_ADD(&exporter->arena, &params, "int last", "...");
    if (function->variadic)
        words_add(&exporter->arena, &arguments, export_helper(exporter, "ZEROS"));
    bool returns = function->result->kind != TYPE_VOID;
    const char *head =
        export_declare(exporter, function->result,
                       TEXT(exporter, "%s(%s)", name, words_join(&exporter->arena, &params, ", ")));
    const char *result =
        returns ? TEXT(exporter, "%s = ", export_declare(exporter, function->result, "result"))
                : "";
    buffer_format(&exporter->top,
                  "static %s\n{\n    va_list list;\n    va_start(list, last);\n    %s%s(%s);\n"
                  "    va_end(list);\n%s}\n\n",
                  head, result, function->name, words_join(&exporter->arena, &arguments, ", "),
                  returns ? "    return result;\n" : "");
    return name;
}

const char *export_macro_caller(struct exporter *exporter, const struct function *macro)
{
    const char *wish = TEXT(exporter, "call_%s", macro->name);
    const char *name;
    if (!exporter_define(exporter, wish, wish, &name))
        return name;
    struct words params = {0};
    struct words arguments = {0};
    for (uint32_t i = 0; i < macro->param_count; i++) {
        words_add(&exporter->arena, &arguments, TEXT(exporter, "arg%u", i + 1));
        words_add(&exporter->arena, &params,
                  export_declare(exporter, macro->params[i].type, arguments.items[i]));
    }
    bool returns = macro->result->kind != TYPE_VOID;
    if (!returns)
        exporter_allow(exporter, "unused-value");
    const char *list = params.count ? words_join(&exporter->arena, &params, ", ") : "void";
    buffer_format(&exporter->top, "static %s\n{\n    %s%s(%s);\n}\n\n",
                  export_declare(exporter, macro->result, TEXT(exporter, "%s(%s)", name, list)),
                  returns ? "return " : "", macro->name,
                  words_join(&exporter->arena, &arguments, ", "));
    return name;
}
