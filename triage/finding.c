#include "triage/finding.h"

#include "base/file.h"
#include "base/json_file.h"
#include "base/version.h"
#include "runner/fault.h"

#include <stdlib.h>
#include <string.h>

const char *const verdict_names[VERDICTS] = {"bug", "unconfirmed", "hardening", "misuse"};

enum verdict verdict_named(const char *name)
{
    enum verdict verdict = 0;
    while (verdict < VERDICTS && strcmp(verdict_names[verdict], name) != 0)
        verdict++;
    return verdict;
}

static json_t *words_to_json(const struct words *words)
{
    json_t *list = json_array();
    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(list, json_from_text(words->items[i]));
    return list;
}

static json_t *frame_to_json(const struct frame *frame)
{
    return json_pack("{s:o,s:o,s:I,s:o,s:I,s:b}", "function", json_from_text(frame->function),
                     "file", json_from_text(frame->file), "line", (json_int_t)frame->line, "module",
                     json_from_text(frame->module), "offset", (json_int_t)frame->offset,
                     "in_library", frame->in_library);
}

const char *finding_source_name(const struct finding *finding)
{
    return finding->source_name ? finding->source_name : "repro.c";
}

bool finding_is_unbuilt(const struct finding *finding)
{
    return strcmp(finding->reproduction, FINDING_UNBUILT) == 0;
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *functions = words_to_json(&finding->functions);
    json_t *stack = json_array();
    for (uint32_t i = 0; i < finding->stack.count; i++)
        json_array_append_new(stack, frame_to_json(&finding->stack.frames[i]));
    char *reproducer = memory_format("%s/%s", finding->folder, finding_source_name(finding));
    json_t *json =
        json_pack("{s:s,s:s,s:s,s:o,s:o,s:o,s:o,s:o,s:o,s:b,s:b,s:o,s:b,s:I,s:o}", "id",
                  finding->id, "verdict", verdict_names[finding->verdict], "kind", finding->kind,
                  "function", json_from_text(finding->function), "functions", functions, "reason",
                  json_from_text(finding->reason), "reproducer", json_from_text(reproducer),
                  "symptom", json_from_text(finding->symptom), "rule",
                  json_from_text(finding->rule), "by_data", finding->by_data, "reproduced",
                  finding->reproduced, "reproduction", json_from_text(finding->reproduction),
                  "gone", finding->gone, "inputs", (json_int_t)finding->inputs, "stack", stack);
    json_object_set_new(json, "failed_allocation", json_boolean(finding->failed_allocation));
    json_object_set_new(json, "documentation", words_to_json(&finding->manual));
    if (finding->test)
        json_object_set_new(json, "test", json_from_text(finding->test));
    if (finding->unchecked)
        json_object_set_new(json, "unchecked", json_from_text(finding->unchecked));
    free(reproducer);
    return json;
}

json_t *unexamined_to_json(const struct unexamined *fault)
{
    return json_pack("{s:s,s:o,s:o}", "verdict", "unexamined", "file", json_from_text(fault->path),
                     "reason",
                     json_from_text(fault->reason ? fault->reason : "triage has not come to it"));
}

bool finding_save(const struct finding *finding, struct error *error)
{
    json_t *json = finding_to_json(finding);
    json_object_del(json, "reproducer"); // The campaign folder may be moved.
    json_object_set_new(json, "version", json_integer(finding->is_outdated ? 1 : FINDING_VERSION));
    if (*finding->blame)
        json_object_set_new(json, "blame", json_from_text(finding->blame));
    if (finding->denials)
        json_object_set_new(json, "denials", json_integer(finding->denials));
    if (finding->test_hash) {
        json_object_set_new(json, "test_hash", json_integer(finding->test_hash));
        json_object_set_new(json, "test_line", json_integer(finding->test_line));
    }
    char *path = memory_format("%s/finding.json", finding->folder);
    bool saved = json_file_save(path, json, JSON_INDENT(1), error);
    free(path);
    return saved;
}

static const char *copy_text(struct arena *arena, const json_t *json)
{
    return arena_format(arena, "%s", json_is_string(json) ? json_string_value(json) : "");
}

static const char *get_text(struct arena *arena, const json_t *object, const char *key)
{
    return copy_text(arena, json_object_get(object, key));
}

static struct words get_words(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    struct words words = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        words_add(arena, &words, copy_text(arena, json_array_get(list, i)));
    return words;
}

static struct stack read_stack(struct arena *arena, const json_t *list)
{
    struct stack stack = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        struct frame frame = {
            .function = get_text(arena, json, "function"),
            .file = get_text(arena, json, "file"),
            .line = (uint32_t)json_integer_value(json_object_get(json, "line")),
            .module = get_text(arena, json, "module"),
            .offset = (uint64_t)json_integer_value(json_object_get(json, "offset")),
            .in_library = json_is_true(json_object_get(json, "in_library")),
        };
        ARENA_PUSH(arena, stack.frames, stack.count, frame);
    }
    return stack;
}

