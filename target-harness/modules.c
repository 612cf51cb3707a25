// The table is made before any program runs, so that a fault handler can use it without locks.
#include "target-harness/modules.h"

#include "base/memory.h"
#include "target-harness/run.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"
#define MARKED(name)                                                                               \
    ((struct span){callfuzz_##name##_begin,                                                        \
                   (uintptr_t)callfuzz_##name##_end - (uintptr_t)callfuzz_##name##_begin})

extern char callfuzz_text_begin[], callfuzz_text_end[], callfuzz_cold_begin[], callfuzz_cold_end[],
    callfuzz_hot_begin[], callfuzz_hot_end[], callfuzz_data_begin[], callfuzz_data_end[],
    callfuzz_bss_begin[], callfuzz_bss_end[], callfuzz_common_begin[], callfuzz_common_end[];

static struct module modules[1024];
static size_t module_count;
// QEMU looks for OWN_FILE by the name that it was given, which may be relative to an earlier
// folder.
static char own_path[PATH_MAX];

static bool is_system(const char *path)
{
    static const char *const prefixes[] = {
        "ld-linux",  "linux-vdso",   "libc.so",     "libm.so",     "libdl.so",
        "librt.so",  "libresolv.so", "libpthread.", "libgcc_s.so", "libstdc++.so",
        "libc++.so", "libc++abi.so", "libasan.so",  "libubsan.so", "libclang_rt.",
    };
    const char *name = basename(path);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (module_count == COUNT_OF(modules))
        run_fail("the library needs more than %zu shared objects", COUNT_OF(modules));
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            low = MIN_OF(low, segment->p_vaddr);
            high = MAX_OF(high, segment->p_vaddr + segment->p_memsz);
        }
    }
    bool is_main = module_count == 0;
    modules[module_count++] = (struct module){
        .path = is_main ? "harness" : info->dlpi_name,
        .base = info->dlpi_addr,
        .span = {(char *)(info->dlpi_addr + low), high - low},
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
        .thread_data = info->dlpi_tls_data,
        .is_main = is_main,
        .is_system = is_system(info->dlpi_name),
    };
    return 0;
}

void modules_scan(void)
{
    if (!*own_path && readlink(OWN_FILE, own_path, sizeof own_path - 1) < 0)
        *own_path = 0;
    module_count = 0;
    dl_iterate_phdr(add_module, NULL);
}

const char *modules_own_path(void)
{
    return own_path;
}

const struct module *modules_all(size_t *count)
{
    *count = module_count;
    return modules;
}

const struct module *modules_find(const void *address)
{
    for (size_t i = 0; i < module_count; i++)
        if (span_holds(modules[i].span, address))
            return &modules[i];
    return NULL;
}

const ElfW(Phdr) * modules_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

struct span modules_section(const struct module *module, const char *name)
{
    return section_find(module->is_main ? own_path : module->path, module->base, name);
}

size_t modules_code(const struct module *module, struct span spans[CODE_SPANS])
{
    if (module->is_main) {
        spans[0] = MARKED(text);
        spans[1] = MARKED(cold);
        spans[2] = MARKED(hot);
        return CODE_SPANS;
    }
    size_t count = 0;
    for (size_t i = 0; i < module->segment_count && count < CODE_SPANS; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            spans[count++] =
                (struct span){(char *)(module->base + segment->p_vaddr), segment->p_memsz};
    }
    return count;
}

bool modules_in_library(const void *pc)
{
    const struct module *module = modules_find(pc);
    if (!module || !module->is_main)
        return module && !module->is_system;
    return span_holds(MARKED(text), pc) || span_holds(MARKED(cold), pc) ||
           span_holds(MARKED(hot), pc);
}

void modules_static_data(struct span spans[STATIC_DATA_SPANS])
{
    spans[0] = MARKED(data);
    spans[1] = MARKED(bss);
    spans[2] = MARKED(common);
    for (size_t i = 0; i < STATIC_DATA_SPANS; i++)
        if ((intptr_t)spans[i].size < 0)
            run_fail("the linker reordered the library's data; link with GNU ld");
}
