// Each is a real thread, and waits for its turn in the handler of the system call that made it
// wait. The library's futexes never reach the kernel.
#include "target-harness/system/threads.h"

#include "base/memory.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/heap/heap.h"
#include "target-harness/system/world.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    MOST_THREADS = 256,
    SIGNAL_CANCEL = 32,
    SIGNAL_STACK_SIZE = 256 << 10,
    SETTLING_ROUNDS = 16,
    SETTLING_SLEEPS = 4,    // A thread may well sleep and look for ever.
    MOST_STARTED = 1 << 14, // In one process, as an emulator keeps something of each.
};

enum thread_state {
    THREAD_NONE,
    THREAD_READY,
    THREAD_WAITING,
};

struct thread {
    uintptr_t address; // What it waits for,
    int64_t deadline;  // and until when.
    enum thread_state state;
    bool has_timed_out;
    uint32_t has_turn; // A futex.
    uint32_t is_alive; // Another, which the kernel clears when it has ended.
    long id_address;   // Where the library wants the same done.
    char *signal_stack;
};

static struct thread threads[MOST_THREADS] = {{.state = THREAD_READY}};
static struct thread *const first = threads;
static struct thread *current = threads;
static size_t used = 1; // No later one has been in use in this program.
static uint64_t turns, started;
static volatile bool is_released, is_stopping;
static enum outcome last_outcome;
static struct {
    ucontext_t *context;
    volatile bool is_open; // The new thread may still need its maker's context.
} birth;

static void sleep_while(uint32_t *word, uint32_t value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == value)
        arch_syscall(SYS_futex, (long)word, FUTEX_WAIT, value, 0, 0, 0);
}

static void rouse(struct thread *thread)
{
    __atomic_store_n(&thread->has_turn, true, __ATOMIC_RELEASE);
    arch_syscall(SYS_futex, (long)&thread->has_turn, FUTEX_WAKE, 1, 0, 0, 0);
}

static void give_turn(struct thread *thread)
{
    turns++;
    current = thread;
    rouse(thread);
}

static _Noreturn void leave(struct thread *self, struct thread *next)
{
    self->state = THREAD_NONE;
    arch_syscall(SYS_set_tid_address, (long)&self->is_alive, 0, 0, 0, 0, 0);
    if (next)
        give_turn(next);
    for (;;)
        arch_syscall(SYS_exit, 0, 0, 0, 0, 0, 0);
}

static void await_turn(struct thread *self)
{
    if (!is_released)
        sleep_while(&self->has_turn, false);
    self->has_turn = false;
    backend_take_turn();
    if (is_stopping && self != first)
        leave(self, NULL);
    if (is_stopping)
        run.conclude(last_outcome);
}

// The thread whose wait ends first, or NULL.
static struct thread *find_soonest(void)
{
    struct thread *soonest = NULL;
    for (struct thread *thread = threads; thread < threads + used; thread++)
        if (thread->state == THREAD_WAITING &&
            thread->deadline < (soonest ? soonest->deadline : NO_DEADLINE))
            soonest = thread;
    return soonest;
}

static struct thread *time_out(struct thread *thread)
{
    world_pass_time(thread->deadline);
    thread->state = THREAD_READY;
    thread->has_timed_out = true;
    return thread;
}

// The next that is ready after the present one, or else the one whose wait ends first.
static struct thread *choose(void)
{
    for (size_t i = 1; i <= used; i++) {
        struct thread *thread = &threads[((size_t)(current - threads) + i) % used];
        if (thread->state == THREAD_READY)
            return thread;
    }
    struct thread *soonest = find_soonest();
    if (!soonest)
        run_end(OUTCOME_BLOCKED);
    // Others may tick as often as they like through a wait of the first thread's that will end.
    if (soonest == first || first->deadline == NO_DEADLINE)
        world_count_sleep();
    else
        world.ticks++;
    return time_out(soonest);
}

static void pass_turn(void)
{
    struct thread *self = current, *next = choose();
    if (next == self)
        return;
    give_turn(next);
    await_turn(self);
}

long threads_wait(struct syscall *call, uintptr_t address, int64_t deadline)
{
    struct thread *self = current;
    self->state = THREAD_WAITING;
    self->address = address;
    self->deadline = deadline;
    self->has_timed_out = false;
    // From 2.41 glibc cancels a thread only at its own system call, so the signal has to wait until
    // this handler has returned there. The first thread may leave the handler without returning.
    if (self != first)
        arch_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&(uint64_t){1ULL << (SIGNAL_CANCEL - 1)},
                     0, sizeof(uint64_t), 0, 0);
    pass_turn();
    call->must_repeat = is_released;
    return self->has_timed_out ? -ETIMEDOUT : 0;
}

long threads_wake(uintptr_t address, long most)
{
    long count = 0;
    for (struct thread *thread = threads; thread < threads + used && count < most; thread++) {
        if (thread->state == THREAD_WAITING && thread->address == address) {
            thread->state = THREAD_READY;
            count++;
        }
    }
    return count;
}

