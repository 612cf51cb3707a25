// Decompresses a stream, and compresses the start of the result again. The input's size chooses
// how the stream is fed and the quality, so that a sample needs no bytes for options.
#include "driver.h"

#if __has_include(<brotli/decode.h>) && __has_include(<brotli/encode.h>)
#include <brotli/decode.h>
#include <brotli/encode.h>

// A few bytes may stand for gigabytes, and the best qualities are slow.
enum {
    MOST_DECODED = 1 << 20,
    MOST_ENCODED = 1 << 14
};

static uint8_t plain[MOST_DECODED], packed[2 * MOST_ENCODED];

static size_t decode(const uint8_t *data, size_t size, size_t step)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!state)
        return 0;
    uint8_t *next = plain;
    size_t room = sizeof plain;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT;
    while (size > 0 && result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT) {
        size_t piece = size < step ? size : step;
        size -= piece;
        result = BrotliDecoderDecompressStream(state, &piece, &data, &room, &next, NULL);
    }
    BrotliDecoderDestroyInstance(state);
    return sizeof plain - room;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t length = decode(data, size, size % 5 ? size : 1), room = sizeof packed;
    BrotliEncoderCompress((int)(size % (BROTLI_MAX_QUALITY + 1)), BROTLI_DEFAULT_WINDOW,
                          BROTLI_DEFAULT_MODE, length < MOST_ENCODED ? length : MOST_ENCODED, plain,
                          &room, packed);
    return 0;
}
#endif
