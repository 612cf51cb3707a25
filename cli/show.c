// The `show` verb: a program as text.
#include "cli/cli.h"
#include "prog/text/text.h"

static bool show(struct campaign *campaign, struct options *options, struct error *error)
{
    struct prog prog = {.api = campaign->api};
    struct buffer text = {0};
    bool done = prog_load(&prog, options->operands.items[0], error);
    if (done) {
        text_print(&prog, &text);
        done = fputs(buffer_text(&text), stdout) >= 0 ||
               error_set(error, "cannot write the program out");
    }
    buffer_free(&text);
    prog_free(&prog);
    return done;
}

const struct verb show_verb = {
    .name = "show",
    .summary = "print a program as text",
    .usage = "DIR PROGRAM",
    .example = "work work/seeds/first-foo_parse",
    .options = "",
    .operands = {2, 2},
    .skips_folders = true,
    .work = show,
};
