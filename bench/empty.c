// The fastest that afl-fuzz can go: a persistent target that takes its input from shared memory
// and does nothing with it. Its map has EMPTY_MAP_SIZE entries (64 Ki at most), since afl-fuzz's
// work for each run grows with the map. Compile it with a plain compiler, and link it with
// afl-clang-fast.
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

extern uint8_t *__afl_area_ptr;
extern uint32_t __afl_map_size;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);

int __afl_sharedmem_fuzzing = 1;
__attribute__((used)) static const char signatures[] = "##SIG_AFL_PERSISTENT##\0"
                                                       "##SIG_AFL_DEFER_FORKSRV##";

int main(void)
{
    const char *size = getenv("EMPTY_MAP_SIZE");
    if (size)
        __afl_map_size = (uint32_t)strtoul(size, NULL, 10);
    __afl_manual_init();
    while (__afl_persistent_loop(UINT_MAX))
        __afl_area_ptr[1] = 1;
    return 0;
}
