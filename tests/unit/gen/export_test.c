// Exported programs compile without a warning, and make the calls that the interpreter makes. Many
// go into one C file, which is linked with tests/fixtures/export/spy.c in front of the library.
#include "afl-mutator/mutations/mutate.h"
#include "base/file.h"
#include "base/process.h"
#include "gen/export/export.h"
#include "prog/body.h"
#include "prog/text/text.h"
#include "runner/runner.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROGRAMS = 250, // For each library.
    MUTANTS = 4,    // Of each generated one.
    TIMEOUT_MS = 200,
};

struct batch {
    struct arena arena;
    const char *folder, *fixture;
    struct api *api;
    struct rules *rules;
    struct recipe recipe;
    struct runner *runner;
    struct prog prog;
    struct buffer programs, steps, table;
    unsigned count, finished, results;
    struct error error;
};

static void require(const struct batch *batch, bool holds)
{
    if (!holds) {
        fail_msg("%s", batch->error.text);
        abort();
    }
}

static const char *in_folder(struct batch *batch, const char *name)
{
    return arena_format(&batch->arena, "%s/%s", batch->folder, name);
}

// The script finds the batch's folder in $1 and the fixture's in $2.
static void run_script(struct batch *batch, const char *script)
{
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(&batch->arena, &command.argv, "sh", "-ec", script, "sh", batch->folder,
              batch->fixture);
    require(batch, process_run(&command, &result, &batch->error));
    if (result.status != 0)
        fail_msg("in %s: %s\n%.900s", batch->folder, script, buffer_text(&result.messages));
    process_result_free(&result);
}

static void open_batch(struct batch *batch, const char *name)
{
    *batch = (struct batch){0};
    batch->folder = mkdtemp(arena_format(&batch->arena, "/tmp/callfuzz-export-XXXXXX"));
    assert_non_null(batch->folder);
    batch->fixture = arena_format(&batch->arena, "tests/fixtures/%s", name);
    run_script(batch, "afl-clang-fast -O0 -w -shared -fPIC $2/*.c -o $1/libfuzzed.so\n"
                      "clang -w -shared -fPIC $2/*.c -o $1/libplain.so\n"
                      "\"${CALLFUZZ_BUILD:-build}/callfuzz\" build -o $1/work -H $2/*.h "
                      "-l $1/libfuzzed.so\n"
                      "[ ! -e $2/truth.rules ] || cp $2/truth.rules $1/work/user.rules");
    struct error *error = &batch->error;
    batch->api = api_load(in_folder(batch, "work/api.json"), error);
    require(batch, batch->api);
    batch->rules = rules_load(batch->api, in_folder(batch, "work"), error);
    require(batch, batch->rules);
    require(batch, recipe_load(&batch->recipe, in_folder(batch, "work/build.json"), error) ==
                       RECIPE_LOADED);
    batch->runner = runner_start(in_folder(batch, "work/harness"), false, error);
    require(batch, batch->runner);
    batch->prog.api = batch->api;
}

static void close_batch(struct batch *batch)
{
    runner_stop(batch->runner);
    run_script(batch, "rm -r $1");
    buffer_free(&batch->programs);
    buffer_free(&batch->steps);
    buffer_free(&batch->table);
    prog_free(&batch->prog);
    recipe_free(&batch->recipe);
    rules_free(batch->rules);
    api_free(batch->api);
    arena_free(&batch->arena);
}

// Sets the bits that are the same in every process: all but addresses and padding. `at` is where
// the value starts in `mask`.
static void mark_data(uint8_t *mask, const struct type *type, int64_t at)
{
    if (type->kind == TYPE_ARRAY) {
        for (uint32_t i = 0; (!type->count || i < type->count) && at < SHARED_EVENT_BYTES; i++) {
            mark_data(mask, type->target, at);
            at += type->target->size;
        }
    } else if (type_is_record(type)) {
        for (uint32_t i = 0; i < type->members->count; i++) {
            const struct member *field = &type->members->items[i];
            int64_t first = (at + field->offset) * 8 + field->bit_offset;
            for (int64_t bit = MAX_OF(first, 0);
                 bit < MIN_OF(first + field->bit_width, (int64_t)SHARED_EVENT_BYTES * 8); bit++)
                mask[bit / 8] |= 1U << bit % 8;
            if (!field->bit_width)
                mark_data(mask, field->type, at + field->offset);
        }
    } else if (type->kind != TYPE_POINTER) {
        int64_t size = strcmp(type->canon->name, "long double") == 0 ? 10 : type->size;
        for (int64_t i = MAX_OF(at, 0); i < MIN_OF(at + size, SHARED_EVENT_BYTES); i++)
            mask[i] = UINT8_MAX;
    }
}

