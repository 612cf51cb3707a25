// The reproducer becomes the one function of a harness of its own, and a program of one statement
// calls it. So it is linked as the campaign is, and has the same sandbox, scratch folder, limits
// and record of faults. Only `main` and the other names that a harness defines too are changed.
#include "triage/reproduce.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/harness/link.h"
#include "gen/harness/thunks.h"
#include "gen/path.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "protocol/tracer.h"
#include "runner/fault.h"
#include "runner/needs.h"
#include "runner/runner.h"
#include "triage/likeness.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAIN THUNKS_PLAIN_PREFIX "main"
// C cannot include a file by every path, so these are copied beside thunks.c.
#define SOURCE_COPY "repro.c"
#define THUNK_COPY "callfuzz-thunk.h"

enum {
    TIMEOUT_MS = 1000,
};

struct check {
    struct arena arena;
    struct reproducer *shared;
    const char *dir, *source;
    const char *folder; // Holds all that is built.
    struct sighted_fault wanted;
    struct buffer program;
    uint64_t main_hash;
    struct runner *runner;
    struct symbols *symbols;
    struct reproduction *result;
    struct error *error;
};

// The words may be the compiler's or the library's.
static void set_outcome(struct check *check, const char *text)
{
    char *outcome = check->result->outcome;
    snprintf(outcome, sizeof check->result->outcome, "%s", text);
    for (char *c = outcome; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

static bool write_thunk(struct check *check, const struct function *function)
{
    const char *text =
        arena_format(&check->arena,
                     "#include \"" SOURCE_COPY "\"\n#include \"" THUNK_COPY "\"\n"
                     // Its folder is removed anyway, and after a try to start a shell the harness
                     // would see no more of its system calls.
                     "__attribute__((visibility(\"hidden\"))) int callfuzz_plain_system(const char "
                     "*cf_line) __asm__(\"system\");\n"
                     "int callfuzz_plain_system(const char *cf_line) { return 0; }\n"
                     "static void callfuzz_plain_call(void *cf_result, void *const *cf_args)\n"
                     "{\n"
                     "    static char *cf_argv[] = {(char *)\"repro\", 0};\n"
                     "    ((int (*)(int, char **))" MAIN ")(1, cf_argv);\n"
                     "}\n"
                     "static const struct callfuzz_function callfuzz_main = {\n"
                     "    \"main\", %" PRIu64 "ULL, %uU, callfuzz_plain_call};\n"
                     "const struct callfuzz_library callfuzz_library = {&callfuzz_main, 1};\n",
                     function->hash, function->shape);
    return file_write(file_join(&check->arena, check->folder,
                                recipe_source_name(&check->arena, check->shared->recipe, "thunks")),
                      text, strlen(text), check->error);
}

// Writes the thunk for the reproducer's main, and encodes the program that calls it.
static bool prepare_call(struct check *check)
{
    static const char text[] = "<0> call " MAIN " ()";
    struct api *api = api_new(sizeof(void *));
    struct function model = {
        .name = MAIN,
        .result = api_add_type(api, &(struct type){.name = "void", .kind = TYPE_VOID}),
        .params = &(struct param){0},
    };
    struct prog prog = {.api = api};
    const struct function *function = api_add_function(api, &model);
    check->main_hash = function->hash;
    bool prepared = write_thunk(check, function) &&
                    text_parse(&prog, "the reproducer's call", text, strlen(text), check->error) &&
                    binary_encode(&prog, &check->program, check->error);
    prog_free(&prog);
    api_free(api);
    return prepared;
}

// It shares the original's memory, and is not to be freed.
static struct recipe adapt_recipe(struct check *check)
{
    const struct recipe *original = check->shared->recipe;
    struct arena *arena = &check->arena;
    struct recipe recipe = *original;
    recipe.request.init = NULL; // The reproducer has a copy.
    recipe.compile_flags = recipe.link_flags = (struct words){0};
    words_add_all(arena, &recipe.compile_flags, &original->compile_flags);
    WORDS_ADD(arena, &recipe.compile_flags, "-Dmain=" MAIN, "-DREPRO_HAS_HOOKS",
              "-Dcallfuzz_init=" THUNKS_PLAIN_PREFIX "init",
              "-D__asan_default_options=" THUNKS_PLAIN_PREFIX "asan");
    if (original->request.init)
        WORDS_ADD(arena, &recipe.compile_flags, "-iquote",
                  path_folder(arena, original->request.init));
    words_add_all(arena, &recipe.link_flags, &original->link_flags);
    // The dependencies that the campaign pinned.
    words_add(arena, &recipe.link_flags,
              arena_format(&check->shared->arena, "-L%s/lib", check->dir));
    return recipe;
}

static void report_rejection(struct check *check, const char *messages)
{
    messages = compiler_excerpt(&check->arena, messages);
    const char *undefined = strstr(messages, "undefined reference");
    const char *line = undefined ? undefined : strstr(messages, "error: ");
    while (!undefined && line && line > messages && line[-1] != '\n')
        line--;
    line = line ? line : messages;
    set_outcome(check, arena_format(&check->arena, REPRODUCTION_REJECTED "%.*s",
                                    (int)strcspn(line, "\n"), line));
}

// What a harness for another architecture is linked with, and run by.
static bool borrow_emulator(struct check *check)
{
    return file_link("../" TRACER_FOLDER, file_join(&check->arena, check->folder, TRACER_FOLDER),
                     check->error) &&
           file_link("../" TRACER_LAUNCHER,
                     file_join(&check->arena, check->folder, TRACER_LAUNCHER), check->error);
}

static bool copy_in(struct check *check, const char *path, const char *name)
{
    return file_copy(path, file_join(&check->arena, check->folder, name), check->error);
}

// Compilers exit alike whether the code or the machine is at fault. So when the reproducer is
// rejected, an empty program is built in its place. If that works, the reproducer gets another try.
static enum link_status link_or_blame(struct check *check, const struct link_job *job,
                                      const char **messages)
{
    static const char text[] = "int main(void) { return 0; }\n";
    enum link_status status = link_harness(job, messages, check->error);
    if (status != LINK_REJECTED)
        return status;
    if (!file_write(file_join(&check->arena, check->folder, SOURCE_COPY), text, strlen(text),
                    check->error))
        return LINK_FAILED;
    status = link_harness(job, messages, check->error);
    if (status == LINK_REJECTED)
        error_format(check->error,
                     "no reproducer can be built; check the compiler, the linker and the free "
                     "space, and triage again:\n%s",
                     compiler_excerpt(job->arena, *messages));
    return status == LINK_DONE && copy_in(check, check->source, SOURCE_COPY)
               ? link_harness(job, messages, check->error)
               : LINK_FAILED;
}

static bool find_tools(struct reproducer *shared, const struct recipe *recipe, struct error *error)
{
    shared->libraries.moves = recipe->request.moves;
    shared->has_tools =
        shared->has_tools ||
        (compiler_open(&shared->arena, recipe->compiler, &shared->compiler, error) &&
         libraries_load(&shared->libraries, &shared->compiler, &recipe->libraries,
                        &recipe->link_flags, error));
    return shared->has_tools;
}

static enum link_status build(struct check *check)
{
    struct recipe recipe = adapt_recipe(check);
    struct link_job job = {
        .arena = &check->arena,
        .recipe = &recipe,
        .compiler = &check->shared->compiler,
        .libraries = &check->shared->libraries,
        .runtime = check->shared->runtime,
        .sources = check->folder,
        .folder = check->folder,
    };
    const char *messages = "";
    enum link_status status = LINK_FAILED;
    if (prepare_call(check) && copy_in(check, check->source, SOURCE_COPY) &&
        copy_in(check, file_join(&check->arena, job.runtime, "thunk.h"), THUNK_COPY) &&
        (!recipe.target || borrow_emulator(check)) &&
        find_tools(check->shared, &recipe, check->error) && link_prepare(&job, check->error))
        status = link_or_blame(check, &job, &messages);
    if (status == LINK_REJECTED)
        report_rejection(check, messages);
    return status;
}

static void describe(const struct shared_run *run, const struct stack *stack, struct buffer *out)
{
    const struct frame *place = likeness_place(stack);
    // The stack of a silent fault is that of an allocation.
    const char *name =
        place && !fault_kind_has(run->fault.kind, FAULT_IS_SILENT) ? place->function : "";
    if (run->outcome == OUTCOME_FAULT) {
        buffer_format(out, "%s ", strcmp(name, MAIN) == 0 ? "main" : *name ? name : "it");
        fault_describe(&run->fault, out);
    } else if (run->outcome == OUTCOME_DONE || run->outcome == OUTCOME_EXIT) {
        buffer_format(out, "it ended without a fault");
    } else {
        buffer_format(out, "%s", outcome_info[run->outcome].phrase);
    }
}

// False when there is no need or no way to go on.
static bool attempt(struct check *check, unsigned flags, uint32_t tight_size, bool *made)
{
    struct run_request request = {.bytes = &check->program, .flags = flags, TIMEOUT_MS, tight_size};
    const struct shared_run *run = runner_run(check->runner, request, check->error);
    *made = run != NULL;
    if (!run)
        return false;
    struct sighted_fault seen = {&run->fault,
                                 symbols_resolve(check->symbols, &run->fault, &check->arena)};
    bool has_fault = run->outcome == OUTCOME_FAULT;
    check->result->reproduced = has_fault && likeness_holds(&check->wanted, &seen);
    // It exits if it cannot make its files or its memory.
    check->result->is_conclusive =
        has_fault ? run->fault.signal != SIGKILL
                  : run->outcome == OUTCOME_DONE ||
                        (run->outcome == OUTCOME_EXIT && check->wanted.fault->kind == FAULT_LEAK);
    if (has_fault || !*check->result->outcome) {
        struct buffer text = {0};
        // Its own code or guard page shows these, so the fault that is seen would be of that.
        if (check->result->reproduced && check->wanted.fault->kind == FAULT_UNINITIALISED)
            buffer_format(&text, "what it did depended on what fresh memory held");
        else if (check->result->reproduced && check->wanted.fault->kind == FAULT_ROUND_TRIP)
            buffer_format(&text, "it aborted, as its test of the round trip failed");
        else if (check->result->reproduced && check->wanted.fault->kind == FAULT_OVERRUN)
            buffer_format(&text, "it crashed at the end of that buffer");
        else
            describe(run, &seen.stack, &text);
        set_outcome(check, buffer_text(&text));
        buffer_free(&text);
    }
    return !check->result->reproduced && run->fault.kind != FAULT_TIMEOUT;
}

// The reproducer makes all of a program's calls within one.
static bool lend_needs(struct check *check)
{
    struct needs *needs = runner_needs(check->runner);
    if (!needs_load(needs, check->dir, check->error))
        return false;
    needs_put(needs, (struct need){check->main_hash, needs_of_dearest(needs), NEED_PLAIN});
    return true;
}

// The object that was overrun may be a block in the reproducer, and then has to end at its guard.
// A fault that was seen with the ordinary heap may show only with that.
static bool run_reproducer(struct check *check)
{
    const struct shared_fault *fault = check->wanted.fault;
    check->runner =
        runner_start(file_join(&check->arena, check->folder, "harness"), false, check->error);
    check->symbols = symbols_open(check->folder);
    bool made = false;
    unsigned silent = fault->kind == FAULT_LEAK            ? RUN_LEAKS
                      : fault->kind == FAULT_UNINITIALISED ? RUN_FILLS
                                                           : 0;
    if (check->runner && lend_needs(check) && (!silent || attempt(check, silent, 0, &made)) &&
        (fault->kind != FAULT_OVERRUN || attempt(check, RUN_EXACT, fault->object_size, &made)) &&
        attempt(check, RUN_EXACT, 0, &made))
        attempt(check, 0, 0, &made);
    symbols_close(check->symbols);
    runner_stop(check->runner);
    return made;
}

static bool check_in_folder(struct check *check)
{
    check->wanted.stack =
        symbols_resolve(check->shared->symbols, check->wanted.fault, &check->arena);
    enum link_status status = build(check);
    return status == LINK_REJECTED || (status == LINK_DONE && run_reproducer(check));
}

// Programs can be run from the campaign's folder, which is not so of every /tmp.
const char *reproduce_make_folder(struct arena *arena, const char *dir, struct error *error)
{
    const char *folder = mkdtemp(arena_format(arena, "%s/.reproduce-XXXXXX", dir));
    if (!folder)
        error_format(error, "cannot make a folder in %s: %s; it must be writable, and have room",
                     dir, strerror(errno));
    return folder;
}

bool reproduce_check(struct reproducer *reproducer, const char *source,
                     const struct shared_fault *fault, struct reproduction *reproduction,
                     struct error *error)
{
    *reproduction = (struct reproduction){0};
    struct check check = {
        .shared = reproducer, .wanted.fault = fault, .result = reproduction, .error = error};
    check.dir = path_real(&check.arena, reproducer->dir);
    check.source = path_absolute(&check.arena, source);
    sigset_t signals = process_hold_stops(); // So that Ctrl-C leaves no folder behind.
    check.folder = reproduce_make_folder(&check.arena, check.dir, error);
    bool made = check.folder && check_in_folder(&check);
    if (check.folder) {
        file_empty_folder(check.folder);
        rmdir(check.folder);
    }
    sigprocmask(SIG_SETMASK, &signals, NULL);
    buffer_free(&check.program);
    arena_free(&check.arena);
    return made;
}

void reproduce_free(struct reproducer *reproducer)
{
    libraries_free(&reproducer->libraries);
    arena_free(&reproducer->arena);
}
