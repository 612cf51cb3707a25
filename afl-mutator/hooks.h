// AFL++'s custom mutator interface, as its documentation gives it. Its own header is not needed.
#ifndef AFL_MUTATOR_HOOKS_H
#define AFL_MUTATOR_HOOKS_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

void *afl_custom_init(void *afl, unsigned seed);
void afl_custom_deinit(void *data);
uint8_t afl_custom_queue_get(void *data, const char *filename);
uint32_t afl_custom_fuzz_count(void *data, const uint8_t *buf, size_t buf_size);
size_t afl_custom_fuzz(void *data, const uint8_t *buf, size_t buf_size, uint8_t **out_buf,
                       const uint8_t *add_buf, size_t add_buf_size, size_t max_size);
const char *afl_custom_describe(void *data, size_t max_description_len);
uint8_t afl_custom_queue_new_entry(void *data, const char *filename, const char *parent_filename);
int32_t afl_custom_init_trim(void *data, const uint8_t *buf, size_t buf_size);
size_t afl_custom_trim(void *data, uint8_t **out_buf);
int32_t afl_custom_post_trim(void *data, unsigned char success);

#pragma GCC visibility pop

#endif
