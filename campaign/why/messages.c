#include "campaign/why/messages.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/plain.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"
#include "runner/fault.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_TEXTS = 2,
    MOST_PATHS = 3,
    MOST_QUOTED = 400, // Bytes.
};

static void add_quote(struct inquiry *inquiry, struct words *sentences, const char *start,
                      const void *bytes, size_t size, bool is_cut)
{
    struct buffer out = {0};
    buffer_format(&out, "%s ", start);
    buffer_quote(&out, bytes, size);
    buffer_format(&out, "%s.", is_cut ? ".." : "");
    words_add_once(inquiry->arena, sentences, buffer_finish(&out, inquiry->arena));
}

static void add_text(struct inquiry *inquiry, struct words *sentences, const char *start,
                     const struct shared_event *text)
{
    size_t size = strnlen((const char *)text->bytes, text->size);
    if (size)
        add_quote(inquiry, sentences, start, text->bytes, size, size == SHARED_EVENT_BYTES);
}

static bool gives_error_text(const struct rules *rules, const struct function *function)
{
    const struct type *result = function->result;
    return result->kind == TYPE_POINTER && type_is_char(result->target) &&
           function->param_count <= 2 && rules_of(rules, function)->weight &&
           name_means(function->name, MEANING_ERROR_TEXT);
}

// The code of the call's error, or a handle that it had; NULL if neither is of this type.
static struct stmt *find_argument(struct inquiry *inquiry, struct stmt *call,
                                  const struct call_report *report, const struct type *type)
{
    struct prog *prog = &inquiry->prog;
    // A bare -1 is no code.
    if (type_is_integer(type) && report->end == CALL_ERROR && report->code && report->code != -1) {
        uint32_t at = prog->count;
        struct stmt *code = prog_insert_load(prog, &at, type);
        value_set_int(&code->value, (uint64_t)report->code);
        bool is_alike = call->type->kind != TYPE_ENUM || type->canon == call->type->canon;
        return is_alike ? code : NULL;
    }
    const struct sort *sort = rules_sort(inquiry->rules, type);
    for (uint32_t i = 0; sort && i < call->operand_count; i++)
        if (rules_of(inquiry->rules, call->function)->usages[i].sort == sort &&
            type_accepts(type, call->operands[i]->type))
            return call->operands[i];
    // An error is often kept by the object that the others came from.
    for (uint32_t i = call->index; sort && i-- > 0;) {
        struct stmt *earlier = prog->stmts[i];
        if (earlier->life.sort == sort && !earlier->life.dead && type_accepts(type, earlier->type))
            return earlier;
    }
    return NULL;
}

static void ask(struct inquiry *inquiry, const struct attempt *attempt,
                const struct function *teller, struct words *sentences)
{
    struct prog *prog = &inquiry->prog;
    struct stmt *call = inquiry_load(inquiry, attempt), *arguments[2];
    lifetime_until(prog, inquiry->rules, prog->count);
    for (uint32_t i = 0; i < teller->param_count; i++)
        if (!(arguments[i] =
                  find_argument(inquiry, call, &attempt->report, teller->params[i].type)))
            return;
    uint32_t at = prog->count;
    const struct stmt *asking = prog_insert_call(prog, &at, teller, arguments);
    const struct shared_run *run = inquiry_run(inquiry, RUN_OBSERVE);
    // One that says "no error" was not told of this one.
    const struct shared_event *text = run ? results_event(run, asking) : NULL;
    if (text && !memmem(text->bytes, text->size, "o error", strlen("o error")))
        add_text(inquiry, sentences, arena_format(inquiry->arena, "%s then says", teller->name),
                 text);
}

// Those that are given a handle know more than those that are given only a code.
static void add_error_texts(struct inquiry *inquiry, const struct attempt *attempt,
                            struct words *sentences)
{
    const struct api *api = inquiry->campaign->api;
    size_t most = sentences->count + MOST_TEXTS;
    for (int takes_handle = 1; takes_handle >= 0; takes_handle--) {
        for (uint32_t i = 0; i < api->function_count && sentences->count < most; i++) {
            const struct function *teller = api->functions[i];
            if (gives_error_text(inquiry->rules, teller) &&
                takes_handle == (teller->param_count && inquiry->rules->functions[i].usages->sort))
                ask(inquiry, attempt, teller, sentences);
        }
    }
}

