// Each error suggests some cures. Of those that end it, the one is kept under which the library
// defines most of the declared functions, as a macro may choose between variants of an API.
#include "gen/header/remedy.h"

#include "api/names.h"
#include "base/file.h"
#include "gen/header/libc.h"
#include "gen/header/unit.h"
#include "gen/path.h"

#include <string.h>

enum {
    MOST_STEPS = 6,
    MOST_CURES = 24, // Of one error.
    LARGEST_HEADER = 4 << 20,
};

struct cure {
    struct words flags, includes;
};

struct outcome {
    const char *message, *file; // Of the first error; NULL if there is none.
    size_t errors, defined;
};

struct search {
    struct arena *arena;
    const struct recipe *recipe;
    const struct words *flags;
    const struct libraries *libraries;
    struct cure kept;
    struct cure *cures; // For the error in hand.
    size_t count;
};

static void read_errors(struct arena *arena, struct unit *unit, struct outcome *outcome)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit->translation); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->translation, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error && !outcome->errors++) {
            CXFile file = unit_file_at(clang_getDiagnosticLocation(diagnostic));
            outcome->file = arena_format(arena, "%s", unit_text(unit, clang_getFileName(file)));
            outcome->message = "";
        }
        // An #error may take several lines to say its piece.
        const char *text = unit_text(unit, clang_getDiagnosticSpelling(diagnostic));
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error && outcome->errors <= 2)
            outcome->message = arena_format(arena, "%s%s\n", outcome->message, text);
        clang_disposeDiagnostic(diagnostic);
    }
}

static struct cure joined(struct arena *arena, struct cure first, struct cure second)
{
    struct cure both = {0};
    words_add_all(arena, &both.flags, &first.flags);
    words_add_all(arena, &both.flags, &second.flags);
    // What is found later is needed sooner.
    words_add_all(arena, &both.includes, &second.includes);
    words_add_all(arena, &both.includes, &first.includes);
    return both;
}

static struct outcome attempt(struct search *search, struct cure cure)
{
    struct arena *arena = search->arena;
    struct cure all = joined(arena, (struct cure){*search->flags, search->recipe->includes}, cure);
    struct unit unit = {0};
    struct outcome outcome = {0};
    if (!unit_try(&unit, &all.includes, &all.flags))
        outcome = (struct outcome){"", "", SIZE_MAX, 0};
    else
        read_errors(arena, &unit, &outcome);
    for (size_t i = 0; i < unit.cursors.count; i++)
        outcome.defined +=
            unit.cursors.items[i].kind == CXCursor_FunctionDecl &&
            libraries_defining(search->libraries, unit_name(&unit, unit.cursors.items[i]));
    unit_free(&unit);
    return outcome;
}

static void suggest(struct search *search, const char *flag, const char *include)
{
    struct cure cure = {0};
    words_add(search->arena, flag ? &cure.flags : &cure.includes, flag ? flag : include);
    if (search->count < MOST_CURES)
        ARENA_PUSH(search->arena, search->cures, search->count, cure);
}

// "FOO_WIDTH must be defined ... use 8 or 16", or "include <foo.h> first".
static void suggest_from_words(struct search *search, const char *message)
{
    struct arena *arena = search->arena;
    struct words macros = {0}, numbers = {0};
    for (const char *at = message; *at;) {
        size_t length = strspn(at, IDENTIFIER_CHARACTERS "./-");
        while (length && at[length - 1] == '.')
            length--;
        const char *word = arena_format(arena, "%.*s", (int)length, at);
        if (words_match(word, "*.h"))
            suggest(search, NULL, arena_format(arena, "<%s>", word));
        else if (length && !word[strspn(word, "0123456789")] && !words_contain(&numbers, word))
            words_add(arena, &numbers, word);
        else if (words_match(word, "[A-Z_]*_*") && !words_match(word, "*[!A-Z0-9_]*"))
            words_add(arena, &macros, word);
        at += MAX_OF(length, 1);
    }
    words_add(arena, &numbers, "1");
    for (size_t i = 0; i < macros.count * numbers.count; i++)
        suggest(search,
                arena_format(arena, "-D%s=%s", macros.items[i / numbers.count],
                             numbers.items[i % numbers.count]),
                NULL);
}

static bool mentions(const char *path, const char *word)
{
    struct buffer text = {0};
    bool does = file_read(path, LARGEST_HEADER, &text, NULL) && strstr(buffer_text(&text), word);
    buffer_free(&text);
    return does;
}

