// Ends a driver that holds over 2 GiB. Neither `afl-fuzz -m` nor AddressSanitizer's own limit can:
// the one counts the shadow memory, and the other needs a thread that a forked process lacks.
#include <stddef.h>
#include <stdlib.h>

size_t __sanitizer_get_current_allocated_bytes(void);
void __sanitizer_malloc_hook(const volatile void *block, size_t size);

void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
    static _Thread_local size_t unchecked;
    (void)block;
    unchecked += size;
    if (unchecked < (size_t)16 << 20) // Asking is slow.
        return;
    unchecked = 0;
    if (__sanitizer_get_current_allocated_bytes() > (size_t)2 << 30)
        abort();
}
