#include "gen/export/preamble.h"

#include <string.h>

enum {
    COLUMNS = 100,
};

void preamble_comment(struct buffer *out, const char *text)
{
    buffer_format(out, "//\n//");
    size_t start = out->size;
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        size_t word = strcspn((const char *)next + 1, " ");
        if (*next == ' ' && out->size - start + word + strlen("// ") >= COLUMNS) {
            buffer_format(out, "\n//");
            start = out->size;
        } else if (out->size == start) {
            buffer_format(out, " ");
        }
        // A backslash at the end of a line, or its trigraph, would join the next line to it.
        bool is_trigraph = *next == '?' && next[1] == '?' && next[2] == '/';
        if (*next < ' ' || *next > '~' || *next == '\\' || is_trigraph)
            buffer_format(out, "\\%03o", *next);
        else
            buffer_append(out, next, 1);
    }
    buffer_format(out, "\n");
}

static void name_variables(struct buffer *out, const struct words *variables)
{
    struct arena arena = {0};
    preamble_comment(out,
                     arena_format(&arena, "The library may need these variables to be set: %s.",
                                  words_join(&arena, variables, ", ")));
    arena_free(&arena);
}

// A reproducer is meant to crash, so only another process can remove its folder. That one has no
// part in the program's output, whose reader may wait for the end of it before reaping the program.
void preamble_own_folder(struct buffer *out, const char *name, const struct words *variables,
                         bool is_cxx)
{
    static const char includes[] =
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\n";
    static const char declarations[] =
        "    // Without libc's headers, which have names that the library may use too.\n"
        "    char *getenv(const char *), *mkdtemp(char *), *realpath(const char *, char *);\n"
        "    int chdir(const char *), setenv(const char *, const char *, int), system(const char "
        "*);\n"
        "    void perror(const char *), _Exit(int);\n\n";
    static const char making[] =
        "    const char *parents[] = {getenv(\"TMPDIR\"), \"/tmp\", \".\"};\n"
        "    char folder[4096];\n"
        "    for (int i = 0; i < 3; i++) {\n"
        "        if (!parents[i] || !*parents[i])\n"
        "            continue;\n"
        "        __builtin_snprintf(folder, sizeof folder, \"%s/repro-XXXXXX\", parents[i]);\n"
        "        if (!mkdtemp(folder) || chdir(folder) != 0 || !realpath(\".\", folder))\n"
        "            continue;\n";
    static const char removing[] =
        "        if (setenv(\"REPRO_FOLDER\", folder, 1) != 0 ||\n"
        "            system(\"(trap '' HUP TERM; while kill -0 $PPID; do sleep 0.05; done;\"\n"
        "                   \" rm -rf \\\"$REPRO_FOLDER\\\") >/dev/null 2>&1 &\") != 0)\n"
        "            perror(folder); // It stays behind.\n"
        "        return;\n"
        "    }\n"
        "    perror(\"cannot make a temporary folder\");\n"
        "    if (chdir(\"/proc\") != 0) // No file can be made there.\n"
        "        _Exit(2);\n"
        "    setenv(\"HOME\", \"/proc\", 1);\n";
    static const char *const homes[] = {"HOME", "TMPDIR"};
    if (variables->count)
        name_variables(out, variables);
    buffer_format(
        out,
        "\n%s// Moves into a new folder, which a shell removes once this program has ended or "
        "crashed.\nstatic void %s(void)\n{\n%s%s",
        is_cxx ? includes : "", name, is_cxx ? "" : declarations, making);
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (!words_contain(variables, homes[i]))
            buffer_format(out, "        setenv(\"%s\", folder, 1);\n", homes[i]);
    buffer_format(out, "%s}\n", removing);
}