// In a shared folder, only a header whose name starts alike is taken for the same library's.
static void suggest_neighbours(struct search *search, const char *header, const char *name)
{
    static const char *const standard[] = {"<stdlib.h>",   "<setjmp.h>",    "<wchar.h>",
                                           "<signal.h>",   "<pthread.h>",   "<sys/stat.h>",
                                           "<sys/time.h>", "<netinet/in.h>"};
    const char *folder = path_folder(search->arena, header);
    struct file_list files = {0};
    file_list(folder, search->arena, &files);
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        suggest(search, NULL, standard[i]);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        bool is_kin =
            !libc_is_include_root(folder) || strncmp(file_name(path), file_name(header), 1) == 0;
        if (is_kin && words_match(path, "*.h") && !strpbrk(path, "\"\n") &&
            strcmp(path, header) != 0 && mentions(path, name))
            suggest(search, NULL, arena_format(search->arena, "\"%s\"", path));
    }
}

// The flags of each package of pkg-config's that is this library's.
static void suggest_packages(struct search *search, const struct binary *library)
{
    struct arena *arena = search->arena;
    const char *name = file_name(library->path);
    name += strncmp(name, "lib", strlen("lib")) == 0 ? strlen("lib") : 0;
    const char *ending = strstr(name, ".so") ? strstr(name, ".so") : strrchr(name, '.');
    const char *flag = arena_format(arena, "-l%.*s", ending ? (int)(ending - name) : 0, name);
    struct file_list files = {0};
    file_list(arena_format(arena, "%s/pkgconfig", path_folder(arena, library->path)), arena,
              &files);
    for (size_t i = 0; i < files.count && search->count < MOST_CURES; i++) {
        struct command command = {0};
        struct process_result result = {0};
        struct cure cure = {0};
        WORDS_ADD(arena, &command.argv, "pkg-config", "--cflags", files.paths[i]);
        if (mentions(files.paths[i], flag) && process_run(&command, &result, NULL) &&
            words_split(arena, &cure.flags, buffer_text(&result.output)) && cure.flags.count)
            ARENA_PUSH(arena, search->cures, search->count, cure);
        process_result_free(&result);
    }
}

static void suggest_folders(struct search *search, const char *includer, const char *missing)
{
    struct arena *arena = search->arena;
    for (size_t i = 0; i < search->libraries->count; i++)
        if (search->libraries->items[i].is_tested)
            suggest_packages(search, &search->libraries->items[i].binary);
    for (const char *folder = includer; *includer == '/' && strcmp(folder, "/") != 0;) {
        folder = path_folder(arena, folder);
        if (path_is_file(file_join(arena, folder, missing)))
            suggest(search, arena_format(arena, "-I%s", folder), NULL);
    }
}

static void suggest_cures(struct search *search, struct outcome outcome)
{
    const char *quote = strchr(outcome.message, '\'');
    const char *quoted =
        quote ? arena_format(search->arena, "%.*s", (int)strcspn(quote + 1, "'"), quote + 1) : "";
    search->cures = NULL;
    search->count = 0;
    if (words_match(outcome.message, "'*'?file?not?found*"))
        suggest_folders(search, outcome.file, quoted);
    else if (words_match(outcome.message,
                         "unknown?type?name* use?of?undeclared* *has?incomplete?type*"))
        suggest_neighbours(search, outcome.file,
                           strrchr(quoted, ' ') ? strrchr(quoted, ' ') + 1 : quoted);
    else
        suggest_from_words(search, outcome.message);
}

static bool is_better(struct outcome a, struct outcome b)
{
    if (!a.errors != !b.errors)
        return !a.errors;
    return a.defined != b.defined ? a.defined > b.defined : a.errors < b.errors;
}

// False if no cure ends the first error.
static bool take_step(struct search *search, struct outcome *outcome)
{
    struct outcome before = *outcome;
    struct cure best = search->kept;
    bool has_cure = false;
    suggest_cures(search, before);
    for (size_t i = 0; i < search->count; i++) {
        struct cure cure = joined(search->arena, search->kept, search->cures[i]);
        struct outcome after = attempt(search, cure);
        bool cures = !after.errors ||
                     strncmp(after.message, before.message, strcspn(before.message, "\n")) != 0;
        if (cures && (!has_cure || is_better(after, *outcome))) {
            has_cure = true;
            best = cure;
            *outcome = after;
        }
    }
    search->kept = best;
    return has_cure;
}

const char *remedy_find(struct recipe *recipe, struct words *flags,
                        const struct libraries *libraries, size_t *lead)
{
    struct arena *arena = &recipe->arena;
    struct search search = {
        .arena = arena, .recipe = recipe, .flags = flags, .libraries = libraries};
    struct outcome outcome = attempt(&search, search.kept);
    for (int step = 0; step < MOST_STEPS && outcome.errors && take_step(&search, &outcome); step++)
        continue;
    struct words added = {0};
    words_add_all(arena, &added, &search.kept.flags);
    words_add_all(arena, &added, &search.kept.includes);
    if (outcome.errors || !added.count)
        return NULL;
    words_add_all(arena, flags, &search.kept.flags);
    words_add_all(arena, &recipe->compile_flags, &search.kept.flags);
    *lead = search.kept.includes.count;
    words_add_all(arena, &search.kept.includes, &recipe->includes);
    recipe->includes = search.kept.includes;
    return words_join(arena, &added, " ");
}
