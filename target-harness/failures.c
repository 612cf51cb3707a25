// Reads and writes fail in the C library's functions and not in the kernel, since a reproducer can
// replace only those.
#include "target-harness/failures.h"

#include "base/hash.h"
#include "base/memory.h"
#include "target-harness/modules.h"
#include "target-harness/system/silence.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

// A reproducer decides for itself.
WEAK_HOOK int repro_fails(int kind);

enum {
    PLACE_FRAMES = 3,   // Enough to see past two wrappers.
    SYSTEM_FRAMES = 2,  // A step that is deeper in the C library tests only that.
    MOST_LISTED = 1024, // Steps of one kind, since each takes a walk of the stack.
};

static const struct wire_stmt *call;
static uint32_t steps[FAILURES];

static struct {
    __typeof__(read) *read;
    __typeof__(pread) *pread;
    __typeof__(fread) *fread;
    __typeof__(write) *write;
    __typeof__(pwrite) *pwrite;
    __typeof__(fwrite) *fwrite;
} real;

// A sanitizer's own version comes first, so that it still checks the buffer.
#define FIND_NEXT(name)                                                                            \
    extern WEAK_HOOK __typeof__(name) __interceptor_##name;                                        \
    real.name = __interceptor_##name ? __interceptor_##name : (__typeof__(real.name))run_real(#name)

void failures_start(void)
{
    FIND_NEXT(read);
    FIND_NEXT(pread);
    FIND_NEXT(fread);
    FIND_NEXT(write);
    FIND_NEXT(pwrite);
    FIND_NEXT(fwrite);
}

void failures_begin_call(const struct wire_stmt *next)
{
    call = next;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        steps[i] = 0;
    if (run.scrutiny.lists_chances && call->flags & STMT_TRACKED)
        run.record->chance_count = 0;
}

struct walk {
    uint64_t hash;
    unsigned frames;
    unsigned system_frames; // Before the first of those.
};

static _Unwind_Reason_Code hash_frame(struct _Unwind_Context *context, void *state)
{
    struct walk *walk = state;
    uintptr_t pc = _Unwind_GetIP(context);
    if (_Unwind_GetRegionStart(context) == (uintptr_t)run.function->cf_call)
        return _URC_END_OF_STACK;
    if (modules_in_library((const void *)pc)) {
        walk->hash = hash_number(pc, walk->hash);
        walk->frames++;
    } else if (!walk->frames) {
        const struct module *module = modules_find((const void *)pc);
        walk->system_frames += module && module->is_system;
    }
    return walk->frames == PLACE_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static void note_chance(enum failure kind)
{
    struct shared_run *record = run.record;
    struct walk walk = {.hash = kind};
    uint32_t count = record->chance_count;
    if (count >= SCRUTINY_CHANCES || steps[kind] > MOST_LISTED)
        return;
    _Unwind_Backtrace(hash_frame, &walk);
    if (walk.system_frames > SYSTEM_FRAMES)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (record->chances[i].place == (uint32_t)walk.hash)
            return;
    record->chances[count] = (struct chance_to_fail){kind, steps[kind], (uint32_t)walk.hash};
    record->chance_count = count + 1;
}

static bool take_step(enum failure kind)
{
    steps[kind]++;
    if (run.scrutiny.lists_chances && run.is_tracking)
        note_chance(kind);
    if (call->variant != kind || call->failing != steps[kind])
        return false;
    run.failure = kind;
    return true;
}

bool failures_is_due(enum failure kind)
{
    if (run.phase != PHASE_CALL || callfuzz_extras.cf_is_preparing ||
        !(repro_fails ? repro_fails((int)kind) : take_step(kind)))
        return false;
    errno = kind == FAILURE_ALLOCATION ? ENOMEM : EIO;
    return true;
}

static size_t fail_stream(FILE *stream)
{
    stream->_flags |= _IO_ERR_SEEN;
    return 0;
}

HOOK ssize_t read(int fd, void *buffer, size_t size)
{
    return failures_is_due(FAILURE_READ) ? -1 : real.read(fd, buffer, size);
}

HOOK ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    return failures_is_due(FAILURE_READ) ? -1 : real.pread(fd, buffer, size, offset);
}

HOOK size_t fread(void *buffer, size_t size, size_t count, FILE *stream)
{
    return failures_is_due(FAILURE_READ) ? fail_stream(stream)
                                         : real.fread(buffer, size, count, stream);
}

HOOK ssize_t write(int fd, const void *buffer, size_t size)
{
    if (failures_is_due(FAILURE_WRITE))
        return -1;
    return silence_drops(fd) ? (ssize_t)size : real.write(fd, buffer, size);
}

HOOK ssize_t pwrite(int fd, const void *buffer, size_t size, off_t offset)
{
    return failures_is_due(FAILURE_WRITE) ? -1 : real.pwrite(fd, buffer, size, offset);
}

HOOK size_t fwrite(const void *buffer, size_t size, size_t count, FILE *stream)
{
    return failures_is_due(FAILURE_WRITE) ? fail_stream(stream)
                                          : real.fwrite(buffer, size, count, stream);
}

HOOK ssize_t pread64(int fd, void *buffer, size_t size, off64_t offset) SAME_AS(pread);
HOOK ssize_t pwrite64(int fd, const void *buffer, size_t size, off64_t offset) SAME_AS(pwrite);
