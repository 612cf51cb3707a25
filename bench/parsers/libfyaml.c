// Loads each document of a YAML stream, writes it as it was, resolves its aliases, and writes it
// as JSON.
#include "driver.h"

#if __has_include(<libfyaml.h>)
#include <libfyaml.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fy_parse_cfg settings = {.flags = FYPCF_QUIET};
    struct fy_parser *parser = fy_parser_create(&settings);
    if (!parser)
        return 0;
    if (fy_parser_set_string(parser, (const char *)data, size) == 0) {
        struct fy_document *document;
        while ((document = fy_parse_load_document(parser))) {
            free(fy_emit_document_to_string(document, FYECF_DEFAULT));
            if (fy_document_resolve(document) == 0)
                free(fy_emit_document_to_string(document, FYECF_MODE_JSON));
            fy_parse_document_destroy(parser, document);
        }
    }
    fy_parser_destroy(parser);
    return 0;
}
#endif
