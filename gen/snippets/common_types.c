// Types that a person's program may use whatever the library does.

//= common_types
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#ifdef __cplusplus
#define _Bool bool
#endif
void callfuzz_common(void *, _Bool, char, signed char, unsigned char, short, unsigned short,
    int, unsigned, long, unsigned long, long long, unsigned long long, float, double,
    long double, _Complex float, _Complex double, _Complex long double,
#ifdef __SIZEOF_INT128__
    __int128, unsigned __int128,
#endif
    size_t, ssize_t, ptrdiff_t, intptr_t, uintptr_t, wchar_t, int8_t, int16_t, int32_t,
    int64_t, uint8_t, uint16_t, uint32_t, uint64_t, FILE *, struct _IO_FILE *);
//=
