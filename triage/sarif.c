#include "triage/sarif.h"

#include "base/file.h"
#include "base/json_file.h"
#include "base/plain.h"
#include "gen/path.h"
#include "runner/fault.h"

#include <string.h>

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define URI_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-~"

struct writer {
    const struct sarif_job *job;
    struct arena arena;
    struct symbols *symbols;
    const char *root; // With its last slash.
    struct words kinds;
};

// In a message, brackets would make a link, and braces a place for an argument.
static json_t *message(struct writer *writer, const char *text)
{
    struct buffer out = {0};
    for (const char *c = plain_text(&writer->arena, text); *c; c++) {
        if (strchr("[]\\{}", *c))
            buffer_append(&out, strchr("{}", *c) ? c : "\\", 1);
        buffer_append(&out, c, 1);
    }
    return json_pack("{so}", "text", json_from_text(buffer_finish(&out, &writer->arena)));
}

static bool is_in_root(const struct writer *writer, const char *path)
{
    return strncmp(path, writer->root, strlen(writer->root)) == 0;
}

static const char *uri_of(struct writer *writer, const char *path)
{
    struct buffer uri = {0};
    bool is_own = is_in_root(writer, path);
    buffer_format(&uri, "%s", is_own ? "" : "file://");
    for (const char *c = path + (is_own ? strlen(writer->root) : 0); *c; c++)
        buffer_format(&uri, strchr(URI_CHARACTERS, *c) ? "%c" : "%%%02X", (unsigned char)*c);
    return buffer_finish(&uri, &writer->arena);
}

static json_t *location(struct writer *writer, const char *path, uint32_t line,
                        const char *function)
{
    return json_pack("{s{s{ss} s{sI si sI si}} s[{so ss}]}", "physicalLocation", "artifactLocation",
                     "uri", uri_of(writer, path), "region", "startLine", (json_int_t)line,
                     "startColumn", 1, "endLine", (json_int_t)line + 1, "endColumn", 1,
                     "logicalLocations", "name", json_from_text(function), "kind", "function");
}

// The first is the innermost line of the user's own. Without one, it is the reproducer.
static json_t *locate(struct writer *writer, const struct finding *finding, json_t *frames)
{
    const char *dir = file_join(&writer->arena, writer->job->dir, "");
    json_t *first = NULL;
    for (uint32_t i = 0; i < finding->stack.count; i++) {
        const struct frame *frame = &finding->stack.frames[i];
        struct source_file file;
        if (!frame->in_library || !symbols_find_source(writer->symbols, frame, &file))
            continue;
        const char *path = path_real(&writer->arena, file.path);
        json_t *place = location(writer, path, frame->line, frame->function);
        if (!first && is_in_root(writer, path) && strncmp(path, dir, strlen(dir)) != 0)
            first = json_incref(place);
        json_array_append_new(frames, json_pack("{so}", "location", place));
    }
    return first
               ? first
               : location(writer,
                          file_join(&writer->arena, finding->folder, finding_source_name(finding)),
                          1, finding->function);
}

static json_t *result(struct writer *writer, const struct finding *finding)
{
    static const char *const levels[VERDICTS] = {"error", "warning", "note", "none"};
    json_t *frames = json_array();
    words_add_once(&writer->arena, &writer->kinds, finding->kind);
    json_t *json =
        json_pack("{so ss so s[o] s{so} s{so ss}}", "ruleId", json_from_text(finding->kind),
                  "level", levels[finding->verdict], "message",
                  message(writer, arena_format(&writer->arena, "%s. %s (%s %s)", finding->symptom,
                                               finding->reason, verdict_names[finding->verdict],
                                               finding->id)),
                  "locations", locate(writer, finding, frames), "partialFingerprints",
                  "primaryLocationLineHash", json_from_text(finding->id), "properties", "id",
                  json_from_text(finding->id), "verdict", verdict_names[finding->verdict]);
    if (json_array_size(frames))
        json_object_set_new(json, "stacks", json_pack("[{sO}]", "frames", frames));
    json_decref(frames);
    if (words_contain(writer->job->known, finding->id))
        json_object_set_new(json, "suppressions", json_pack("[{ss}]", "kind", "external"));
    return json;
}

static json_t *rule(struct writer *writer, const char *kind)
{
    const char *noun = fault_kind_info(fault_kind_named(kind))->noun;
    return json_pack(
        "{so so so so}", "id", json_from_text(kind), "shortDescription", message(writer, noun),
        "fullDescription",
        message(writer, arena_format(&writer->arena,
                                     "Calls of the library's API end in this fault: %s.", noun)),
        "help",
        message(writer,
                "The message ends with the finding's id. The campaign's folder findings/ID has "
                "a C reproducer and a report. To accept the finding, add its id to the file "
                "that --known names."));
}

bool sarif_write(const struct sarif_job *job, const char *path, struct error *error)
{
    struct writer writer = {job, .symbols = symbols_open(job->dir)};
    const char *root = path_real(&writer.arena, job->root);
    writer.root = root[1] ? file_join(&writer.arena, root, "") : root;
    json_t *results = json_array(), *rules = json_array();
    for (uint32_t i = 0; i < job->findings.count; i++)
        if (job->findings.items[i]->verdict != VERDICT_MISUSE)
            json_array_append_new(results, result(&writer, job->findings.items[i]));
    for (size_t i = 0; i < writer.kinds.count; i++)
        json_array_append_new(rules, rule(&writer, writer.kinds.items[i]));
    json_t *log = json_pack("{ss ss s[{s{s{ss ss so}} s[{sb}] so}]}", "$schema", SCHEMA, "version",
                            "2.1.0", "runs", "tool", "driver", "name", "callfuzz", "version",
                            job->version, "rules", rules, "invocations", "executionSuccessful",
                            job->is_complete, "results", results);
    symbols_close(writer.symbols);
    arena_free(&writer.arena);
    return json_file_save(path, log, JSON_INDENT(1), error);
}
