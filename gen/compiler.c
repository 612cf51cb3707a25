#include "gen/compiler.h"

#include "gen/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXCERPT_LINES = 12,
    EXCERPT_SIZE = 2500,
};

struct command compiler_command(struct arena *arena, const struct compiler *compiler)
{
    // These say where the tools are. The others, such as AFL_USE_ASAN, change what is compiled.
    static const char *const kept[] = {"AFL_PATH", "AFL_CC", "AFL_CXX", "AFL_REAL_LD"};
    struct command command = {0};
    words_add(arena, &command.argv, compiler->path);
    WORDS_ADD(arena, &command.environment, "AFL_*", "LAF_*", "INSTRIM*", "USE_TRACE_PC",
              "LD_RUN_PATH", "AFL_QUIET=1", "AFL_DONT_OPTIMIZE=1", "LC_ALL=C");
    // Clang stops at 20 errors, and would have to run again for every 20 functions that fail. As a
    // flag, this would be refused by gcc.
    words_add(arena, &command.environment, "CCC_OVERRIDE_OPTIONS=#+-ferror-limit=0");
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *value = getenv(kept[i]);
        if (value)
            words_add(arena, &command.environment, arena_format(arena, "%s=%s", kept[i], value));
    }
    return command;
}

// AFL++ colours its messages even when they go to a pipe.
static const char *without_escapes(struct arena *arena, const char *text)
{
    char *plain = arena_alloc(arena, strlen(text) + 1);
    for (char *out = plain; *text;) {
        if (*text == '\033') {
            text += 1 + strspn(text + 1, "[()?;0123456789");
            text += *text != 0;
        } else if (*text == '\n' || *text == '\t' || !iscntrl((unsigned char)*text)) {
            *out++ = *text++;
        } else {
            text++;
        }
    }
    return plain + strspn(plain, "\n");
}

const char *compiler_excerpt(struct arena *arena, const char *messages)
{
    messages = without_escapes(arena, messages);
    size_t size = 0;
    for (int lines = 0; lines < EXCERPT_LINES && messages[size]; lines++) {
        size += strcspn(messages + size, "\n");
        size += messages[size] == '\n';
    }
    while (size && messages[size - 1] == '\n')
        size--;
    return arena_format(arena, "%.*s", (int)MIN_OF(size, EXCERPT_SIZE), messages);
}

static void read_library_folders(struct arena *arena, char *report, struct words *folders)
{
    static const char label[] = "libraries: =";
    // The linker looks here too, though the compiler does not say so.
    words_add(arena, folders, "/usr/local/lib");
    char *list = strstr(report, label);
    if (!list)
        return;
    list[strcspn(list, "\n")] = 0;
    char *rest = list + strlen(label);
    while (rest)
        words_add(arena, folders, path_real(arena, strsep(&rest, ":")));
}

char *compiler_ask(struct arena *arena, const struct compiler *compiler, const char *flag,
                   struct error *error)
{
    struct command command = compiler_command(arena, compiler);
    words_add(arena, &command.argv, flag);
    struct process_result result = {0};
    char *answer = NULL;
    bool ran = process_run(&command, &result, error);
    buffer_append(&result.messages, result.output.data, result.output.size);
    const char *output = buffer_text(&result.output);
    int size = (int)result.output.size;
    if (ran && result.status == 0)
        answer = arena_format(arena, "%.*s", size - (size && output[size - 1] == '\n'), output);
    else if (ran)
        error_format(error,
                     "the compiler %s does not work; mend it, or name another with --cc:\n%s",
                     compiler->path, compiler_excerpt(arena, buffer_text(&result.messages)));
    process_result_free(&result);
    return answer;
}

bool compiler_open(struct arena *arena, const char *name, struct compiler *compiler,
                   struct error *error)
{
    const char *path = process_find(arena, name ? name : "afl-clang-fast");
    if (!path && name)
        return error_set(error, "cannot find the compiler %s; check the name given to --cc", name);
    if (!path)
        return error_set(error, "afl-clang-fast is not on PATH; install AFL++ (Debian: afl++), or "
                                "name its compiler with --cc");
    *compiler = (struct compiler){.path = path_absolute(arena, path)};
    char *report = compiler_ask(arena, compiler, "-print-search-dirs", error);
    if (!report)
        return false;
    read_library_folders(arena, report, &compiler->library_folders);
    compiler->target = compiler_ask(arena, compiler, "-dumpmachine", error);
    return compiler->target;
}
