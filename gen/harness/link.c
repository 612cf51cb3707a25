// The harness finds its shared libraries through `lib/` beside it, which holds a link to each under
// the name that the loader asks for. Two marker objects enclose everything whose writable data the
// harness must reset: the thunks, --init and static libraries.
#include "gen/harness/link.h"

#include "base/file.h"
#include "gen/backends/backend.h"
#include "gen/harness/thunks.h"
#include "gen/header/unit.h"
#include "gen/lib_links.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <string.h>

static const char *in_folder(const struct link_job *job, const char *name)
{
    return file_join(job->arena, job->folder, name);
}

struct words link_runtime_files(const struct link_job *job, const char *folder)
{
    const struct backend *backend = backend_of_recipe(job->recipe);
    bool has_asan = job->libraries->uses & USES_ASAN && backend->asan_runtime;
    const char *names[] = {has_asan ? backend->asan_runtime : backend->runtime, "data-begin.o",
                           "data-end.o"};
    struct words files = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        words_add(job->arena, &files, file_join(job->arena, folder, names[i]));
    return files;
}

static struct words harness_objects(const struct link_job *job)
{
    return link_runtime_files(job,
                              job->recipe->target ? in_folder(job, TRACER_FOLDER) : job->runtime);
}

struct words link_compile_flags(const struct link_job *job)
{
    struct words flags = {0};
    words_add(job->arena, &flags, recipe_standard(job->arena, job->recipe));
    // The library is to use its own copies of the header's inline functions. With a section each,
    // the object file shows what every function needs.
    if (job->recipe->cxx_standard)
        WORDS_ADD(job->arena, &flags, CXX_FLAG, "-fvisibility-inlines-hidden",
                  "-ffunction-sections", "-fdata-sections");
    // AFL++'s compilers define this, so the library was built with it.
    if (!recipe_is_traced(job->recipe))
        words_add(job->arena, &flags, "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1");
    words_add_all(job->arena, &flags, &job->recipe->compile_flags);
    // Unoptimised, every call reaches the library, and an inline function keeps all its branches.
    WORDS_ADD(job->arena, &flags, "-O0", "-fno-builtin", "-fno-lto", "-fno-common", "-fPIC", "-w");
    if (job->libraries->uses & USES_ASAN)
        words_add(job->arena, &flags, "-fsanitize=address");
    return flags;
}

static enum link_status run(const struct link_job *job, const struct command *command,
                            const char **messages, struct error *error)
{
    struct process_result result = {0};
    enum link_status status = LINK_FAILED;
    if (process_run(command, &result, error))
        status = result.status == 0 ? LINK_DONE : LINK_REJECTED;
    // AFL++ writes its own complaints to standard output.
    *messages = arena_format(job->arena, "%s%s", buffer_text(&result.messages),
                             buffer_text(&result.output));
    process_result_free(&result);
    return status;
}

static enum link_status compile(const struct link_job *job, const char *source, const char *object,
                                const char **messages, struct error *error)
{
    struct arena *arena = job->arena;
    struct command command = compiler_command(arena, job->compiler);
    struct words flags = link_compile_flags(job);
    words_add_all(arena, &command.argv, &flags);
    if (job->recipe->cxx_standard)
        WORDS_ADD(arena, &command.argv, "-include", file_join(arena, job->runtime, "thunk.h"));
    WORDS_ADD(arena, &command.argv, "-g", "-c", source, "-o", in_folder(job, object));
    // AFL++'s own pass may leave out the header's functions that take a std::string.
    if (job->recipe->cxx_standard &&
        words_match(file_name(job->compiler->path), "afl-clang-fast*")) {
        words_add(arena, &command.environment, "AFL_LLVM_INSTRUMENT=NATIVE");
        words_add(
            arena, &command.argv,
            arena_format(arena, "-fsanitize-coverage-ignorelist=%s", in_folder(job, "denylist")));
    } else {
        words_add(arena, &command.environment,
                  arena_format(arena, "AFL_LLVM_DENYLIST=%s", in_folder(job, "denylist")));
    }
    enum link_status status = run(job, &command, messages, error);
    if (status == LINK_REJECTED)
        error_format(error, "%s cannot compile %s; mend that, or the flags after --:\n%s",
                     file_name(job->compiler->path), file_name(source),
                     compiler_excerpt(arena, *messages));
    return status;
}

