#include "sandbox/environment.h"

#include "base/hash.h"
#include "base/hook.h"
#include "base/memory.h"
#include "sandbox/denied.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ADDED = 3, // qemu-mode/launcher.sh leaves room for as many.
};

// The hashes of the names whose absence is not the user's will.
static uint64_t missed[2048];
static size_t missed_count;

static void note_missed(const char *variable)
{
    if (missed_count < COUNT_OF(missed))
        missed[missed_count++] = hash_bytes(variable, strcspn(variable, "="), 0);
}

static bool is_kept(const struct environment *kept, const char *variable)
{
    static const char *const prefixes[] = {
        "AFL_",          "__AFL_",         "___AFL_",      "ASAN_OPTIONS=",
        "LSAN_OPTIONS=", "UBSAN_OPTIONS=", "LD_BIND_NOW=", "LLVM_PROFILE_FILE="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    for (size_t i = 0; i < kept->count; i++) {
        size_t length = strlen(kept->names[i]);
        if (strncmp(variable, kept->names[i], length) == 0 && variable[length] == '=')
            return true;
    }
    return false;
}

// The search is by hand, as the harness logs what the C library is asked to compare.
static char *find(const char *name)
{
    for (char **variable = environ; variable && *variable; variable++) {
        size_t same = 0;
        while (name[same] && name[same] == (*variable)[same])
            same++;
        if (same > 0 && !name[same] && (*variable)[same] == '=')
            return *variable + same + 1;
    }
    return NULL;
}

WEAK_HOOK char *getenv(const char *name)
{
    char *value = find(name);
    uint64_t hash = value ? 0 : hash_text(name, 0);
    for (size_t i = 0; !value && i < missed_count; i++) {
        if (missed[i] == hash) {
            denied_note_variable(name);
            break;
        }
    }
    return value;
}

WEAK_HOOK char *secure_getenv(const char *name)
{
    return getenv(name);
}

void environment_make_room(const struct environment *kept, char **argv)
{
    size_t count = 0, room = 0;
    for (; environ[count]; count++)
        room += !is_kept(kept, environ[count]);
    if (room >= ADDED)
        return;
    char *longer[count + ADDED + 1];
    for (size_t i = 0; i < count + ADDED; i++)
        longer[i] = i < count ? environ[i] : "=";
    longer[count + ADDED] = NULL;
    execve("/proc/self/exe", argv, longer);
}

void environment_clean(const struct environment *kept, const char *folder)
{
    static char added[ADDED][PATH_MAX];
    const char *const defaults[ADDED][2] = {
        {"HOME", folder}, {"TMPDIR", folder}, {"PATH", "/usr/bin:/bin"}};
    char **end = environ, **next = environ;
    for (; *end; end++) {
        char *variable = *end;
        *end = NULL;
        if (is_kept(kept, variable)) {
            *next++ = variable;
            continue;
        }
        note_missed(variable);
        // It would still be on the stack, and in /proc/self/environ.
        explicit_bzero(variable, strlen(variable));
    }
    for (size_t i = 0; i < ADDED && next < end; i++) {
        snprintf(added[i], sizeof added[i], "%s=%s", defaults[i][0], defaults[i][1]);
        if (!find(defaults[i][0]))
            *next++ = added[i];
    }
    for (size_t i = kept->first_allowed; i < kept->count; i++)
        note_missed(kept->names[i]);
}