static void add_step(struct batch *batch, const struct shared_event *event)
{
    const struct stmt *call = batch->prog.stmts[event->call];
    bool is_result = event->kind == EVENT_RESULT;
    const struct type *type = is_result ? call->type : call->function->params[event->subject].type;
    uint8_t mask[SHARED_EVENT_BYTES] = {0};
    uint32_t size = event->size;
    const char *kind = "SPY_VALUE";
    if (type->kind != TYPE_POINTER) {
        // Descriptors have other numbers in another process.
        if (is_result || call->operands[event->subject]->kind != STMT_FILE)
            mark_data(mask, type, 0);
    } else {
        kind = event->value ? "SPY_POINTER" : "SPY_NULL";
        const struct stmt *object =
            event->origin == ORIGIN_OBJECT ? batch->prog.stmts[event->other] : NULL;
        if (object && object->kind == STMT_FILE)
            memset(mask, UINT8_MAX, sizeof mask);
        else if (object)
            mark_data(mask, object->type, -(int64_t)event->offset);
        else
            size = 0;
    }
    buffer_format(&batch->steps, "{\"%s\", %s, %u, ", call->function->name, kind, size);
    buffer_quote(&batch->steps, event->bytes, size);
    buffer_format(&batch->steps, ", ");
    buffer_quote(&batch->steps, mask, size);
    buffer_format(&batch->steps, "},\n");
    batch->results += is_result;
}

static bool can_be_wrapped(const struct function *function)
{
    return !function->is_inline && !function->macro;
}

static void add_expectations(struct batch *batch, const struct shared_run *run)
{
    unsigned count = 0;
    buffer_format(&batch->steps,
                  "int main_%u(void);\nstatic const struct spy_step steps_%u[] = {\n", batch->count,
                  batch->count);
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        if (event->kind > EVENT_RESULT || !can_be_wrapped(batch->prog.stmts[event->call]->function))
            continue;
        add_step(batch, event);
        count++;
    }
    buffer_format(&batch->steps, "{0}};\n");
    bool aborts = run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_EXPECTED;
    bool ends = aborts || run->outcome == OUTCOME_DONE || run->outcome == OUTCOME_ASSERT ||
                run->outcome == OUTCOME_ESCAPE || run->outcome == OUTCOME_EXIT;
    batch->finished += ends;
    // The harness records no result for the call during which a body has run.
    ends &= !body_find(&batch->prog);
    buffer_format(&batch->table, "{main_%u, steps_%u, %u, %d, %d},\n", batch->count, batch->count,
                  count, !ends, aborts);
}

// Appends a file's text, with a number on each function's name and its pragmas confined to it.
static void add_source(struct batch *batch, const char *source)
{
    struct words names = {0};
    words_add(&batch->arena, &names, "main");
    if (strstr(source, "\nstruct stream {"))
        words_add(&batch->arena, &names, "stream");
    for (const char *line = source; (line = strstr(line, "\nstatic ")); line++) {
        const char *end = strpbrk(line, "(;");
        end = strncmp(end, "(*", 2) == 0 ? strchr(end, ')') : end;
        const char *start = end;
        while (!strchr(" *", start[-1]))
            start--;
        words_add(&batch->arena, &names,
                  arena_format(&batch->arena, "%.*s", (int)(end - start), start));
    }
    struct buffer *out = &batch->programs;
    for (size_t i = 0; i < names.count; i++)
        buffer_format(out, "#define %s %s_%u\n", names.items[i], names.items[i], batch->count);
    buffer_format(out, "#pragma GCC diagnostic push\n%s#pragma GCC diagnostic pop\n", source);
    for (size_t i = 0; i < names.count; i++)
        buffer_format(out, "#undef %s\n", names.items[i]);
}

