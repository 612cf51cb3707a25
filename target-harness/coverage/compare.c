// Each hook ends in a tail call, so that a fault has the frames that it would have without it.
#include "target-harness/coverage/compare.h"

#include "base/hash.h"
#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/run.h"

// <string.h> is left out: it promises the compiler that no argument is null.
WEAK_HOOK int strcmp(const char *left, const char *right);
WEAK_HOOK int strcasecmp(const char *left, const char *right);
WEAK_HOOK int strncmp(const char *left, const char *right, size_t size);
WEAK_HOOK int strncasecmp(const char *left, const char *right, size_t size);
WEAK_HOOK int memcmp(const void *left, const void *right, size_t size);
WEAK_HOOK int bcmp(const void *left, const void *right, size_t size);
WEAK_HOOK char *strstr(const char *text, const char *part);
WEAK_HOOK char *strcasestr(const char *text, const char *part);
WEAK_HOOK void *memmem(const void *data, size_t size, const void *part, size_t part_size);

static struct {
    __typeof__(strcmp) *strcmp, *strcasecmp;
    __typeof__(strncmp) *strncmp, *strncasecmp;
    __typeof__(memcmp) *memcmp;
    __typeof__(strstr) *strstr, *strcasestr;
    __typeof__(memmem) *memmem;
} real;

void compare_start(void)
{
    FIND_REAL(strcmp), FIND_REAL(strcasecmp), FIND_REAL(strncmp), FIND_REAL(strncasecmp);
    FIND_REAL(memcmp), FIND_REAL(strstr), FIND_REAL(strcasestr), FIND_REAL(memmem);
}

static uint8_t fetch(uint8_t bytes[COMPARISON_BYTES], const void *from, size_t size, bool is_text)
{
    size = MIN_OF(size, COMPARISON_BYTES);
    size -= arch_copy(bytes, from, size);
    uint8_t length = 0;
    while (length < size && (bytes[length] || !is_text))
        length++;
    return length;
}

static __attribute__((noinline)) void log_operands(const void *site, const void *left,
                                                   const void *right, size_t size, bool is_text)
{
    struct comparison seen = {.kind = COMPARED_BYTES};
    seen.sizes[0] = fetch(seen.bytes[0], left, size, is_text);
    seen.sizes[1] = fetch(seen.bytes[1], right, size, is_text);
    uint64_t hashes[] = {hash_bytes(seen.bytes[0], seen.sizes[0], 0),
                         hash_bytes(seen.bytes[1], seen.sizes[1], 0)};
    // One site often tries a whole table of keywords, so it gets several shares.
    struct comparison *entry =
        hashes[0] == hashes[1]
            ? NULL
            : comparisons_claim(run.comparisons, (uintptr_t)site + (hashes[0] ^ hashes[1]) % 8,
                                hashes[0] + 3 * hashes[1]);
    if (!entry)
        return;
    seen.site = entry->site;
    *entry = seen;
}

void compare_note(const void *site, const void *left, const void *right, size_t size, bool is_text)
{
    if (run.comparisons && run.is_tracking)
        log_operands(site, left, right, size, is_text);
}

static bool starts_as_text(const void *from)
{
    uint8_t start[2] = {0};
    arch_copy(start, from, sizeof start);
    return start[0] >= ' ' && start[0] <= '~' && start[1] >= ' ' && start[1] <= '~';
}

void compare_note_if_text(const void *site, const void *left, const void *right)
{
    // A bad pointer costs a signal, and NULL is the usual one.
    if (run.comparisons && run.is_tracking && left && right && starts_as_text(left) &&
        starts_as_text(right))
        log_operands(site, left, right, SIZE_MAX, true);
}

int strcmp(const char *left, const char *right)
{
    compare_note(CALLER, left, right, SIZE_MAX, true);
    return real.strcmp(left, right);
}

int strcasecmp(const char *left, const char *right)
{
    compare_note(CALLER, left, right, SIZE_MAX, true);
    return real.strcasecmp(left, right);
}

int strncmp(const char *left, const char *right, size_t size)
{
    compare_note(CALLER, left, right, size, true);
    return real.strncmp(left, right, size);
}

int strncasecmp(const char *left, const char *right, size_t size)
{
    compare_note(CALLER, left, right, size, true);
    return real.strncasecmp(left, right, size);
}

int memcmp(const void *left, const void *right, size_t size)
{
    compare_note(CALLER, left, right, size, false);
    return real.memcmp(left, right, size);
}

int bcmp(const void *left, const void *right, size_t size)
{
    compare_note(CALLER, left, right, size, false);
    return real.memcmp(left, right, size);
}

char *strstr(const char *text, const char *part)
{
    compare_note(CALLER, text, part, SIZE_MAX, true);
    return real.strstr(text, part);
}

char *strcasestr(const char *text, const char *part)
{
    compare_note(CALLER, text, part, SIZE_MAX, true);
    return real.strcasestr(text, part);
}

void *memmem(const void *data, size_t size, const void *part, size_t part_size)
{
    compare_note(CALLER, data, part, part_size, false);
    return real.memmem(data, size, part, part_size);
}
