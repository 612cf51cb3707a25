#include "sandbox/section.h"

#include "base/memory.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int fd, void *to, size_t size, uint64_t offset)
{
    return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool find_section(int fd, const char *name, ElfW(Shdr) * section)
{
    ElfW(Ehdr) file;
    ElfW(Shdr) names;
    char found[32];
    size_t size = MIN_OF(strlen(name) + 1, sizeof found);
    if (!read_at(fd, &file, sizeof file, 0) ||
        !read_at(fd, &names, sizeof names, file.e_shoff + file.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < file.e_shnum; i++)
        if (read_at(fd, section, sizeof *section, file.e_shoff + i * sizeof *section) &&
            section->sh_flags & SHF_ALLOC &&
            read_at(fd, found, size, names.sh_offset + section->sh_name) &&
            memcmp(found, name, size) == 0)
            return true;
    return false;
}

struct span section_find(const char *path, uintptr_t base, const char *name)
{
    struct span span = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return span;
    ElfW(Shdr) section;
    if (find_section(fd, name, &section))
        span = (struct span){(char *)(base + section.sh_addr), section.sh_size};
    close(fd);
    return span;
}
