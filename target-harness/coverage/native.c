#include "target-harness/coverage/native.h"

#include "base/memory.h"
#include "protocol/native.h"
#include "target-harness/arch.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"

#include <sys/mman.h>
#include <unistd.h>

static uint8_t *unseen; // NULL until a rewritten library has been found.

static const struct native_header *header_of(const struct module *module)
{
    const ElfW(Phdr) *last =
        module && module->segment_count ? &module->segments[module->segment_count - 1] : NULL;
    if (!last || last->p_type != PT_LOAD || last->p_flags != (PF_R | PF_X) ||
        last->p_filesz < sizeof(struct native_header))
        return NULL;
    const struct native_header *header = (const void *)(module->base + last->p_vaddr);
    return header->magic == NATIVE_MAGIC ? header : NULL;
}

static void protect(const struct module *module, const struct native_header *header, int protection)
{
    for (const ElfW(Phdr) *part = module->segments; part < module->segments + module->segment_count;
         part++) {
        uintptr_t start = module->base + part->p_vaddr, page = start & -(uintptr_t)getpagesize();
        if (part->p_type == PT_LOAD && part->p_flags == (PF_R | PF_X) &&
            start != (uintptr_t)header &&
            !run_protect((void *)page, (void *)(start + part->p_memsz), protection))
            run_fail("this system does not let the code of %s be changed; use --backend qemu",
                     module->path);
    }
}

static void divert(const struct module *module, const struct native_header *header)
{
    const struct native_pair *entries = (const void *)(module->base + header->entries);
    protect(module, header, PROT_READ | PROT_WRITE);
    for (const struct native_pair *entry = entries; entry < entries + header->entry_count; entry++)
        arch_write_jump(module->base + entry->original, module->base + entry->copy);
    protect(module, header, PROT_READ | PROT_EXEC);
}

uint32_t native_start(void)
{
    size_t count;
    uint32_t counters = 0;
    const struct module *modules = modules_all(&count);
    for (size_t i = 0; i < count; i++) {
        const struct native_header *header = header_of(&modules[i]);
        if (!header)
            continue;
        unseen = unseen ? unseen : run_reserve(0, NATIVE_COUNTERS, PROT_READ | PROT_WRITE);
        native_count_in(NULL);
        divert(&modules[i], header);
        counters = MAX_OF(counters, header->counters);
    }
    return counters;
}

void native_count_in(uint8_t *counts)
{
    if (unseen)
        arch_set_counting_base((uintptr_t)(counts ? counts : unseen));
}

const char *native_original(const char *pc)
{
    const struct module *module = unseen ? modules_find(pc) : NULL;
    const struct native_header *header = header_of(module);
    if (!header || pc < (const char *)header || !header->origin_count)
        return pc;
    const struct native_pair *origin = (const void *)(module->base + header->origins);
    uintptr_t offset = (uintptr_t)pc - module->base;
    for (uint32_t left = header->origin_count; left > 1; left -= left / 2)
        origin += origin[left / 2].copy <= offset ? left / 2 : 0;
    return pc - origin->copy + origin->original;
}
