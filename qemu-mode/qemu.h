// The part of QEMU's plugin interface that we use. Debian ships no header for it. It is the same
// from QEMU 7.2 to 11.0. With QEMU_INTERFACE_7 it is that of 11.1, whose callbacks get a context in
// place of the plugin's id.
#ifndef QEMU_MODE_QEMU_H
#define QEMU_MODE_QEMU_H

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

struct qemu_block;
struct qemu_instruction;

// Only its start.
struct qemu_info {
    const char *target;
};

enum {
    QEMU_NO_REGISTERS = 0, // A callback needs none of the guest's.
};

typedef void qemu_run_callback(unsigned cpu, void *context);

#ifdef QEMU_INTERFACE_7
#define QEMU_CALLBACK(...) (__VA_ARGS__, __attribute__((unused)) void *context)
#define QEMU_AND(context) , context
#else
#define QEMU_CALLBACK(...) (__attribute__((unused)) uint64_t plugin, __VA_ARGS__)
#define QEMU_AND(context)
#endif

typedef void qemu_translation_callback QEMU_CALLBACK(struct qemu_block *block);
typedef void qemu_syscall_callback QEMU_CALLBACK(unsigned cpu, int64_t number, uint64_t a,
                                                 uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                                 uint64_t f, uint64_t g, uint64_t h);

EXPORT extern int qemu_plugin_version;
EXPORT int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int count,
                               char **arguments);

void qemu_plugin_register_vcpu_tb_trans_cb(
    uint64_t plugin, qemu_translation_callback *callback QEMU_AND(void *context));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block, qemu_run_callback *callback,
                                          int needs, void *context);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin,
                                          qemu_syscall_callback *callback QEMU_AND(void *context));
uint64_t qemu_plugin_tb_vaddr(const struct qemu_block *block);
size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);

#endif