static bool check_runtime(const struct link_job *job, struct error *error)
{
    struct words files = harness_objects(job);
    for (size_t i = 0; i < files.count; i++)
        if (!path_is_file(files.items[i]))
            return error_set(error, "%s is missing; build or install callfuzz again",
                             files.items[i]);
    return true;
}

// Tells a harness without instrumentation what to trace. Code that is linked into it counts only
// when there is no shared library to test, or an archive as well.
static bool write_traced(const struct link_job *job, struct error *error)
{
    struct buffer text = {0};
    bool is_all_shared = job->libraries->count > 0;
    buffer_format(&text, "const char *const callfuzz_traced[] = {");
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        is_all_shared &= library->load_name || !library->is_tested;
        if (library->load_name && library->is_tested) {
            const char *name = file_name(library->load_name);
            buffer_quote(&text, name, strlen(name));
            buffer_format(&text, ", ");
        }
    }
    buffer_format(&text, "%s0};\n", is_all_shared ? "" : "\"harness\", ");
    // afl-fuzz wants to see this name in a target, unless it is given -Q.
    if (!backend_of_recipe(job->recipe)->needs_qemu_mode)
        buffer_format(&text, "const char callfuzz_signature[] = \"__AFL_SHM_ID\";\n");
    bool written = file_write(in_folder(job, "traced.c"), text.data, text.size, error);
    buffer_free(&text);
    return written;
}

bool link_make_links(const struct link_job *job, struct error *error)
{
    if (!file_make_folder(in_folder(job, "lib"), error))
        return false;
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (!library->load_name)
            continue;
        const char *link =
            arena_format(job->arena, "%s/lib/%s", job->folder, file_name(library->load_name));
        if (!file_link(library->binary.path, link, error))
            return false;
    }
    return true;
}

static bool compile_init(const struct link_job *job, const char *source, struct error *error)
{
    const char *messages = NULL;
    if (compile(job, source, "init.o", &messages, error) != LINK_DONE)
        return false;
    struct binary object;
    bool defines = binary_read(job->arena, in_folder(job, "init.o"), &object, error) &&
                   (binary_defines(&object, "callfuzz_init") ||
                    error_set(error,
                              "%s does not define void callfuzz_init(void); add it, and "
                              "not as static",
                              source));
    binary_free(&object);
    return defines;
}

bool link_prepare(const struct link_job *job, struct error *error)
{
    // Nor is the code of C++'s own library the library's.
    const char *denylist =
        job->recipe->cxx_standard
            ? "fun:*" THUNKS_PLAIN_PREFIX "*\nfun:callfuzz_init\nfun:_ZN*callfuzz_*\nfun:_ZS[ta]*\n"
              "fun:_ZNS[ta]*\nfun:_ZNKS[ta]*\nfun:_ZN9__gnu_cxx*\nfun:_ZNK9__gnu_cxx*\n"
            : "fun: " THUNKS_PLAIN_PREFIX "*\nfun: callfuzz_init\n";
    const char *init = job->recipe->request.init;
    return check_runtime(job, error) &&
           (!recipe_is_traced(job->recipe) || write_traced(job, error)) &&
           link_make_links(job, error) &&
           file_write(in_folder(job, "denylist"), denylist, strlen(denylist), error) &&
           (!init || compile_init(job, init, error));
}

void link_add_libraries(const struct link_job *job, struct words *argv)
{
    struct arena *arena = job->arena;
    WORDS_ADD(arena, argv, "-Wl,--no-as-needed", "-Wl,--start-group");
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        // By name, or else a library with no soname would be loaded by the path that it has today.
        words_add(arena, argv,
                  library->load_name ? arena_format(arena, "-l:%s", file_name(library->load_name))
                                     : library->binary.path);
    }
    words_add(arena, argv, "-Wl,--as-needed");
    words_add_all(arena, argv, &job->libraries->link_flags);
    words_add(arena, argv, "-Wl,--end-group");
}

