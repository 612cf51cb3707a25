// A function that is linked into the test itself cannot be replaced by a preloaded one. If it was
// compiled with padding at its start, a jump to its entry is written there.
#include "learn/record/preload/recorder.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,
};

struct image {
    const char *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    unsigned count;
    uintptr_t bias; // From the file's addresses to those in memory.
};

// Compilers pad with one-byte instructions that do nothing, or with the longer forms of those.
static size_t idle_length(const uint8_t *code)
{
    size_t length = 0;
    while (code[length] == 0x66 || code[length] == 0x2e)
        length++;
    if (code[length] == 0x90)
        return length + 1;
    if (code[length] != 0x0f || code[length + 1] != 0x1f)
        return 0;
    unsigned form = code[length + 2];
    return length + 3 + ((form & 7) == 4) + (form >> 6 == 1) + (form >> 6 == 2 ? 4 : 0);
}

static void patch(uint8_t *code, size_t index)
{
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa},
                         far_jump[] = {0xff, 0x25, 0, 0, 0, 0};
    code += memcmp(code, branch_target, sizeof branch_target) == 0 ? sizeof branch_target : 0;
    size_t padding = 0;
    for (size_t length; padding < TAP_PADDING && (length = idle_length(code + padding));)
        padding += length;
    uint8_t *page = code - (uintptr_t)code % PAGE;
    size_t span = (size_t)(code - page) + padding;
    if (padding < TAP_PADDING || recorder_functions[index].target ||
        mprotect(page, span, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    const char *entry = recorder_entries + (TAP_RELAYS + index) * TAP_ENTRY_SIZE;
    memcpy(code, far_jump, sizeof far_jump);
    memcpy(code + sizeof far_jump, &entry, sizeof entry);
    mprotect(page, span, PROT_READ | PROT_EXEC);
    recorder_functions[index].target = (uintptr_t)code + padding;
}

static bool is_whole(const struct image *image, const Elf64_Shdr *section)
{
    return section->sh_offset <= image->size &&
           section->sh_size <= image->size - section->sh_offset;
}

static void patch_symbols(const struct image *image, const Elf64_Shdr *table)
{
    if (table->sh_link >= image->count || !is_whole(image, table) ||
        !is_whole(image, &image->sections[table->sh_link]))
        return;
    const Elf64_Shdr *names = &image->sections[table->sh_link];
    const Elf64_Sym *symbols = (const void *)(image->bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_size <= TAP_PADDING || symbol->st_name >= names->sh_size)
            continue;
        uint8_t *code = (uint8_t *)(image->bias + symbol->st_value);
        for (size_t j = 0;
             (idle_length(code) || idle_length(code + 4)) && j < recorder_function_count; j++)
            if (strcmp(image->bytes + names->sh_offset + symbol->st_name,
                       recorder_functions[j].name) == 0)
                patch(code, j);
    }
}

static void patch_image(struct image image)
{
    const Elf64_Ehdr *header = (const void *)image.bytes;
    // Run through the loader, the process has another file than the one whose entry is given.
    if (header->e_shoff > image.size ||
        header->e_shnum > (image.size - header->e_shoff) / sizeof(Elf64_Shdr) ||
        header->e_phnum != getauxval(AT_PHNUM) || (getauxval(AT_ENTRY) - header->e_entry) % PAGE)
        return;
    image.sections = (const void *)(image.bytes + header->e_shoff);
    image.count = header->e_shnum;
    image.bias = getauxval(AT_ENTRY) - header->e_entry;
    for (unsigned i = 0; i < image.count; i++)
        if (image.sections[i].sh_type == SHT_SYMTAB)
            patch_symbols(&image, &image.sections[i]);
}

__attribute__((constructor)) static void patch_program(void)
{
    int saved = errno;
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status = {0};
    void *bytes = fd >= 0 && fstat(fd, &status) == 0 && (size_t)status.st_size > sizeof(Elf64_Ehdr)
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    if (bytes != MAP_FAILED) {
        patch_image((struct image){.bytes = bytes, .size = (size_t)status.st_size});
        munmap(bytes, (size_t)status.st_size);
    }
    if (fd >= 0)
        close(fd);
    errno = saved;
}
