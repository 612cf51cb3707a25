// Frames come from libgcc's unwinder, which passes through signal handlers and needs no frame
// pointers. The harness's own frames and the thunk's are left out.
#include "target-harness/fault.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/native.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/modules.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unwind.h>

static uint64_t unwinding; // The serial of the program whose stack is being walked.

// How many exceptions are on their way to a handler. Only a C++ runtime defines it.
WEAK_HOOK int count_exceptions(void) __asm__("_ZSt19uncaught_exceptionsv");

// Cuts text to fit. Unlike snprintf, it touches no state of the C library's.
static void copy_text(char *to, size_t size, const char *from)
{
    size_t length = 0;
    for (; length + 1 < size && from[length]; length++)
        to[length] = from[length];
    to[length] = '\0';
}

void fault_note(enum fault_kind kind, const void *address, const char *message)
{
    run.fault = (struct shared_fault){
        .kind = kind,
        .signal = SIGABRT,
        .statement = run.statement,
        .is_after_body = run.has_left_body,
        .address = (uintptr_t)address,
        .object = NO_STATEMENT,
        .throwers = count_exceptions && count_exceptions() ? statement_bit(run.statement) : 0,
    };
    copy_text(run.fault.message, sizeof run.fault.message, message ? message : "");
}

void fault_add_message(const char *format, ...)
{
    size_t used = strlen(run.fault.message);
    va_list args;
    va_start(args, format);
    vsnprintf(run.fault.message + used, sizeof run.fault.message - used, format, args);
    va_end(args);
}

static const char *innermost; // Of the library's frames.

static void add_frame(const char *pc)
{
    const struct module *module = modules_find(pc);
    bool in_library = modules_in_library(pc);
    if (module && module->is_main && !in_library)
        return;
    if (in_library && !innermost)
        innermost = pc;
    if (!run.fault.pc)
        run.fault.pc = (uintptr_t)pc;
    struct shared_frame *frame = &run.fault.frames[run.fault.frame_count++];
    frame->offset = (uintptr_t)pc - (module ? module->base : 0);
    frame->in_library = in_library;
    copy_text(frame->module, sizeof frame->module, module ? basename(module->path) : "");
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *unused)
{
    (void)unused;
    int is_exact;
    const char *pc = (const char *)_Unwind_GetIPInfo(context, &is_exact);
    if (!pc)
        return _URC_END_OF_STACK;
    // The thunk stands for an API function that was inlined into it.
    bool is_thunk =
        run.function && _Unwind_GetRegionStart(context) == (uintptr_t)run.function->cf_call;
    if (!is_thunk || !innermost)
        add_frame(native_original(is_exact ? pc : pc - 1));
    return is_thunk || run.fault.frame_count == SHARED_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void fault_unwind(void)
{
    innermost = NULL;
    if (!run_in_library())
        return;
    unwinding = run.serial;
    _Unwind_Backtrace(visit_frame, NULL);
    unwinding = 0;
}

static bool is_error_handler(const char *name)
{
    static const char *const endings[] = {"error",     "fatal", "panic",        "misuse",
                                          "exception", "_die",  "error_handler"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length >= strlen(endings[i]) &&
            strcasecmp(name + length - strlen(endings[i]), endings[i]) == 0)
            return true;
    return false;
}

void fault_end_on_purpose(void)
{
    Dl_info place = {0};
    bool is_handled = innermost && dladdr(innermost, &place) && place.dli_sname &&
                      is_error_handler(place.dli_sname);
    run_end(is_handled && run.failure != FAILURE_ALLOCATION ? OUTCOME_ESCAPE : OUTCOME_FAULT);
}

bool fault_is_unwinding(void)
{
    return unwinding == run.serial;
}

void fault_raise(enum fault_kind kind, const void *address, const char *message)
{
    if (!run_is_active())
        run_fail("%s before any program ran, in a constructor or in callfuzz_init",
                 fault_kind_info(kind)->noun);
    fault_note(kind, address, message);
    fault_unwind();
    if (kind == FAULT_ABORT && !message)
        fault_end_on_purpose();
    run_end(OUTCOME_FAULT);
}

void fault_check_memory(size_t size)
{
    if (!run_is_active())
        return;
    bool in_library = run_in_library() && !callfuzz_extras.cf_is_preparing;
    if (in_library && __builtin_add_overflow(run.allocated, size, &run.allocated))
        run.allocated = UINT64_MAX;
    uint64_t limit = grant_memory();
    if (size <= limit && run.memory + (int64_t)size <= (int64_t)limit)
        return;
    if (in_library && run.driven)
        fault_raise(FAULT_MEMORY, (const void *)size, NULL);
    run_end(OUTCOME_NO_VALUE);
}

void fault_print(void)
{
    const struct shared_fault *fault = &run.fault;
    char place[96] = "", line[640];
    for (uint32_t i = fault->frame_count; i-- > 0;)
        if (fault->frames[i].in_library)
            snprintf(place, sizeof place, " at %s+0x%" PRIx64, fault->frames[i].module,
                     fault->frames[i].offset);
    snprintf(line, sizeof line, "harness: %s in statement %u%s%.100s%s, address 0x%" PRIx64 "%s%s",
             fault_kind_info(fault->kind)->noun, fault->statement, run.function ? ", " : "",
             run.function ? run.function->cf_name : "", place, fault->address,
             *fault->message ? ": " : "", fault->message);
    size_t size = strlen(line);
    for (size_t i = 0; i < size; i++)
        if (line[i] < ' ' || line[i] > '~')
            line[i] = ' ';
    line[size++] = '\n';
    arch_syscall(SYS_write, 2, (long)line, (long)size, 0, 0, 0);
}
