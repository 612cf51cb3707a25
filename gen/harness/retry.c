// When the thunks are rejected, the messages usually point at the guilty parts. When they do not,
// halves of the parts are tried until each guilty one stands alone.
#include "gen/harness/retry.h"

#include "base/file.h"
#include "gen/harness/dependents.h"
#include "gen/harness/thunks.h"

#include <stdlib.h>
#include <string.h>

struct retry {
    const struct link_job *job;
    struct thunks thunks;
    const char *messages; // Of the last trial.
    struct table by_line; // Its parts, while its messages are read.
    size_t failures;
    struct error *error;
};

// Tries the parts from `first` up to `end`, less those that have failed.
static enum link_status try_parts(struct retry *retry, size_t first, size_t end)
{
    for (size_t i = 0; i < retry->thunks.part_count; i++)
        retry->thunks.parts[i].is_muted = i < first || i >= end;
    struct buffer source = {0};
    thunks_write(&retry->thunks, &source);
    bool written = file_write(link_thunks_path(retry->job), source.data, source.size, retry->error);
    buffer_free(&source);
    return written ? link_harness(retry->job, &retry->messages, retry->error) : LINK_FAILED;
}

// The reason is the first complaint in `messages`, without its place.
static void fail(struct retry *retry, struct thunk_part *part, const char *messages)
{
    const char *undefined = strstr(messages, "undefined reference");
    const char *cause = undefined ? undefined : strstr(messages, "error: ");
    cause = cause ? cause + (undefined ? 0 : strlen("error: ")) : messages;
    part->failure = arena_format(retry->job->arena, "does not %s: %.*s",
                                 undefined ? "link" : "compile", (int)strcspn(cause, "\n"), cause);
    retry->failures++;
}

// The part that one line of the messages accuses, or NULL.
static struct thunk_part *accused(struct retry *retry, const char *line)
{
    static const char place[] = "/thunks.c:";
    static const char cxx_place[] = "/thunks.cc:";
    static const char function_place[] = "/thunks.o: in function `";
    // An error inside a template comes with notes on the way there.
    const char *found = strstr(line, cxx_place);
    if (found)
        return table_get(&retry->by_line, strtoul(found + strlen(cxx_place), NULL, 10));
    found = strstr(line, place);
    if (found && (strstr(line, "error: ") || strstr(line, "undefined reference")))
        return table_get(&retry->by_line, strtoul(found + strlen(place), NULL, 10));
    found = strstr(line, function_place);
    if (!found)
        return NULL;
    found += strlen(function_place);
    const char *name = arena_format(retry->job->arena, "%.*s", (int)strcspn(found, "'"), found);
    const struct function *function = api_function(retry->thunks.model->api, name);
    return function ? &retry->thunks.parts[function->id] : NULL;
}

static void fail_accused(struct retry *retry)
{
    for (size_t i = 0; i < retry->thunks.part_count; i++)
        if (retry->thunks.parts[i].line)
            table_put(&retry->by_line, retry->thunks.parts[i].line, &retry->thunks.parts[i]);
    for (const char *next = retry->messages, *complaint = next; *next;) {
        int length = (int)strcspn(next, "\n");
        const char *line = arena_format(retry->job->arena, "%.*s", length, next);
        struct thunk_part *part = accused(retry, line);
        complaint = strstr(line, "error: ") ? next : complaint;
        if (part && !part->failure)
            fail(retry, part, strstr(line, "note: ") ? complaint : next);
        next += length + (next[length] == '\n');
    }
    table_free(&retry->by_line);
}

// In C++, what is missing is mostly needed by an inline function, or by a table of virtual ones.
static void fail_dependents(struct retry *retry)
{
    struct arena *arena = retry->job->arena;
    struct words missing = {0};
    link_list_missing(arena, retry->messages, &missing);
    const char *object = file_join(arena, retry->job->folder, "thunks.o");
    struct words pairs = missing.count ? dependents_find(arena, object, &missing) : missing;
    for (size_t i = 0; i < pairs.count; i += 2) {
        const char *thunk = strstr(pairs.items[i], THUNKS_CALL_PREFIX);
        size_t id = thunk ? strtoul(thunk + strlen(THUNKS_CALL_PREFIX), NULL, 10) : SIZE_MAX;
        if (id < retry->thunks.part_count && !retry->thunks.parts[id].failure)
            fail(retry, &retry->thunks.parts[id],
                 arena_format(arena, LINK_UNDEFINED "%s'", pairs.items[i + 1]));
    }
}

// False when the build cannot go on.
static bool fail_by_halves(struct retry *retry, size_t first, size_t end)
{
    enum link_status status = try_parts(retry, first, end);
    if (status != LINK_REJECTED)
        return status == LINK_DONE;
    if (end - first <= 1) {
        fail(retry, &retry->thunks.parts[first], retry->messages);
        return true;
    }
    size_t middle = first + (end - first) / 2;
    return fail_by_halves(retry, first, middle) && fail_by_halves(retry, middle, end);
}

static bool make_until_accepted(struct retry *retry)
{
    size_t count = retry->thunks.part_count;
    enum link_status status;
    while ((status = try_parts(retry, 0, count)) == LINK_REJECTED) {
        size_t before = retry->failures;
        if (retry->thunks.model->api->is_cxx)
            fail_dependents(retry);
        fail_accused(retry);
        if (retry->failures > before)
            continue;
        struct error cause = *retry->error;
        if (try_parts(retry, 0, 0) != LINK_DONE || !fail_by_halves(retry, 0, count))
            return false;
        if (retry->failures == before)
            return error_set(retry->error, "%s", cause.text);
    }
    return status == LINK_DONE;
}

static bool check_some_left(const struct api *api, struct error *error)
{
    if (api->is_cxx ? api_count_true_functions(api) : api->function_count)
        return true;
    const struct skipped *example = NULL;
    for (uint32_t i = 0; i < api->skipped_count; i++)
        if (api->skipped[i].defined)
            example = &api->skipped[i];
    return error_set(error,
                     "no function is left to call (%s: %s); check --only, --skip and the "
                     "libraries",
                     example ? example->function : "all", example ? example->reason : "skipped");
}

bool retry_make_harness(const struct link_job *job, struct model *model, struct error *error)
{
    struct retry retry = {.job = job, .error = error};
    thunks_plan(&retry.thunks, model);
    bool made = check_some_left(model->api, error) && make_until_accepted(&retry);
    const char **reasons = arena_alloc(job->arena, model->api->function_count * sizeof *reasons);
    for (size_t i = 0; made && i < retry.thunks.part_count; i++) {
        const struct thunk_part *part = &retry.thunks.parts[i];
        if (part->function)
            reasons[part->function->id] = part->failure;
        else if (part->failure)
            words_add(&model->api->arena, &model->warnings,
                      arena_format(&model->api->arena, "no stub for callbacks of type %s: %s",
                                   part->type->name, part->failure));
    }
    api_skip_functions(model->api, reasons);
    thunks_free(&retry.thunks);
    return made && check_some_left(model->api, error);
}