static void add_runtimes(const struct link_job *job, struct words *argv)
{
    bool is_cxx = job->recipe->cxx_standard;
    struct words flags =
        libraries_runtime_flags(job->arena, job->libraries->uses | (is_cxx ? USES_CXX : 0));
    words_add_all(job->arena, argv, &flags);
    // An exception must have one unwinder from its throw to its catch.
    WORDS_ADD(job->arena, argv, "-lm", "-ldl", "-lpthread",
              is_cxx ? "-shared-libgcc" : "-static-libgcc", "-Wl,--no-demangle");
}

static struct command link_command(const struct link_job *job, bool is_pie)
{
    struct arena *arena = job->arena;
    struct words runtime = harness_objects(job);
    struct command command = compiler_command(arena, job->compiler);
    struct words *argv = &command.argv;
    WORDS_ADD(arena, argv, "-o", in_folder(job, "harness"), "-L", in_folder(job, "lib"),
              runtime.items[0], runtime.items[1], in_folder(job, "thunks.o"));
    if (job->recipe->request.init)
        words_add(arena, argv, in_folder(job, "init.o"));
    if (recipe_is_traced(job->recipe))
        WORDS_ADD(arena, argv, "-fPIC", in_folder(job, "traced.c"));
    // The older kind of run path wins over LD_LIBRARY_PATH, and ours must be the first.
    words_add(arena, argv, LIB_LINKS_RUN_PATH);
    link_add_libraries(job, argv);
    words_add(arena, argv, runtime.items[2]);
    add_runtimes(job, argv);
    WORDS_ADD(arena, argv, "-Wl,--disable-new-dtags", "-Wl,-z,now", "-Wl,-z,text", "-rdynamic",
              is_pie ? "-pie" : "-no-pie");
    return command;
}

void link_list_missing(struct arena *arena, const char *messages, struct words *symbols)
{
    for (const char *at = messages; (at = strstr(at, LINK_UNDEFINED));) {
        at += strlen(LINK_UNDEFINED);
        words_add_once(arena, symbols, arena_format(arena, "%.*s", (int)strcspn(at, "'\n"), at));
    }
}

static bool blames_library(const struct link_job *job, const char *messages)
{
    for (size_t i = 0; i < job->libraries->files.count; i++) {
        const char *path = job->libraries->files.items[i];
        if (strstr(messages, arena_format(job->arena, "%s(", path)) ||
            strstr(messages, arena_format(job->arena, "%s: ", path)))
            return true;
    }
    return strstr(messages, in_folder(job, "lib/")) != NULL;
}

static enum link_status explain(const struct link_job *job, const char *messages,
                                struct error *error)
{
    const char *excerpt = compiler_excerpt(job->arena, messages);
    if (strstr(messages, LINK_UNDEFINED "__afl_")) {
        error_format(error,
                     "%s does not link AFL++'s runtime; give --cc a compiler of AFL++, such "
                     "as afl-clang-fast",
                     job->compiler->path);
        return LINK_FAILED;
    }
    if (strstr(messages, ", needed by ") ||
        (strstr(messages, "undefined ") && blames_library(job, messages))) {
        error_format(error,
                     "a dependency of the library is missing; install it, or name it after -- as "
                     "-LFOLDER -lNAME:\n%s",
                     excerpt);
        return LINK_FAILED;
    }
    error_format(error,
                 "the harness does not link; check the libraries and the flags after --:\n%s",
                 excerpt);
    return LINK_REJECTED;
}

const char *link_thunks_path(const struct link_job *job)
{
    return file_join(job->arena, job->sources,
                     recipe_source_name(job->arena, job->recipe, "thunks"));
}

enum link_status link_harness(const struct link_job *job, const char **messages,
                              struct error *error)
{
    enum link_status status = compile(job, link_thunks_path(job), "thunks.o", messages, error);
    if (status != LINK_DONE)
        return status;
    struct command command = link_command(job, !(job->libraries->uses & USES_ASAN));
    status = run(job, &command, messages, error);
    // An archive that was compiled without -fPIC needs a program at a fixed address.
    if (status == LINK_REJECTED && strstr(*messages, "relocation")) {
        command = link_command(job, false);
        status = run(job, &command, messages, error);
    }
    // The linker only warns of a missing library, but the harness would not start.
    if (status == LINK_REJECTED || (status == LINK_DONE && strstr(*messages, ", needed by ")))
        return explain(job, *messages, error);
    return status;
}