static void add_paths(struct inquiry *inquiry, const struct shared_run *run,
                      const struct stmt *call, struct words *sentences)
{
    size_t most = sentences->count + MOST_PATHS;
    for (uint32_t i = run->event_count; i-- > 0 && sentences->count < most;) {
        const struct shared_event *event = &run->events[i];
        if (event->kind == EVENT_PATH && event->call == call->index)
            add_quote(inquiry, sentences, event->value ? "It tried to write" : "It looked for",
                      event->bytes, strnlen((const char *)event->bytes, event->size), false);
    }
}

// A buffer for a message, or a place for the address of one.
static void add_written(struct inquiry *inquiry, const struct shared_run *run,
                        const struct stmt *call, struct words *sentences)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct param *param = &call->function->params[i];
        const struct type *type = param->type;
        while (type->kind == TYPE_POINTER)
            type = type->target;
        const struct shared_event *wrote =
            type_is_char(type) && name_means(param->name, MEANING_ERROR_TEXT)
                ? results_find_event(run, EVENT_WROTE, call, stmt_object(call->operands[i])->index)
                : NULL;
        if (wrote)
            add_text(inquiry, sentences, arena_format(inquiry->arena, "In %s it left", param->name),
                     wrote);
    }
}

static void add_fault(struct inquiry *inquiry, const struct shared_run *run,
                      struct words *sentences)
{
    struct buffer out = {0};
    fault_describe(&run->fault, &out);
    words_add(
        inquiry->arena, sentences,
        arena_format(inquiry->arena, "It %s.", plain_text(inquiry->arena, buffer_text(&out))));
    buffer_free(&out);
}

// The first paragraph that names the error, or else that speaks of the result.
static void add_documentation(struct inquiry *inquiry, const struct function *function,
                              const struct call_report *report, struct words *sentences)
{
    const char *doc = function->doc ? function->doc : "";
    const char *name = report->end == CALL_ERROR
                           ? results_name(inquiry->campaign->api, function->result, report->code)
                           : "";
    const char *at = *name ? name_find(doc, strlen(doc), name) : NULL;
    at = at ? at : strstr(doc, "\nReturn");
    at = at ? at : strcasestr(doc, "return");
    if (!at)
        return;
    const char *before = memrchr(doc, '\n', (size_t)(at + 1 - doc));
    const char *start = before ? before + 1 : doc;
    size_t size = strcspn(start, "\n");
    const char *quote =
        arena_format(inquiry->arena, "Its documentation says: %.*s%s",
                     (int)MIN_OF(size, MOST_QUOTED), start, size > MOST_QUOTED ? "..." : "");
    words_add(inquiry->arena, sentences, plain_text(inquiry->arena, quote));
}

// What the earlier calls print is found by a run without the last.
static void add_output(struct inquiry *inquiry, const struct attempt *attempt, int file,
                       struct words *sentences)
{
    struct stmt *call = inquiry_load(inquiry, attempt);
    off_t start = lseek(file, 0, SEEK_END);
    inquiry->prog.count--;
    inquiry_run(inquiry, RUN_OBSERVE);
    off_t middle = lseek(file, 0, SEEK_END);
    inquiry->prog.count++;
    const struct shared_run *run = inquiry_run(inquiry, RUN_OBSERVE);
    char text[MOST_QUOTED];
    ssize_t size = pread(file, text, sizeof text, middle + (middle - start));
    while (size > 0 && text[size - 1] == '\n')
        size--;
    if (size > 0)
        add_quote(inquiry, sentences, "It printed", text, (size_t)size, size == sizeof text);
    if (!run)
        return;
    if (run->outcome == OUTCOME_FAULT)
        add_fault(inquiry, run, sentences);
    add_written(inquiry, run, call, sentences);
    add_paths(inquiry, run, call, sentences);
}

void messages_gather(struct inquiry *inquiry, const struct attempt *attempt,
                     struct words *sentences)
{
    if (attempt->has_timed_out || !inquiry_load(inquiry, attempt))
        return;
    if (attempt->report.end != CALL_NO_RETURN) {
        add_documentation(inquiry, prog_target(&inquiry->prog)->function, &attempt->report,
                          sentences);
        add_error_texts(inquiry, attempt, sentences);
    }
    int file = memfd_create("callfuzz-output", MFD_CLOEXEC);
    struct runner *silent = inquiry->runner;
    inquiry->runner = NULL;
    if (file < 0)
        error_format(&inquiry->failure, "cannot keep the library's output: %s", strerror(errno));
    else
        inquiry->runner = runner_start_into(inquiry->campaign->harness, file, &inquiry->failure);
    inquiry->failed |= !inquiry->runner;
    if (inquiry->runner)
        add_output(inquiry, attempt, file, sentences);
    runner_stop(inquiry->runner);
    inquiry->runner = silent;
    if (file >= 0)
        close(file);
}
