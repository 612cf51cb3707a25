// Parses an ID3 tag of either version, and writes it again.
#include "driver.h"

#if __has_include(<id3tag.h>)
#include <id3tag.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct id3_tag *tag = id3_tag_parse(data, size);
    if (!tag)
        return 0;
    id3_length_t length = id3_tag_render(tag, NULL);
    id3_byte_t *output = length > 0 ? malloc(length) : NULL;
    if (output)
        id3_tag_render(tag, output);
    free(output);
    id3_tag_delete(tag);
    return 0;
}
#endif
