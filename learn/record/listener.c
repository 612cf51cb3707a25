#include "learn/record/listener.h"

#include "base/hash.h"
#include "base/process.h"
#include "learn/record/capture/capture.h"
#include "learn/record/tap.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MS = 50,
    MOST_CALLS = 300000,
    MOST_CAPTURED = 400 << 20,
    // Each place in a test may spend this much. Then it pauses, twice as long each time.
    BUDGET = 4096,
    COST_OF_REPEAT = 1,
    COST_OF_DATA = 4,
    COST_OF_NUMBERS = 64, // One more call that differs only in these teaches little.
    BYTES_FOR_ONE = 1024,
};

struct budget {
    uint64_t spent, pause, likeness;
};

struct connection {
    pid_t pid;
    bool is_in_call;
    struct capture capture;
};

struct listener {
    struct trace *trace;
    struct arena arena;
    struct table by_pid, by_image; // The second has the first process of each.
    struct process **processes;
    uint32_t process_count;
    struct pollfd *sockets; // The listening one is first.
    struct connection *connections;
    size_t count;
    int refusal; // An errno.
};

static struct process *process_of(struct listener *listener, pid_t pid, uint64_t image)
{
    struct process *process = table_get(&listener->by_pid, hash_number((uint64_t)pid, image));
    if (process)
        return process;
    process = arena_alloc(&listener->arena, sizeof *process);
    process->trace = listener->trace;
    process->remote = remote_open(pid);
    process->number = listener->process_count;
    process->parent = table_get(&listener->by_image, image);
    if (!process->parent)
        table_put(&listener->by_image, image, process);
    ARENA_PUSH(&listener->arena, listener->processes, listener->process_count, process);
    table_put(&listener->by_pid, hash_number((uint64_t)pid, image), process);
    return process;
}

static bool has_substance(const struct capture *capture, const struct note *note)
{
    for (uint32_t i = capture->first; i < capture->call->index; i++) {
        const struct stmt *stmt = capture->trace->prog.stmts[i];
        if (stmt_is_array(stmt) && stmt_count(stmt) > 1)
            return true;
    }
    return !note->likeness || capture->subject->kinds & RULE_BIT(RULE_RELEASE);
}

// Gives how many further calls from this place are to be passed over.
static uint64_t charge(struct listener *listener, const struct capture *capture)
{
    struct process *process = capture->process;
    uint64_t key = hash_number(capture->message->frame.caller, capture->function->hash);
    struct budget *budget = table_obtain(&process->budgets, key, &listener->arena, sizeof *budget);
    const struct note *note = capture->call ? trace_note(listener->trace, capture->call) : NULL;
    uint64_t cost = note && has_substance(capture, note) ? COST_OF_DATA : COST_OF_NUMBERS;
    bool is_repeat = note && note->likeness && note->likeness == budget->likeness;
    budget->likeness = note ? note->likeness : 0;
    budget->spent += is_repeat ? COST_OF_REPEAT : cost + capture->captured / BYTES_FOR_ONE;
    listener->trace->captured += capture->captured;
    if (budget->spent > BUDGET)
        budget->pause = 2 * budget->pause + 1;
    return budget->pause;
}

static void end_call(struct connection *connection)
{
    if (connection->is_in_call)
        capture_abandon(&connection->capture);
    connection->is_in_call = false;
}

static struct tap_reply answer(struct listener *listener, struct connection *connection,
                               const struct tap_message *message)
{
    struct trace *trace = listener->trace;
    struct process *process = process_of(listener, connection->pid, message->image);
    const struct function *function = tap_function(trace->prog.api, message->frame.entry);
    struct capture *capture = &connection->capture;
    if (message->frame.entry < TAP_RELAYS)
        relays_take(process, message);
    if (function && message->event == TAP_ENTER) {
        end_call(connection);
        trace->is_full |= trace->call_count >= MOST_CALLS || trace->captured >= MOST_CAPTURED;
        bool is_readable = remote_is_readable(&process->remote, message->address);
        listener->refusal = is_readable ? listener->refusal : errno;
        if (trace->is_full || !is_readable)
            return (struct tap_reply){TAP_STOP};
        *capture = (struct capture){.process = process,
                                    .trace = trace,
                                    .remote = &process->remote,
                                    .message = message,
                                    .function = function,
                                    .subject = rules_of(trace->rules, function)};
        connection->is_in_call = true;
        capture_enter(capture);
    } else if (function && connection->is_in_call && capture->function == function) {
        capture->message = message;
        capture_leave(capture);
        connection->is_in_call = false;
        return (struct tap_reply){charge(listener, capture)};
    }
    return (struct tap_reply){0};
}

static void add_socket(struct listener *listener, int fd, pid_t pid)
{
    size_t count = ++listener->count;
    listener->sockets = memory_resize(listener->sockets, count * sizeof *listener->sockets);
    listener->connections =
        memory_resize(listener->connections, count * sizeof *listener->connections);
    listener->sockets[count - 1] = (struct pollfd){.fd = fd, .events = POLLIN};
    listener->connections[count - 1] = (struct connection){.pid = pid};
}

static void drop_socket(struct listener *listener, size_t i)
{
    end_call(&listener->connections[i]);
    close(listener->sockets[i].fd);
    listener->sockets[i] = listener->sockets[--listener->count];
    listener->connections[i] = listener->connections[listener->count];
}

static void serve_ready(struct listener *listener)
{
    for (size_t i = listener->count; i-- > 1;) {
        struct tap_message message;
        if (!listener->sockets[i].revents)
            continue;
        bool is_open = recv(listener->sockets[i].fd, &message, sizeof message, 0) == sizeof message;
        struct tap_reply reply =
            is_open ? answer(listener, &listener->connections[i], &message) : (struct tap_reply){0};
        if (!is_open || send(listener->sockets[i].fd, &reply, sizeof reply, MSG_NOSIGNAL) < 0)
            drop_socket(listener, i);
    }
    int fd = listener->sockets[0].revents
                 ? accept4(listener->sockets[0].fd, NULL, NULL, SOCK_CLOEXEC)
                 : -1;
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (fd >= 0) {
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
        add_socket(listener, fd, peer.pid);
    }
}

bool listener_serve(struct trace *trace, int socket, pid_t test, struct error *error)
{
    struct listener listener = {.trace = trace};
    add_socket(&listener, socket, 0);
    while (!process_has_ended(test))
        if (poll(listener.sockets, listener.count, POLL_MS) > 0)
            serve_ready(&listener);
    while (listener.count > 1)
        drop_socket(&listener, listener.count - 1);
    for (uint32_t i = 0; i < listener.process_count; i++)
        process_free(listener.processes[i]);
    free(listener.sockets);
    free(listener.connections);
    table_free(&listener.by_pid);
    table_free(&listener.by_image);
    arena_free(&listener.arena);
    return trace->call_count || !listener.refusal ||
           error_set(error,
                     "cannot read the test's memory: %s; kernel.yama.ptrace_scope must be 0 or 1, "
                     "and a container must allow process_vm_readv",
                     strerror(listener.refusal));
}
