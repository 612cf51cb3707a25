// libFuzzer's entry points for one target of tests/unit/support/readers.h, which READER names.
// Its samples are first written to the folder that CORPUS names.
#include "tests/unit/support/readers.h"

#include "base/file.h"
#include "tests/unit/support/mangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const struct reader *reader = readers;
static struct samples samples;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("READER"), *corpus = getenv("CORPUS");
    while (name && reader->name && strcmp(reader->name, name) != 0)
        reader++;
    if (!name || !reader->name) {
        for (reader = readers; reader->name; reader++)
            puts(reader->name);
        exit(name ? 2 : 0);
    }
    reader_samples(reader, &samples);
    for (size_t i = 0; corpus && i < samples.count; i++) {
        char *path = memory_format("%s/sample-%zu", corpus, i);
        if (!file_write(path, samples.items[i].data, samples.items[i].size, NULL))
            exit(2);
        free(path);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reader->read(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct rng rng = {seed};
    if (rng_percent(&rng, 50))
        return LLVMFuzzerMutate(data, size, most);
    struct buffer file = {0};
    buffer_append(&file, data, size);
    mangle(&file, &samples.items[rng_below(&rng, (uint32_t)samples.count)], &rng);
    size = MIN_OF(file.size, most);
    memcpy(data, buffer_text(&file), size);
    buffer_free(&file);
    return size;
}