static bool read_finding(struct findings *findings, const char *folder, const json_t *json)
{
    struct arena *arena = &findings->arena;
    struct finding finding = {
        .id = file_name(folder),
        .folder = folder,
        .verdict = verdict_named(get_text(arena, json, "verdict")),
        .kind = get_text(arena, json, "kind"),
        .functions = get_words(arena, json, "functions"),
        .blame = get_text(arena, json, "blame"),
        .manual = get_words(arena, json, "documentation"),
        .is_outdated = json_integer_value(json_object_get(json, "version")) < FINDING_VERSION,
        .function = get_text(arena, json, "function"),
        .test = json_object_get(json, "test") ? get_text(arena, json, "test") : NULL,
        .test_hash = (uint32_t)json_integer_value(json_object_get(json, "test_hash")),
        .test_line = (uint32_t)json_integer_value(json_object_get(json, "test_line")),
        .source_name = file_exists(arena_format(arena, "%s/repro.cc", folder)) ? "repro.cc" : NULL,
        .reason = get_text(arena, json, "reason"),
        .symptom = get_text(arena, json, "symptom"),
        .stack = read_stack(arena, json_object_get(json, "stack")),
        .rule = get_text(arena, json, "rule"),
        .by_data = json_is_true(json_object_get(json, "by_data")),
        .failed_allocation = json_is_true(json_object_get(json, "failed_allocation")),
        .reproduced = json_is_true(json_object_get(json, "reproduced")),
        .reproduction = get_text(arena, json, "reproduction"),
        .gone = json_is_true(json_object_get(json, "gone")),
        .unchecked = json_object_get(json, "unchecked") ? get_text(arena, json, "unchecked") : NULL,
        .denials = (uint32_t)json_integer_value(json_object_get(json, "denials")),
        .inputs = (uint32_t)json_integer_value(json_object_get(json, "inputs")),
    };
    if (finding.verdict < VERDICTS)
        ARENA_PUSH(arena, findings->items, findings->count,
                   arena_copy(arena, &finding, sizeof finding));
    return finding.verdict < VERDICTS;
}

// Memory that is corrupted or leaks out is worse than a crash, and that worse than a cost.
static int severity_of(const struct finding *finding)
{
    uint32_t kind = fault_kind_named(finding->kind);
    if (fault_kind_has(kind, FAULT_IS_OF_LIFETIME | FAULT_HAS_BOUNDS | FAULT_IS_STRAY_ACCESS))
        return 3;
    if (fault_kind_has(kind, FAULT_IS_COST) || kind == FAULT_LEAK || finding->failed_allocation)
        return 0;
    return fault_kind_has(kind, FAULT_IS_DELIBERATE) ? 1 : 2;
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = *(const struct finding *const *)a;
    const struct finding *right = *(const struct finding *const *)b;
    int order = left->gone - right->gone;
    order = order ? order : (int)left->verdict - (int)right->verdict;
    order = order ? order : right->by_data - left->by_data;
    order = order ? order : severity_of(right) - severity_of(left);
    order = order ? order : strcmp(left->function, right->function);
    return order ? order : strcmp(left->id, right->id);
}

bool findings_load(struct findings *findings, const char *dir, struct error *error)
{
    struct file_list folders = {0};
    file_list(arena_format(&findings->arena, "%s/findings", dir), &findings->arena, &folders);
    bool loaded = true;
    for (size_t i = 0; loaded && i < folders.count; i++) {
        const char *path = arena_format(&findings->arena, "%s/finding.json", folders.paths[i]);
        // Triage takes the program of such a folder for a new fault.
        if (!file_exists(path))
            continue;
        json_t *json = json_file_load(path, NULL);
        json_int_t version = json_integer_value(json_object_get(json, "version"));
        loaded = version_check(path, version, FINDING_VERSION, error);
        if (loaded && !read_finding(findings, folders.paths[i], json))
            loaded = error_set(
                error, "%s is damaged; remove that file and run `callfuzz triage` again", path);
        json_decref(json);
    }
    if (findings->count)
        qsort(findings->items, findings->count, sizeof(struct finding *), compare_findings);
    return loaded;
}

void findings_free(struct findings *findings)
{
    arena_free(&findings->arena);
    *findings = (struct findings){0};
}

bool finding_is_silent(const struct finding *finding)
{
    return fault_kind_has(fault_kind_named(finding->kind), FAULT_IS_SILENT);
}
