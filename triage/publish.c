#include "triage/publish.h"

#include "base/file.h"
#include "gen/export/preamble.h"
#include "prog/text/text.h"
#include "runner/fault.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool publish_file(const struct finding *finding, const char *name, struct buffer *contents,
                  struct error *error)
{
    char *path = memory_format("%s/%s", finding->folder, name);
    bool written = file_write(path, contents->data, contents->size, error);
    free(path);
    contents->size = 0;
    return written;
}

// Indented, so that no text inside can end the block as a fence could.
static void print_code(const char *text, struct buffer *out)
{
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        buffer_format(out, "%s%.*s\n", length ? "    " : "", (int)length, text);
        text += length + (text[length] != 0);
    }
    buffer_format(out, "\n");
}

static void print_stack(const struct finding *finding, struct buffer *out)
{
    struct buffer lines = {0};
    buffer_format(&lines, "%s\n", finding->symptom);
    if (finding->stack.count && finding_is_silent(finding))
        buffer_format(&lines, "The memory was allocated here:\n");
    for (uint32_t i = 0; i < finding->stack.count; i++) {
        const struct frame *frame = &finding->stack.frames[i];
        buffer_format(&lines, "  #%u %s ", i, *frame->function ? frame->function : "??");
        if (frame->line)
            buffer_format(&lines, "%s:%u\n", file_name(frame->file), frame->line);
        else
            buffer_format(&lines, "(%s+%#" PRIx64 ")\n", frame->module, frame->offset);
    }
    print_code(buffer_text(&lines), out);
    buffer_free(&lines);
}

bool publish_report(const struct finding *finding, const struct words *libraries,
                    struct error *error)
{
    struct arena arena = {0};
    struct buffer source = {0};
    struct buffer out = {0};
    buffer_format(&out, "# %s in `%s`\n\n",
                  finding_is_silent(finding)
                      ? fault_kind_info(fault_kind_named(finding->kind))->noun
                      : finding->kind,
                  finding->function);
    if (finding->gone)
        buffer_format(&out, "**This no longer happens with the library as it is now.**\n\n");
    if (finding->unchecked) {
        buffer_format(&out, "**This could not be tried on the library as it is now, so it still "
                            "counts:**\n\n");
        print_code(finding->unchecked, &out);
    }
    // The reason may quote the library's documentation, which is no Markdown of ours.
    buffer_format(&out, "**Verdict: %s.**\n\n", verdict_names[finding->verdict]);
    print_code(finding->reason, &out);
    if (finding->functions.count > 1)
        buffer_format(&out, "It is reached through `%s`.\n\n",
                      words_join(&arena, &finding->functions, "`, `"));
    if (*finding->rule) {
        buffer_format(&out, finding->verdict <= VERDICT_UNCONFIRMED
                                ? "New programs avoid it by this rule:\n\n"
                                : "The program breaks this rule:\n\n");
        print_code(finding->rule, &out);
    }
    if (finding->manual.count) {
        buffer_format(&out, "## What the documentation says\n\n");
        print_code(words_join(&arena, &finding->manual, "\n\n"), &out);
    }
    buffer_format(&out, "## What happens\n\n");
    print_stack(finding, &out);
    buffer_format(&out, "## Library\n\n");
    print_code(words_join(&arena, libraries, "\n"), &out);
    buffer_format(&out, "## Reproducer\n\n" PREAMBLE_WARNING "\n\n");
    if (!finding_is_unbuilt(finding)) {
        buffer_format(&out, "When it was built and run, it %s:\n\n",
                      finding->reproduced ? "failed in the same way"
                                          : "did NOT fail in the same way");
        print_code(finding->reproduction, &out);
    }
    if (finding->reproduced && strcmp(finding->kind, fault_kind_name(FAULT_OVERRUN)) == 0)
        buffer_format(&out, "Without ASan, the overrun shows as an access to the guard page that "
                            "the reproducer puts after the buffer.\n\n");
    if (file_read(arena_format(&arena, "%s/%s", finding->folder, finding_source_name(finding)),
                  LIMIT_TEXT_SIZE, &source, NULL)) {
        buffer_format(&out, "`%s`:\n\n", finding_source_name(finding));
        print_code(buffer_text(&source), &out);
    }
    buffer_format(&out, "Found by callfuzz.\n");
    bool done = publish_file(finding, "report.md", &out, error) && finding_save(finding, error);
    buffer_free(&out);
    buffer_free(&source);
    arena_free(&arena);
    return done;
}
