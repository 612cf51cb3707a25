#include "gen/x86/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INDEX_FRAMES = 4, // Offsets in .eh_frame_hdr,
    INDEX_COUNT = 8,
    INDEX_TABLE = 12,
    FRAME_LENGTH = 12, // and in a function's record.
};

const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++)
        if (part.p_type == PT_LOAD && part.p_offset <= image->file_size &&
            part.p_filesz <= image->file_size - part.p_offset && size <= part.p_filesz &&
            address - part.p_vaddr <= part.p_filesz - size)
            return image->file + part.p_offset + (address - part.p_vaddr);
    return NULL;
}

int32_t image_number(const struct image *image, uint64_t address)
{
    int32_t number = 0;
    const uint8_t *bytes = image_bytes(image, address, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

static void list_functions(struct image *image, const GElf_Phdr *index)
{
    const uint8_t *start = image_bytes(image, index->p_vaddr, index->p_filesz);
    if (!start || index->p_filesz < INDEX_TABLE || memcmp(start, IMAGE_INDEX_START, 4) != 0)
        return;
    uint32_t base = (uint32_t)index->p_vaddr;
    uint64_t count = MIN_OF((uint32_t)image_number(image, base + INDEX_COUNT),
                            (index->p_filesz - INDEX_TABLE) / 8),
             end = 0;
    image->frames = base + INDEX_FRAMES + (uint32_t)image_number(image, base + INDEX_FRAMES);
    image->functions = memory_alloc((count + 1) * sizeof *image->functions);
    for (uint64_t row = base + INDEX_TABLE; count-- > 0; row += 8) {
        struct image_function function = {base + (uint32_t)image_number(image, row),
                                          .frame = base + (uint32_t)image_number(image, row + 4)};
        function.size = (uint32_t)image_number(image, function.frame + FRAME_LENGTH);
        if (!function.size || function.start < end ||
            !image_bytes(image, function.start, function.size))
            continue;
        end = (uint64_t)function.start + function.size;
        image->functions[image->function_count++] = function;
    }
}

void image_open(struct image *image, const char *path)
{
    elf_version(EV_CURRENT);
    *image = (struct image){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
    image->file = (const uint8_t *)elf_rawfile(image->elf, &image->file_size);
    GElf_Ehdr file;
    GElf_Phdr part;
    bool is_known = gelf_getehdr(image->elf, &file) && file.e_machine == EM_X86_64 &&
                    gelf_getclass(image->elf) == ELFCLASS64;
    for (int i = 0; is_known && !image->functions && gelf_getphdr(image->elf, i, &part); i++)
        if (part.p_type == PT_GNU_EH_FRAME)
            list_functions(image, &part);
}

void image_close(struct image *image)
{
    free(image->functions);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
}
