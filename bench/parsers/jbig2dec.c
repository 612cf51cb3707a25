// Decodes a JBIG2 file, and takes each of its pages.
#include "driver.h"

#if __has_include(<jbig2.h>)
#include <jbig2.h>

// A few bytes can ask for a huge image, on which the time would be wasted.
enum {
    LARGEST_BLOCK = 32 << 20
};

static void *resize(Jbig2Allocator *allocator, void *block, size_t size)
{
    (void)allocator;
    return size > LARGEST_BLOCK ? NULL : realloc(block, size);
}

static void *allocate(Jbig2Allocator *allocator, size_t size)
{
    return resize(allocator, NULL, size);
}

static void release(Jbig2Allocator *allocator, void *block)
{
    (void)allocator;
    free(block);
}

static void ignore(void *data, const char *message, Jbig2Severity severity, uint32_t segment)
{
    (void)data, (void)message, (void)severity, (void)segment;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Jbig2Allocator allocator = {allocate, release, resize};
    Jbig2Ctx *decoder = jbig2_ctx_new(&allocator, 0, NULL, ignore, NULL);
    if (!decoder)
        return 0;
    if (jbig2_data_in(decoder, data, size) == 0 && jbig2_complete_page(decoder) == 0)
        for (Jbig2Image *page; (page = jbig2_page_out(decoder));)
            jbig2_release_page(decoder, page);
    jbig2_ctx_free(decoder);
    return 0;
}
#endif