static void add_program(struct batch *batch)
{
    struct buffer source = {0};
    struct export_request request = {
        .recipe = &batch->recipe, .rules = batch->rules, .file_name = "repro.c"};
    const struct shared_run *run = runner_run(
        batch->runner, (struct run_request){&batch->prog, .flags = RUN_OBSERVE, TIMEOUT_MS},
        &batch->error);
    require(batch, run && run->outcome != OUTCOME_REFUSED);
    require(batch, export_program(&batch->prog, &request, &source, &batch->error));
    add_expectations(batch, run);
    add_source(batch, buffer_text(&source));
    batch->count++;
    buffer_free(&source);
}

static void write_wrapper(const struct function *function, struct buffer *out)
{
    const char *name = function->name;
    bool returns = function->result->kind != TYPE_VOID;
    buffer_format(out, "__typeof__(%s) __real_%s;\n__typeof__(%s) __wrap_%s(", name, name,
                  function->result->name, name);
    for (uint32_t i = 0; i < function->param_count; i++)
        buffer_format(out, "%s__typeof__(%s) a%u", i ? ", " : "", function->params[i].type->name,
                      i);
    // Variable arguments travel as fixed ones do.
    for (int i = 0; function->variadic && i < LIMIT_EXTRAS; i++)
        buffer_format(out, ", long w%d, double d%d", i, i);
    buffer_format(out, ") {\n");
    for (uint32_t i = 0; i < function->param_count; i++)
        buffer_format(out, "spy_check(\"%s\", &a%u);\n", name, i);
    buffer_format(out, "%s__real_%s(", returns ? "__auto_type result = " : "", name);
    for (uint32_t i = 0; i < function->param_count; i++)
        buffer_format(out, "%sa%u", i ? ", " : "", i);
    for (int i = 0; function->variadic && i < LIMIT_EXTRAS; i++)
        buffer_format(out, ", w%d, d%d", i, i);
    buffer_format(out, ");\nspy_check(\"%s\", %s;\n}\n", name,
                  returns ? "&result); return result" : "0)");
}

static void save(struct batch *batch, const char *name, struct buffer *text)
{
    require(batch, file_write(in_folder(batch, name), text->data, text->size, &batch->error));
}

static void check_batch(struct batch *batch)
{
    struct buffer spy = {0}, flags = {0};
    buffer_format(&spy,
                  "#include \"spy.h\"\n#include %s\n%s"
                  "const struct spy_program spy_programs[] = {\n%s};\n"
                  "const size_t spy_program_count = %u;\n",
                  batch->recipe.includes.items[0], buffer_text(&batch->steps),
                  buffer_text(&batch->table), batch->count);
    for (uint32_t i = 0; i < batch->api->function_count; i++) {
        if (!can_be_wrapped(batch->api->functions[i]))
            continue;
        write_wrapper(batch->api->functions[i], &spy);
        buffer_format(&flags, "-Wl,--wrap=%s\n", batch->api->functions[i]->name);
    }
    save(batch, "tables.c", &spy);
    save(batch, "flags", &flags);
    save(batch, "programs.c", &batch->programs);
    buffer_free(&spy);
    buffer_free(&flags);
    run_script(batch, "spy=tests/fixtures/export\n"
                      "clang -w -I$spy -c $1/tables.c -o $1/tables.o\n"
                      "for cc in gcc clang; do\n"
                      "  $cc -Wall -Wextra -Werror -O0 -fno-builtin -I$2 $1/programs.c $spy/spy.c"
                      "    $1/tables.o $1/libplain.so @$1/flags -o $1/$cc\n"
                      "  bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev"
                      "    --tmpfs $1/work --chdir $1/work $1/$cc\n"
                      "done");
}

static struct prog *same_program(void *context)
{
    return context;
}

