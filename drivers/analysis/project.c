#include "drivers/analysis/project.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/suffixes.h"
#include "drivers/frameworks.h"
#include "gen/path.h"

#include <stdio.h>
#include <string.h>

enum {
    LIMIT_SOURCE_SIZE = 64 << 20,
};

static bool is_cxx(const char *path)
{
    return words_match(path, CXX_SOURCE_FILES);
}

static bool has_source(const struct suite *suite, const char *path)
{
    for (size_t i = 0; i < suite->source_count; i++)
        if (strcmp(suite->sources[i]->path, path) == 0)
            return true;
    return false;
}

// A test that the file does not list gets the flags of the nearest one that it does.
static const struct compilation *nearest(const struct test_project *project, const char *path)
{
    const struct compilation *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < project->files.count; i++) {
        const char *other = project->files.items[i].file;
        size_t score = 1;
        while (path[score - 1] && path[score - 1] == other[score - 1])
            score++;
        score += is_cxx(other) == is_cxx(path) ? strlen(path) : 0;
        score += strcmp(other, path) == 0;
        if (score > most) {
            most = score;
            best = &project->files.items[i];
        }
    }
    return best;
}

static bool add_source(struct test_project *project, const char *path, struct error *error)
{
    struct arena *arena = &project->suite->arena;
    if (has_source(project->suite, path))
        return true;
    if (!words_match(path, SOURCE_FILES))
        return error_set(error,
                         "%s cannot be a test's source; name C or C++ files, and put libraries and "
                         "objects after --",
                         path);
    struct test_source *source = arena_alloc(arena, sizeof *source);
    const struct compilation *like = nearest(project, path);
    *source = (struct test_source){arena_format(arena, "%s", path), .framework = "", .prelude = "",
                                   .is_cxx = is_cxx(path)};
    for (size_t i = 0; i < like->flags.count; i++) {
        const char *flag = like->flags.items[i];
        source->is_cxx |= strcmp(flag, "-xc++") == 0;
        if (!words_match(flag,
                         is_cxx(like->file) == is_cxx(path) ? "-x*" : "-x* -std=* -ansi -fno-rtti"))
            words_add(arena, &source->flags, arena_format(arena, "%s", flag));
    }
    for (size_t i = 0; i < project->recipe->compile_flags.count; i++)
        words_add(arena, &source->flags,
                  arena_format(arena, "%s", project->recipe->compile_flags.items[i]));
    ARENA_PUSH(arena, project->suite->sources, project->suite->source_count, source);
    if (!file_read(path, LIMIT_SOURCE_SIZE, &source->text, error))
        return false;
    source->has_copy = frameworks_find_copy(buffer_text(&source->text));
    return true;
}

static bool has_tests(const char *path)
{
    struct buffer text = {0};
    bool has = false;
    if (file_read(path, LIMIT_SOURCE_SIZE, &text, NULL))
        for (const struct framework *framework = frameworks; framework->name; framework++)
            has |= words_match(buffer_text(&text), framework->macros);
    buffer_free(&text);
    return has;
}

static bool is_exported(LLVMValueRef value)
{
    return !LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage;
}

// A file with a main is the last choice, as it is some other program's.
static void note_definer(struct test_project *project, LLVMValueRef value,
                         const struct compilation *job, bool has_main)
{
    uint64_t key = hash_text(bitcode_name(value), 0);
    if (is_exported(value) && !(has_main && table_get(&project->definers, key)))
        table_put(&project->definers, key, (void *)job->file);
}

// Gives whether the file is to be analysed. Those of a framework only take time.
static bool sort_file(void *context, const struct compilation *job, LLVMModuleRef module)
{
    struct test_project *project = context;
    bool is_library = false, has_main = false, is_framework = false;
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        if (!is_exported(f))
            continue;
        is_library |= libraries_defining(project->libraries, bitcode_name(f)) != NULL;
        has_main |= strcmp(bitcode_name(f), "main") == 0;
        is_framework |= words_match(bitcode_name(f), "_ZN7testing*");
    }
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f && !is_library;
         f = LLVMGetNextFunction(f))
        note_definer(project, f, job, has_main);
    for (LLVMValueRef g = LLVMGetFirstGlobal(module); g && !is_library; g = LLVMGetNextGlobal(g))
        note_definer(project, g, job, has_main);
    return !has_main && !is_framework;
}

bool project_open(struct test_project *project, const char *commands, const struct words *sources,
                  struct error *error)
{
    struct arena *arena = &project->analysis.arena;
    if (!commands_read(arena, commands, &project->files, error))
        return false;
    for (size_t i = 0; i < sources->count; i++)
        if (!add_source(project, path_real(arena, sources->items[i]), error))
            return false;
    struct compilations others = {0};
    for (size_t i = 0; i < project->files.count; i++)
        if (!has_tests(project->files.items[i].file))
            ARENA_PUSH(arena, others.items, others.count, project->files.items[i]);
    if (!bitcode_add_all(&project->analysis.bitcode, &others, sort_file, project, error))
        return false;
    analysis_run(&project->analysis);
    return true;
}

bool project_add_support(struct test_project *project, const char *object, struct error *error)
{
    struct binary binary;
    bool done = binary_read(&project->analysis.arena, object, &binary, error);
    for (size_t i = 0; done && i < binary.imports.count; i++) {
        const char *file = table_get(&project->definers, hash_text(binary.imports.items[i], 0));
        done = !file || add_source(project, file, error);
    }
    binary_free(&binary);
    return done;
}

void project_free(struct test_project *project)
{
    table_free(&project->definers);
    analysis_free(&project->analysis);
}
