#include "tests/unit/support/forms.h"

#include "base/hash.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "tests/unit/support/test.h"

#include <string.h>

static void assert_reads_as(struct prog *copy, const struct buffer *form, const char *text,
                            const struct buffer *binary)
{
    struct error error;
    if (!prog_read(copy, "copy", form->data, form->size, &error))
        fail_msg("%s\n%s", error.text, text);
    struct buffer again = {0};
    text_print(copy, &again);
    assert_string_equal(buffer_text(&again), text);
    if (binary) {
        assert_true(binary_encode(copy, &again, NULL));
        if (again.size != binary->size || memcmp(again.data, binary->data, again.size) != 0)
            fail_msg("the binary form changed for:\n%s", text);
    }
    buffer_free(&again);
}

void forms_assert_lossless(const struct prog *prog)
{
    struct error error;
    if (!prog_validate(prog, &error))
        fail_msg("%s", error.text);
    struct buffer text = {0};
    struct buffer binary = {0};
    struct prog copy = {.api = prog->api};
    text_print(prog, &text);
    bool fits = binary_encode(prog, &binary, NULL);
    const char *printed = buffer_text(&text);
    assert_reads_as(&copy, &text, printed, fits ? &binary : NULL);
    if (fits)
        assert_reads_as(&copy, &binary, printed, &binary);
    prog_free(&copy);
    buffer_free(&binary);
    buffer_free(&text);
}

size_t forms_payload_start(const struct buffer *binary)
{
    uint32_t skeleton_size = 0;
    memcpy(&skeleton_size, binary->data + WIRE_MAGIC_SIZE + 1, sizeof skeleton_size);
    return WIRE_HEADER_SIZE + (size_t)skeleton_size;
}

void forms_rehash(struct buffer *binary)
{
    if (binary->size < WIRE_HEADER_SIZE || forms_payload_start(binary) > binary->size)
        return;
    uint64_t hash = hash_bytes(binary->data + WIRE_HEADER_SIZE,
                               forms_payload_start(binary) - WIRE_HEADER_SIZE, 0);
    memcpy(binary->data + WIRE_HEADER_SIZE - sizeof hash, &hash, sizeof hash);
}