static void check_generated(const char *fixture)
{
    struct batch batch;
    open_batch(&batch, fixture);
    struct rng rng = {1};
    struct prog partner = {.api = batch.api};
    struct mutator mutator = {
        .generator = {.prog = &batch.prog, .rules = batch.rules, .rng = &rng},
        .partner = same_program,
        .context = &partner,
    };
    while (batch.count < PROGRAMS) {
        if (!mutate_generate(&mutator, NULL) || !mutate_finish(&mutator))
            continue;
        if (!partner.count)
            prog_copy(&partner, &batch.prog);
        add_program(&batch);
        for (int i = 0;
             i < MUTANTS && batch.count < PROGRAMS && mutate(&mutator) && mutate_finish(&mutator);
             i++)
            add_program(&batch);
        if (prog_validate(&batch.prog, NULL))
            prog_copy(&partner, &batch.prog);
    }
    // The comparison would be empty if the programs stopped early.
    assert_true(batch.finished > PROGRAMS / 2);
    assert_true(batch.results > PROGRAMS);
    check_batch(&batch);
    prog_free(&partner);
    close_batch(&batch);
}

static void generated_programs_for_toy_agree(void **state)
{
    (void)state;
    check_generated("toy");
}

static void generated_programs_for_rulebook_agree(void **state)
{
    (void)state;
    check_generated("rulebook");
}

static void add_paragraphs(struct batch *batch, const char *path)
{
    struct buffer text = {0};
    require(batch, file_read(path, LIMIT_FILE_SIZE, &text, &batch->error));
    for (const char *next = buffer_text(&text); *next;) {
        const char *end = strstr(next, "\n\n");
        size_t size = end ? (size_t)(end - next) + 2 : strlen(next);
        require(batch, text_parse(&batch->prog, path, next, size, &batch->error));
        add_program(batch);
        next += size;
    }
    buffer_free(&text);
}

static void loops_callbacks_and_variable_arguments_agree(void **state)
{
    (void)state;
    struct batch batch;
    open_batch(&batch, "acting");
    add_paragraphs(&batch, "tests/fixtures/acting/programs.txt");
    assert_int_equal(batch.finished, batch.count);
    check_batch(&batch);
    close_batch(&batch);
    check_generated("acting");
}

// Each paragraph of forms.txt is a program, with what the generator seldom or never writes.
static void written_programs_agree(void **state)
{
    (void)state;
    struct batch batch;
    open_batch(&batch, "toy");
    require(&batch, prog_load(&batch.prog, "tests/fixtures/toy/everything.txt", &batch.error));
    add_program(&batch);
    add_paragraphs(&batch, "tests/fixtures/export/forms.txt");
    // Those that end for want of a value must do so in C too.
    for (char *cut; (cut = strstr(buffer_text(&batch.table), ", 1, 0}"));)
        cut[2] = '0';
    check_batch(&batch);
    close_batch(&batch);
}

// The library is built without a sanitizer, so only the exported file can make the overrun crash.
static void an_overrun_crashes_in_any_build(void **state)
{
    (void)state;
    static const char text[] = "<0> load char[5] = {}\n<1> load char* = &<0>\n"
                               "<2> load size_t = 6\n<3> call toy_fill (<1>, <2>)";
    struct batch batch;
    struct buffer source = {0};
    open_batch(&batch, "toy");
    struct shared_fault fault = {.kind = FAULT_OVERRUN, .statement = 3, .object = 0};
    struct export_request request = {.recipe = &batch.recipe,
                                     .rules = batch.rules,
                                     .file_name = "repro.c",
                                     .summary = "*/\n#error one \\\n#error two ?\?/",
                                     .fault = &fault};
    require(&batch, text_parse(&batch.prog, "text", text, strlen(text), &batch.error));
    require(&batch, export_program(&batch.prog, &request, &source, &batch.error));
    save(&batch, "repro.c", &source);
    run_script(&batch, "toy=$PWD/$2; cd $1\n"
                       "box='bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc'\n"
                       "build=\"$(sed -n '2s|^//||p' repro.c) -Wall -Wextra -Werror\"\n"
                       "eval \"$build\"\n"
                       "status=0; $box ./repro || status=$?; [ $status = 139 ]\n"
                       "clang -fsanitize=address -I$toy repro.c $toy/toy.c -o repro\n"
                       "$box ./repro 2>&1 | grep -q heap-buffer-overflow");
    buffer_free(&source);
    close_batch(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_programs_agree),
        cmocka_unit_test(loops_callbacks_and_variable_arguments_agree),
        cmocka_unit_test(an_overrun_crashes_in_any_build),
        cmocka_unit_test(generated_programs_for_toy_agree),
        cmocka_unit_test(generated_programs_for_rulebook_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
