// `show` and `pack`: a program in its other form.
#include "base/file.h"
#include "campaign/campaign.h"
#include "cli/cli.h"
#include "prog/binary.h"
#include "prog/text/text.h"

#include <stdio.h>

static bool write_text(const struct options *options, const struct prog *prog, struct buffer *out,
                       struct error *error)
{
    (void)options;
    text_print(prog, out);
    return fputs(buffer_text(out), stdout) >= 0 || error_set(error, "cannot write the program out");
}

static bool write_binary(const struct options *options, const struct prog *prog, struct buffer *out,
                         struct error *error)
{
    if (!options->output)
        return error_set(error, "`pack` needs -o FILE, for the binary program");
    if (!binary_encode(prog, out, error))
        return error_set(error, "%s: %s", options->operands.items[0], error->text);
    return file_write(options->output, out->data, out->size, error);
}

static enum exit_status convert(const struct options *options, struct error *error,
                                bool (*write)(const struct options *, const struct prog *,
                                              struct buffer *, struct error *))
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, error))
        return EXIT_FAILED;
    struct prog prog = {.api = campaign.api};
    struct buffer out = {0};
    bool done =
        prog_load(&prog, options->operands.items[0], error) && write(options, &prog, &out, error);
    buffer_free(&out);
    prog_free(&prog);
    campaign_close(&campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}

enum exit_status verb_show(struct options *options, struct error *error)
{
    return convert(options, error, write_text);
}

enum exit_status verb_pack(struct options *options, struct error *error)
{
    return convert(options, error, write_binary);
}
