// Inflates a zlib, gzip or raw stream a piece at a time, and keeps the fields of a gzip header.
#include "driver.h"

#if __has_include(<zlib.h>)
#include <zlib.h>

enum {
    MOST_OUTPUT = 1 << 20
};

static void inflate_all(const uint8_t *data, size_t size, int window_bits)
{
    Bytef output[4096], extra[64], name[64], comment[64];
    gz_header header = {.extra = extra,
                        .extra_max = sizeof extra,
                        .name = name,
                        .name_max = sizeof name,
                        .comment = comment,
                        .comm_max = sizeof comment};
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = (uInt)size};
    if (inflateInit2(&stream, window_bits) != Z_OK)
        return;
    inflateGetHeader(&stream, &header);
    do {
        stream.next_out = output;
        stream.avail_out = sizeof output;
    } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out < MOST_OUTPUT);
    inflateEnd(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    inflate_all(data, size, MAX_WBITS + 32); // Either header.
    inflate_all(data, size, -MAX_WBITS);     // No header.
    return 0;
}
#endif
