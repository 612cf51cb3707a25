// A trap costs as much as thousands of instructions. So a site is let go after some hits, sooner
// the more traps the program has had, and in a large library the well-worn sites take turns.
#include "target-harness/coverage/operands.h"

#include "base/hash.h"
#include "base/memory.h"
#include "protocol/compare_sites.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/compare.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BREAKPOINT = 0xcc,
    MOST_MODULES = 16,
    MOST_HITS = 48,
    USUAL_TRAPS = 150, // These halve that.
    WORN_RUNS = 32,    // That have met a site.
    LONGEST_STRIDE = 8,
};

static struct watched {
    uint8_t *base;
    struct compare_site *sites;
    uint32_t count;
} watched[MOST_MODULES];
static size_t watched_count;
static struct span list; // Empty once it has been read.
static bool is_watching;
static uint32_t traps, worn_met, stride = 1, turn;

void operands_start(void)
{
    char path[PATH_MAX + sizeof COMPARE_SITES_FILE];
    const char *own = modules_own_path();
    snprintf(path, sizeof path, "%.*s" COMPARE_SITES_FILE, (int)(basename(own) - own), own);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0)
        return;
    // The hook on mmap would take this for the library's.
    long start = fstat(fd, &file) == 0 ? arch_syscall(SYS_mmap, 0, file.st_size,
                                                      PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0)
                                       : -1;
    if (start > 0)
        list = (struct span){(char *)start, (size_t)file.st_size};
    close(fd);
}

// Keeps the sites that are the library's, unless it or the list has changed since the build.
static void adopt(const struct module *module, struct compare_module *listed)
{
    if (listed->hash !=
        (uint32_t)hash_bytes(listed->sites, listed->count * sizeof *listed->sites, 0))
        return;
    struct watched found = {(uint8_t *)module->base, listed->sites, 0};
    for (uint32_t i = 0; i < listed->count; i++) {
        struct compare_site site = listed->sites[i];
        const uint8_t *code = found.base + site.offset;
        if (!span_holds(module->span, code) || !span_holds(module->span, code + site.length))
            return;
        if (module->is_main && !modules_in_library(code))
            continue;
        if (code[0] != site.first || code[site.length - 1] != site.last)
            return;
        found.sites[found.count++] = site;
    }
    if (found.count && watched_count < MOST_MODULES)
        watched[watched_count++] = found;
}

static void read_list(void)
{
    size_t count;
    const struct module *modules = modules_all(&count);
    while (list.size >= sizeof(struct compare_module)) {
        struct compare_module *listed = (struct compare_module *)list.start;
        size_t size = sizeof *listed + listed->count * sizeof *listed->sites;
        for (size_t i = 0; size <= list.size && i < count; i++)
            if (strncmp(basename(modules[i].path), listed->name, sizeof listed->name) == 0)
                adopt(&modules[i], listed);
        list = (struct span){list.start + size, list.size - MIN_OF(size, list.size)};
    }
}

static bool protect(const struct watched *module, int protection)
{
    uintptr_t start = (uintptr_t)(module->base + module->sites[0].offset) & -getpagesize();
    uintptr_t end = (uintptr_t)(module->base + module->sites[module->count - 1].offset) + 1;
    return run_protect((void *)start, (void *)end, protection);
}

void operands_watch(void)
{
    if (is_watching)
        return;
    read_list();
    is_watching = true;
    stride = MIN_OF(1 + worn_met * stride / USUAL_TRAPS, LONGEST_STRIDE);
    traps = worn_met = 0;
    turn++;
    for (struct watched *module = watched; module < watched + watched_count; module++) {
        // A system may forbid code that can be written.
        module->count *= module->count && protect(module, PROT_READ | PROT_WRITE | PROT_EXEC);
        for (uint32_t i = 0, next = turn % stride; i < module->count; i++) {
            if (module->sites[i].runs < WORN_RUNS || i == next)
                module->base[module->sites[i].offset] = BREAKPOINT;
            next += i == next ? stride : 0;
        }
    }
}

void operands_unwatch(void)
{
    for (struct watched *module = watched; is_watching && module < watched + watched_count;
         module++) {
        for (struct compare_site *site = module->sites; site < module->sites + module->count;
             site++) {
            module->base[site->offset] = site->first;
            site->runs += site->hits && site->runs < WORN_RUNS;
            site->hits = 0;
        }
        run.retire |= module->count && !protect(module, PROT_READ | PROT_EXEC);
    }
    is_watching = false;
}

static int compare_offsets(const void *offset, const void *site)
{
    uintptr_t ours = *(const uintptr_t *)offset;
    uint32_t theirs = ((const struct compare_site *)site)->offset;
    return (ours > theirs) - (ours < theirs);
}

// False if it is in memory that cannot be read.
static bool fetch(const ucontext_t *context, const struct compare_operand *operand, uint8_t size,
                  uint64_t *value)
{
    uint64_t sum = arch_register(context, operand->base) +
                   arch_register(context, operand->index) * operand->scale +
                   (uint64_t)operand->number;
    *value = wire_extend(operand->form == FORM_SECOND_BYTE ? sum >> 8 : sum, 8U * size, false);
    return operand->form != FORM_ADDRESS || arch_copy(value, (const void *)sum, size) == 0;
}

static void take_hit(struct compare_site *site, uint8_t *code, ucontext_t *context)
{
    uint64_t left, right;
    arch_set_pc(context, (uintptr_t)code + site->length);
    if (!fetch(context, &site->operands[0], site->size, &left) ||
        !fetch(context, &site->operands[1], site->size, &right)) {
        *code = site->first; // The fault is the instruction's to make.
        arch_set_pc(context, (uintptr_t)code);
        return;
    }
    arch_compare(context, left, right, site->size);
    const struct compare_operand *second = &site->operands[1];
    bool has_constant = second->form == FORM_VALUE && second->base == REGISTER_NONE;
    compare_note_numbers(code, has_constant ? COMPARED_WITH_CONSTANT : COMPARED_NUMBERS, site->size,
                         right, left);
    worn_met += !site->hits && site->runs >= WORN_RUNS;
    if (++site->hits * (USUAL_TRAPS + traps++) >= MOST_HITS * USUAL_TRAPS)
        *code = site->first;
}

bool operands_handle(int signal, ucontext_t *context)
{
    for (size_t i = 0; signal == SIGTRAP && is_watching && i < watched_count; i++) {
        uintptr_t offset = arch_pc(context) - 1 - (uintptr_t)watched[i].base;
        struct compare_site *site =
            bsearch(&offset, watched[i].sites, watched[i].count, sizeof *site, compare_offsets);
        if (site) {
            take_hit(site, watched[i].base + offset, context);
            return true;
        }
    }
    return false;
}