static bool has_other(bool (*test)(const struct thread *))
{
    for (const struct thread *thread = threads; thread < threads + used; thread++)
        if (thread != current && test(thread))
            return true;
    return false;
}

static bool exists(const struct thread *thread)
{
    return thread->state != THREAD_NONE;
}

static bool is_ready(const struct thread *thread)
{
    return thread->state == THREAD_READY;
}

static bool could_run(const struct thread *thread)
{
    return is_ready(thread) || (exists(thread) && thread->deadline != NO_DEADLINE);
}

bool threads_are_several(void)
{
    return has_other(exists);
}

bool threads_have_work(void)
{
    return !is_released && !birth.is_open && has_other(could_run);
}

uint64_t threads_turn(void)
{
    return turns;
}

void threads_settle(void)
{
    for (int round = 0, sleeps = 0; used > 1 && round < SETTLING_ROUNDS && !is_released; round++) {
        if (!has_other(is_ready)) {
            struct thread *sleeper = find_soonest();
            if (!sleeper || sleeps++ == SETTLING_SLEEPS)
                return;
            time_out(sleeper);
        }
        pass_turn();
    }
}

// The new thread goes on from its maker's call, by returning from that one's signal handler.
static _Noreturn void begin(void)
{
    arch_syscall(SYS_sigaltstack, (long)&birth.context->uc_stack, 0, 0, 0, 0, 0);
    run.dispatch_thread();
    arch_resume(birth.context);
}

static struct thread *find_room(void)
{
    struct thread *thread = threads + 1;
    while (thread < threads + used && exists(thread))
        thread++;
    if (thread == threads + MOST_THREADS)
        return NULL;
    used = MAX_OF(used, (size_t)(thread - threads) + 1);
    sleep_while(&thread->is_alive, true); // The last one there may still be on its stack.
    if (!thread->signal_stack)
        thread->signal_stack = run_reserve(0, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE);
    return thread;
}

long threads_start(struct syscall *call)
{
    const long wanted = CLONE_THREAD | CLONE_VM | CLONE_SETTLS | CLONE_CHILD_CLEARTID;
    const long *arguments = call->arguments;
    // A sanitizer keeps its own books of threads, and waits by calls that are not dispatched.
    bool can = (arguments[0] & wanted) == wanted && heap_slowdown == 1;
    struct thread *self = current, *thread = can ? find_room() : NULL;
    if (!thread)
        return syscall_repeat(call);
    *thread = (struct thread){.state = THREAD_READY,
                              .is_alive = true,
                              .id_address = arguments[ARCH_CLONE_CHILD_ID],
                              .signal_stack = thread->signal_stack};
    ucontext_t *context = birth.context = call->context;
    stack_t own_signal_stack = context->uc_stack;
    uintptr_t own_stack = arch_sp(context);
    birth.is_open = true;
    context->uc_stack = (stack_t){.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    arch_set_sp(context, (uintptr_t)arguments[1]);
    arch_set_result(context, 0);
    current = thread;
    run.retire |= ++started > MOST_STARTED;
    long id =
        arch_clone(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], begin);
    if (id > 0) {
        await_turn(self);
    } else {
        *thread = (struct thread){.signal_stack = thread->signal_stack};
        current = self;
        birth.is_open = false;
    }
    context->uc_stack = own_signal_stack;
    arch_set_sp(context, own_stack);
    return id;
}

void threads_note_call(void)
{
    birth.is_open = false;
}

void threads_exit(void)
{
    struct thread *self = current;
    if (self == first)
        run_end(OUTCOME_EXIT);
    syscall_store(self->id_address, &(int){0}, sizeof(int));
    threads_wake((uintptr_t)self->id_address, MOST_THREADS);
    if (is_released) {
        arch_syscall(SYS_futex, self->id_address, FUTEX_WAKE, MOST_THREADS, 0, 0, 0);
        leave(self, NULL);
    }
    self->state = THREAD_WAITING; // It is still there if the program ends as blocked.
    self->deadline = NO_DEADLINE;
    leave(self, choose());
}

void threads_release(void)
{
    is_released = true;
    for (struct thread *thread = threads; thread < threads + used; thread++) {
        thread->state = exists(thread) ? THREAD_READY : THREAD_NONE;
        rouse(thread);
    }
}

void threads_stop(enum outcome outcome)
{
    first->state = THREAD_READY; // It may have been the one to block.
    if (used == 1 || run.retire)
        return;
    is_stopping = true;
    last_outcome = outcome;
    if (current != first)
        leave(current, first);
    for (struct thread *thread = threads + 1; thread < threads + used; thread++) {
        if (exists(thread))
            rouse(thread);
        sleep_while(&thread->is_alive, true);
    }
    used = 1;
    is_stopping = false;
    __libc_single_threaded = true;
}
