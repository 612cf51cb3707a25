#include "campaign/why/messages.h"

#include "api/lexicon.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_TEXTS = 2,
    MOST_PATHS = 3,
    MOST_PRINTED = 400, // Bytes.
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

static bool gives_error_text(const struct rules *rules, const struct function *function)
{
    const struct type *result = function->result;
    return result->kind == TYPE_POINTER && type_is_char(result->target) &&
           function->param_count <= 2 && rules_of(rules, function)->weight &&
           name_means(function->name, MEANING_ERROR_GETTER);
}

// The code of the call's error, or a handle that it had; NULL if neither is of this type.
static struct stmt *find_argument(struct inquiry *inquiry, struct stmt *call,
                                  const struct call_report *report, const struct type *type)
{
    struct prog *prog = &inquiry->prog;
    if (type_is_integer(type) && report->end == CALL_ERROR && report->code) {
        uint32_t at = prog->count;
        struct stmt *code = prog_insert_load(prog, &at, type);
        value_set_int(&code->value, (uint64_t)report->code);
        bool is_alike = type->kind != TYPE_ENUM || call->type->kind != TYPE_ENUM ||
                        type->canon == call->type->canon;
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
    const struct shared_event *text = run ? results_event(run, asking) : NULL;
    size_t size = text && text->value ? strnlen((const char *)text->bytes, text->size) : 0;
    if (size)
        add_quote(inquiry, sentences, arena_format(inquiry->arena, "%s then says", teller->name),
                  text->bytes, size, size == SHARED_EVENT_BYTES);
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
    char text[MOST_PRINTED];
    ssize_t size = pread(file, text, sizeof text, middle + (middle - start));
    while (size > 0 && text[size - 1] == '\n')
        size--;
    if (size > 0)
        add_quote(inquiry, sentences, "It printed", text, (size_t)size, size == sizeof text);
    if (run)
        add_paths(inquiry, run, call, sentences);
}

void messages_gather(struct inquiry *inquiry, const struct attempt *attempt,
                     struct words *sentences)
{
    if (attempt->has_timed_out || !inquiry_load(inquiry, attempt))
        return;
    if (attempt->report.end != CALL_NO_RETURN)
        add_error_texts(inquiry, attempt, sentences);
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
