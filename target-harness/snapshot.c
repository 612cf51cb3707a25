// The C library's and the loader's data are restored with the library's, which is what undoes
// leaked streams, locales, exit handlers and held locks.
#include "target-harness/snapshot.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/run.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_PARTS = 1 << 16,
    MOST_BYTES = 8 << 20,
    CHUNK_SIZE = 1024, // Runs of zeros this long are filled, which is cheaper than copying.
    RSEQ_SIZE = 32,
};

struct step {
    struct span span;
    const char *copy; // NULL for zeros.
};

static struct span skipped[1024];
static size_t skipped_count;
static struct snapshot_part parts[MOST_PARTS];
static size_t part_count, total_size;
static struct step *steps;
static size_t step_count;

void snapshot_skip(struct span span)
{
    if (skipped_count < COUNT_OF(skipped))
        skipped[skipped_count++] = span;
}

void snapshot_add(void *start, size_t size, enum data_owner owner)
{
    total_size += size;
    if (total_size > MOST_BYTES || part_count == MOST_PARTS)
        run.cannot_reset = true;
    if (size > 0 && part_count < MOST_PARTS)
        parts[part_count++] = (struct snapshot_part){{start, size}, owner};
}

static void add_unskipped(char *start, char *end, enum data_owner owner)
{
    for (size_t i = 0; i < skipped_count && start < end; i++) {
        if (skipped[i].start < end && skipped[i].start + skipped[i].size > start) {
            add_unskipped(start, skipped[i].start, owner);
            add_unskipped(skipped[i].start + skipped[i].size, end, owner);
            return;
        }
    }
    if (start < end)
        snapshot_add(start, (size_t)(end - start), owner);
}

// What the loader makes read-only after relocating comes first in a writable segment.
static void add_writable(const struct module *module, char *start, size_t size)
{
    const ElfW(Phdr) *sealed = modules_segment(module, PT_GNU_RELRO);
    char *end = start + size;
    if (sealed) {
        struct span span = {(char *)(module->base + sealed->p_vaddr), sealed->p_memsz};
        start = span_holds(span, start) ? span.start + span.size : start;
    }
    add_unskipped(start, end, module->is_system ? DATA_OTHER : DATA_LIBRARY);
}

// Of the executable, only what lies between the markers is the library's, and the variables of
// shared objects that the linker moved into it.
static void add_executable(const struct module *module)
{
    struct span spans[STATIC_DATA_SPANS];
    modules_static_data(spans);
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        snapshot_add(spans[i].start, spans[i].size, DATA_LIBRARY);

    const ElfW(Sym) *symbols = (const void *)modules_section(module, ".dynsym").start;
    struct span table = modules_section(module, ".rela.dyn");
    if (!symbols) {
        run.cannot_reset = true; // The harness cannot read its own file.
        return;
    }
    const ElfW(Rela) *relocations = (const void *)table.start;
    for (size_t i = 0; i < table.size / sizeof *relocations; i++)
        if (ELF64_R_TYPE(relocations[i].r_info) == arch_copy_relocation)
            add_writable(module, (char *)(module->base + relocations[i].r_offset),
                         symbols[ELF64_R_SYM(relocations[i].r_info)].st_size);
}

static void add_module(const struct module *module)
{
    const ElfW(Phdr) *local = modules_segment(module, PT_TLS);
    if (local && module->thread_data)
        snapshot_add(module->thread_data, local->p_memsz,
                     module->is_system ? DATA_OTHER : DATA_LIBRARY);
    else if (local && local->p_memsz > 0)
        run.cannot_reset = true; // Its thread-local variables are yet to be allocated.
    if (module->is_main) {
        add_executable(module);
        return;
    }
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            add_writable(module, (char *)(module->base + segment->p_vaddr), segment->p_memsz);
    }
}

// The descriptor holds the values of thread keys. The kernel owns its rseq area.
static void add_thread(void)
{
    const uint32_t *size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    const ptrdiff_t *rseq = dlsym(RTLD_DEFAULT, "__rseq_offset");
    if (!size) {
        run.cannot_reset = true; // The C library is older than glibc 2.34.
        return;
    }
    if (rseq)
        snapshot_skip((struct span){(char *)__builtin_thread_pointer() + *rseq, RSEQ_SIZE});
    add_unskipped((char *)pthread_self(), (char *)pthread_self() + *size, DATA_OTHER);
}

void snapshot_add_process(void)
{
    size_t count;
    const struct module *modules = modules_all(&count);
    for (size_t i = 0; i < count; i++)
        add_module(&modules[i]);
    add_thread();
    for (count = 0; environ && environ[count];)
        count++;
    snapshot_add(environ, count * sizeof *environ, DATA_OTHER);
}

const struct snapshot_part *snapshot_parts(size_t *count)
{
    *count = part_count;
    return parts;
}

static bool is_zero(const char *bytes, size_t size)
{
    char any = 0;
    for (size_t i = 0; i < size; i++)
        any |= bytes[i];
    return !any;
}

// Adds a step for a chunk, or lengthens the last one. Returns how much of `copy` it used.
static size_t save_chunk(char *start, size_t size, char *copy)
{
    bool zero = is_zero(start, size);
    struct step *last = &steps[step_count ? step_count - 1 : 0];
    if (step_count && last->span.start + last->span.size == start && !last->copy == zero)
        last->span.size += size;
    else
        steps[step_count++] = (struct step){{start, size}, zero ? NULL : copy};
    if (!zero)
        arch_copy(copy, start, size);
    return zero ? 0 : size;
}

void snapshot_take(void)
{
    size_t table_size = (part_count + total_size / CHUNK_SIZE) * sizeof *steps;
    steps = run_reserve(0, table_size + total_size, PROT_READ | PROT_WRITE);
    char *copy = (char *)steps + table_size;
    for (size_t i = 0; i < part_count; i++) {
        struct span span = parts[i].span;
        for (size_t at = 0; at < span.size; at += CHUNK_SIZE)
            copy += save_chunk(span.start + at, MIN_OF(span.size - at, CHUNK_SIZE), copy);
    }
    // A stray write here would otherwise reach every later program.
    mprotect(steps, table_size + total_size, PROT_READ);
    arch_save_float();
}

void snapshot_restore(void)
{
    for (const struct step *step = steps; step < steps + step_count; step++) {
        if (!step->copy)
            arch_fill(step->span.start, 0, step->span.size);
        else if (arch_copy(step->span.start, step->copy, step->span.size) != 0)
            run.retire = true;
    }
    arch_restore_float();
}
