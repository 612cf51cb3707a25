// The `pack` verb: a program in binary form.
#include "cli/cli.h"
#include "prog/binary.h"

static bool pack(struct campaign *campaign, struct options *options, struct error *error)
{
    const char *path = options->operands.items[0];
    struct prog prog = {.api = campaign->api};
    struct buffer bytes = {0};
    bool done =
        prog_load(&prog, path, error) &&
        (options->output || error_set(error, "`pack` needs -o FILE, for the binary program")) &&
        (binary_encode(&prog, &bytes, error) || error_set(error, "%s: %s", path, error->text)) &&
        file_write(options->output, bytes.data, bytes.size, error);
    buffer_free(&bytes);
    prog_free(&prog);
    return done;
}

const struct verb pack_verb = {
    .name = "pack",
    .summary = "write a program in the binary form that the harness reads",
    .usage = "DIR PROGRAM -o FILE",
    .example = "work mine.txt -o work/seeds/mine",
    .options = "output",
    .operands = {2, 2},
    .skips_folders = true,
    .work = pack,
};
