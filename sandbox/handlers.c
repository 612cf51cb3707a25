#include "sandbox/handlers.h"

#include "base/hook.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

bool handlers_are_deferred;

static struct {
    struct sigaction actions[NSIG];
    bool is_written[NSIG];
    bool has_changed;
} handlers, saved;

static __typeof__(sigaction) *real_sigaction;
static __typeof__(sigaltstack) *real_sigaltstack;
static __typeof__(pthread_sigmask) *real_sigmask;

void handlers_start(void)
{
    real_sigaction = (__typeof__(real_sigaction))dlsym(RTLD_NEXT, "sigaction");
    real_sigaltstack = (__typeof__(real_sigaltstack))dlsym(RTLD_NEXT, "sigaltstack");
    real_sigmask = (__typeof__(real_sigmask))dlsym(RTLD_NEXT, "pthread_sigmask");
}

bool handlers_is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGTRAP || signal == SIGABRT;
}

bool handlers_is_reserved(int signal)
{
    return handlers_is_fault(signal) || signal == SIGSYS || signal == SIGNAL_TICK;
}

const struct sigaction *handlers_find(int signal)
{
    return handlers.is_written[signal] ? &handlers.actions[signal] : NULL;
}

bool handlers_call(int signal, siginfo_t *info, void *context)
{
    struct sigaction action = handlers.actions[signal];
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return false;
    if (action.sa_flags & (int)SA_RESETHAND) {
        handlers.actions[signal].sa_handler = SIG_DFL;
        handlers.has_changed = true;
    }
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
    return true;
}

void handlers_install_deferred(void)
{
    handlers_are_deferred = false;
    for (int signal = 1; signal < NSIG; signal++)
        if (handlers.is_written[signal] && !handlers_is_reserved(signal))
            handlers_install(signal, &handlers.actions[signal], NULL);
}

void handlers_save(void)
{
    handlers.has_changed = false;
    saved = handlers;
}

void handlers_restore(void)
{
    if (handlers.has_changed)
        handlers = saved;
}

bool handlers_have_changed(void)
{
    return handlers.has_changed;
}

int handlers_install(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (!real_sigaction)
        handlers_start();
    return real_sigaction(signal, action, old);
}

void handlers_set_stack(void *start, size_t size)
{
    real_sigaltstack(&(stack_t){.ss_sp = start, .ss_size = size}, NULL);
}

static bool can_be_deferred(int signal)
{
    return handlers_are_deferred && signal > 0 && signal <= SIGSYS && signal != SIGKILL &&
           signal != SIGSTOP;
}

HOOK int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (!handlers_is_reserved(signal) && !can_be_deferred(signal))
        return handlers_install(signal, action, old);
    struct sigaction before = handlers.actions[signal];
    if (action) {
        handlers.actions[signal] = *action;
        handlers.is_written[signal] = handlers.has_changed = true;
    }
    if (old)
        *old = before;
    return 0;
}

static sighandler_t set_plainly(int signal, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    return sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HOOK sighandler_t signal(int signal, sighandler_t handler)
{
    return set_plainly(signal, handler, SA_RESTART);
}

// `signal` is this in a library that was compiled for strict C.
HOOK sighandler_t __sysv_signal(int signal, sighandler_t handler)
{
    return set_plainly(signal, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

HOOK sighandler_t sysv_signal(int signal, sighandler_t handler) SAME_AS(__sysv_signal);
HOOK sighandler_t bsd_signal(int signal, sighandler_t handler) __THROW SAME_AS(signal);

HOOK sighandler_t sigset(int signal, sighandler_t handler)
{
    return handler == SIG_HOLD ? SIG_DFL : set_plainly(signal, handler, 0);
}

// A fault whose signal is blocked kills the process, and leaves no record.
HOOK int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t others;
    if (!real_sigmask)
        handlers_start();
    if (!set)
        return real_sigmask(how, NULL, old);
    others = *set;
    for (int signal = 1; signal < NSIG; signal++)
        if (handlers_is_reserved(signal))
            sigdelset(&others, signal);
    return real_sigmask(how, &others, old);
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int cause = pthread_sigmask(how, set, old);
    if (cause)
        errno = cause;
    return cause ? -1 : 0;
}

// A stack of the library's could be too small for the harness's handlers, or be freed.
HOOK int sigaltstack(const stack_t *stack, stack_t *old)
{
    (void)stack;
    if (!real_sigaltstack)
        handlers_start();
    return old ? real_sigaltstack(NULL, old) : 0;
}

// The sandbox lets a worker signal itself only as a thread.
WEAK_HOOK int kill(pid_t process, int signal)
{
    return process == getpid() ? raise(signal) : (int)syscall(SYS_kill, process, signal);
}
