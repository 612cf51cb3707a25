// A plugin for stock qemu-user. The harness runs as the guest and does all the talking with AFL++;
// the plugin counts edges, and does for the harness the few things that only the host can.
#include "base/memory.h"
#include "protocol/tracer.h"
#include "qemu-mode/decode.h"
#include "qemu-mode/qemu.h"
#include "sandbox/sandbox.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct block {
    uint32_t number;
    struct block_facts facts;
};

int qemu_plugin_version;

static const struct decoder *decoder;
static uintptr_t guest_base;  // Where guest address 0 would be.
static struct tracer *tracer; // NULL until the harness has attached.

// No version is accepted by both QEMU 7.2 and 10.
__attribute__((constructor)) static void choose_version(void)
{
#ifdef QEMU_INTERFACE_7
    qemu_plugin_version = 7;
#else
    qemu_plugin_version = dlsym(RTLD_DEFAULT, "qemu_plugin_scoreboard_new") ? 2 : 1;
#endif
}

static void *in_guest(uint64_t address)
{
    return (void *)(guest_base + address);
}

static void run_plain_block(unsigned cpu, void *number)
{
    (void)cpu;
    uint64_t counts = tracer->counts;
    if (counts)
        tracer_count(tracer, in_guest(counts), (uint32_t)(uintptr_t)number);
}

static void run_block(unsigned cpu, void *context)
{
    const struct block *block = context;
    run_plain_block(cpu, (void *)(uintptr_t)block->number);
    tracer->syscalls += block->facts.makes_syscall;
    uint64_t log = tracer->comparisons;
    for (unsigned i = 0; log && i < block->facts.count; i++)
        comparisons_add_numbers(in_guest(log), block->number, COMPARED_CONSTANT,
                                block->facts.sizes[i], block->facts.constants[i], 0);
}

static void instrument(struct qemu_block *code, uint32_t number)
{
    uint64_t start = qemu_plugin_tb_vaddr(code);
    const struct qemu_instruction *last =
        qemu_plugin_tb_get_insn(code, qemu_plugin_tb_n_insns(code) - 1);
    struct block block = {.number = number};
    decoder->read_block(in_guest(start),
                        qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last) - start,
                        &block.facts);
    // QEMU does not say when it drops a block, so this is never freed.
    struct block *kept =
        block.facts.count || block.facts.makes_syscall ? malloc(sizeof block) : NULL;
    if (kept)
        *kept = block;
    qemu_plugin_register_vcpu_tb_exec_cb(code, kept ? run_block : run_plain_block,
                                         QEMU_NO_REGISTERS,
                                         kept ? (void *)kept : (void *)(uintptr_t)number);
}

static void translate QEMU_CALLBACK(struct qemu_block *code)
{
    uint64_t start = qemu_plugin_tb_vaddr(code);
    if (!tracer) {
        const void *first = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(code, 0));
        guest_base = first ? (uintptr_t)first - start : guest_base;
        return;
    }
    tracer->translated++;
    for (uint64_t i = 0; i < MIN_OF(tracer->range_count, TRACER_RANGES); i++) {
        const struct tracer_range *range = &tracer->ranges[i];
        if (start >= range->start && start < range->end)
            instrument(code, tracer_block(i << 32 | (start - range->start)));
    }
}

static bool list_syscalls(uint64_t start, uint64_t end)
{
    const uint8_t *code = in_guest(start);
    size_t size = end - start;
    for (size_t at = 0; (at = decoder->find_syscall(code, size, at)) < size; at++) {
        if (tracer->site_count >= TRACER_SITES)
            return false;
        tracer->sites[tracer->site_count++] = start + at;
    }
    return true;
}

// The guest has a copy, but /proc/self/environ shows it this one.
static void wipe_environment(void)
{
    for (char **variable = environ; *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
}

static void die(int number)
{
    sigset_t none;
    sigemptyset(&none);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    raise(number);
}

static void answer QEMU_CALLBACK(unsigned cpu, int64_t number, uint64_t request, uint64_t start,
                                 uint64_t end, uint64_t d, uint64_t e, uint64_t f, uint64_t g,
                                 uint64_t h)
{
    (void)cpu, (void)d, (void)e, (void)f, (void)g, (void)h;
    if (number != TRACER_SYSCALL)
        return;
    struct tracer *asking = in_guest(TRACER_PLACE);
    if (request == TRACER_ATTACH && asking->version == TRACER_VERSION) {
        tracer = asking;
        tracer->granted = true;
    } else if (request == TRACER_CONFINE && tracer) {
        wipe_environment();
        tracer->granted = sandbox_enter(in_guest(start), tracer->why, sizeof tracer->why);
    } else if (request == TRACER_SEARCH && tracer) {
        tracer->granted = list_syscalls(start, end);
    } else if (request == TRACER_DIE) {
        die((int)start);
    } else if (request == TRACER_EXIT) {
        _Exit((int)start);
    }
}

int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int count, char **arguments)
{
    (void)count, (void)arguments;
    decoder = decode_for(info->target);
    if (!decoder) {
        fprintf(stderr, "callfuzz's plugin knows x86_64 and aarch64, not %s\n", info->target);
        return 1;
    }
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, translate QEMU_AND(NULL));
    qemu_plugin_register_vcpu_syscall_cb(plugin, answer QEMU_AND(NULL));
    return 0;
}
