#include "learn/source/libc.h"

#include <fcntl.h>
#include <string.h>

// A letter for each argument: it is read (r), written (w), a path that is looked at (q), read (p)
// or written (P), or the size of an allocation (a). A digit is the length in bytes of that
// argument, `n` that of the first two, and `*` a factor of the first's.
static const struct {
    const char *globs, *arguments;
} functions[] = {
    {"memcpy memmove mempcpy llvm.memcpy.* llvm.memmove.*", "wrn"},
    {"memset llvm.memset.*", "w-0"},
    {"bzero explicit_bzero getrandom getentropy getcwd gethostname", "w0"},
    {"memcmp bcmp", "rrn"},
    {"memchr memrchr", "r-0"},
    {"memmem", "r0r2"},
    {"strnlen strndup", "r0"},
    {"strncpy stpncpy strlcpy", "wr0"},
    {"strcpy stpcpy sprintf vsprintf", "wr"},
    {"snprintf vsnprintf strftime", "w0r"},
    {"strlen strdup atoi atol atof strchr strrchr puts fputs", "r"},
    {"strcmp strcasecmp strncmp strncasecmp strstr strspn strcspn", "rr"},
    {"strtol strtoul strtoll strtoull strtod strtof __isoc23_strto*", "rw"},
    {"fgets", "w0"},
    {"fread", "w**"},
    {"fwrite qsort", "r**"},
    {"read pread pread64 recv", "-w1"},
    {"write pwrite pwrite64 send", "-r1"},
    {"fopen fopen64 freopen freopen64 open open64 __open_2 dlopen", "p"},
    {"access", "q"},
    {"stat stat64 lstat lstat64", "qw"},
    {"openat openat64", "-p"},
    {"creat creat64 unlink remove truncate truncate64", "P"},
    {"rename", "pP"},
    {"malloc valloc _Znwm _Znam", "a"},
    {"calloc", "aa"},
    {"realloc aligned_alloc memalign mmap mmap64", "-a"},
    {"reallocarray", "-aa"},
    {"posix_memalign", "w-a"},
};

static void add(struct arena *arena, struct summary *summary, enum fact_kind kind, size_t subject,
                int array)
{
    struct fact fact = {.kind = kind, .subject = {ROOT_PARAM, subject}, .unit = 1};
    if (array >= 0)
        fact.other = (struct root){ROOT_PARAM, (uint64_t)array};
    facts_add(arena, &summary->facts, &fact);
}

static void read_letter(struct arena *arena, struct summary *summary, size_t i, char letter)
{
    if (strchr("rwpPq", letter)) {
        summary->accesses[i] = letter == 'w' ? ACCESS_WRITE : ACCESS_READ;
        summary->has_access[i] = true;
    }
    if (letter == 'p' || letter == 'P')
        add(arena, summary, letter == 'p' ? FACT_READ_FILE : FACT_WRITE_FILE, i, -1);
    if (letter == 'q')
        facts_add(arena, &summary->facts,
                  &(struct fact){FACT_READ_FILE, {ROOT_PARAM, i}, .is_weak = true});
    if (letter == 'a')
        add(arena, summary, FACT_ALLOC_SIZE, i, -1);
    for (int array = 0; array <= 9; array++)
        if (letter == '0' + array || (letter == 'n' && array < 2))
            add(arena, summary, FACT_LENGTH, i, array);
    summary->is_product |= letter == '*';
}

void libc_summarise(struct arena *arena, const char *name, struct summary *summary)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!words_match(name, functions[i].globs))
            continue;
        for (size_t j = 0; functions[i].arguments[j]; j++)
            read_letter(arena, summary, j, functions[i].arguments[j]);
        return;
    }
}

static const char *constant_text(LLVMValueRef value)
{
    while (bitcode_opcode(value) == LLVMGetElementPtr || bitcode_opcode(value) == LLVMBitCast)
        value = LLVMGetOperand(value, 0);
    LLVMValueRef text = LLVMIsAGlobalVariable(value) ? LLVMGetInitializer(value) : NULL;
    size_t length = 0;
    return text && LLVMIsAConstantDataArray(text) && LLVMIsConstantString(text)
               ? LLVMGetAsString(text, &length)
               : "";
}

bool libc_opens_to_write(const char *name, LLVMValueRef call)
{
    unsigned mode = words_match(name, "openat*") ? 2 : 1;
    int64_t flags = 0;
    if (mode >= LLVMGetNumArgOperands(call))
        return false;
    if (words_match(name, "fopen* freopen*")) {
        char first = *constant_text(LLVMGetOperand(call, mode));
        return first == 'w' || first == 'a';
    }
    return words_match(name, "open open64 __open_2 openat*") &&
           bitcode_number(LLVMGetOperand(call, mode), &flags) &&
           ((flags & O_ACCMODE) == O_WRONLY || flags & O_TRUNC);
}
