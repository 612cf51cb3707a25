#include "gen/x86/rewrite.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/x86/blind.h"
#include "gen/x86/copy.h"
#include "gen/x86/frames.h"
#include "protocol/native.h"

enum {
    PAGE = 4096,
    START_UP_CODE = 1024,    // Bytes that have no unwind tables in any library.
    MOST_LOADED = 128 << 20, // Bytes, so that every distance fits in 32 bits.
};

static uint64_t round_to_page(uint64_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

// The loader would mend the original's code, and not the copy's.
static bool has_text_relocations(const struct image *image, const GElf_Phdr *dynamic)
{
    for (uint64_t at = 0; at < dynamic->p_filesz; at += sizeof(Elf64_Dyn)) {
        int32_t tag = image_number(image, dynamic->p_vaddr + at);
        if (tag == DT_TEXTREL ||
            (tag == DT_FLAGS && image_number(image, dynamic->p_vaddr + at + 8) & DF_TEXTREL))
            return true;
    }
    return false;
}

static uint64_t size_of_code(const struct image *image)
{
    uint64_t code = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        code +=
            gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR ? header.sh_size : 0;
    return code;
}

static uint64_t size_of_functions(const struct image *image)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < image->function_count; i++)
        size += image->functions[i].size;
    return size;
}

static int find_header(const struct image *image, uint32_t type)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++)
        if (part.p_type == type)
            return i;
    return -1;
}

// The header that the new segment takes the place of, or -1. Without the second kind, a write to a
// constant table of pointers no longer faults.
static int find_spare_header(const struct image *image)
{
    int note = find_header(image, PT_NOTE);
    return note < 0 ? find_header(image, PT_GNU_RELRO) : note;
}

// What keeps it from being rewritten, or NULL. `*end` gets the first free address.
static const char *find_obstacle(const struct image *image, enum rewrite_extent extent,
                                 uint64_t *end)
{
    GElf_Phdr part;
    if (!image->function_count)
        return "it has no unwind tables";
    if (extent == REWRITE_MOST &&
        size_of_code(image) > 2 * size_of_functions(image) + START_UP_CODE)
        return "it has no unwind tables for most of its code (--backend native would count the "
               "rest)";
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++) {
        if (part.p_type == PT_DYNAMIC && has_text_relocations(image, &part))
            return "it has text relocations";
        *end = part.p_type == PT_LOAD ? MAX_OF(*end, part.p_vaddr + part.p_memsz) : *end;
    }
    return find_spare_header(image) < 0 ? "it has no program header to spare"
           : *end > MOST_LOADED         ? "it is larger than 128 MiB"
                                        : NULL;
}

static uint32_t put_entries(const struct listing *listing, struct segment *segment)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < listing->image->function_count; i++) {
        const struct routine *routine = &listing->routines[i];
        if (!listing_can_divert(listing, routine))
            continue;
        struct native_pair entry = {routine->first->copy, routine->function->start};
        buffer_append(&segment->bytes, &entry, sizeof entry);
        count++;
    }
    return count;
}

// Gives the address of the index of unwind tables, which comes last. `chosen` is NULL for all
// functions.
static uint32_t fill_segment(const struct image *image, const struct table *chosen,
                             struct segment *segment, uint32_t *counters)
{
    struct native_header header = {.magic = NATIVE_MAGIC};
    struct listing listing;
    struct buffer origins = {0};
    listing_make(&listing, image);
    for (uint32_t i = 0; chosen && i < image->function_count; i++)
        listing.routines[i].is_copied &=
            table_get(chosen, hash_number(image->functions[i].start, 0)) != NULL;
    frames_check(&listing);
    buffer_append(&segment->bytes, &header, sizeof header);
    copy_routines(&listing, segment, &origins, counters);
    segment_align(segment, sizeof(uint32_t), 0);
    header.counters = MIN_OF(*counters, NATIVE_COUNTERS);
    header.origins = segment_here(segment);
    header.origin_count = (uint32_t)(origins.size / sizeof(struct native_pair));
    buffer_append(&segment->bytes, origins.data, origins.size);
    header.entries = segment_here(segment);
    header.entry_count = put_entries(&listing, segment);
    memcpy(segment->bytes.data, &header, sizeof header);
    uint32_t index = frames_write(&listing, segment);
    buffer_free(&origins);
    listing_free(&listing);
    return index;
}

static Elf64_Phdr describe(uint32_t type, uint32_t flags, const struct segment *segment,
                           uint64_t file_offset, uint32_t start)
{
    uint64_t size = segment_here(segment) - start;
    return (Elf64_Phdr){type, flags, file_offset + start - segment->start,     start, start,
                        size, size,  type == PT_LOAD ? PAGE : sizeof(uint32_t)};
}

// Loadable headers must be in order, so the new one goes last.
static void set_headers(const struct image *image, uint8_t *file, Elf64_Phdr load, Elf64_Phdr index)
{
    GElf_Ehdr head;
    GElf_Phdr part;
    int spare = find_spare_header(image);
    uint8_t *next = file + gelf_getehdr(image->elf, &head)->e_phoff;
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++)
        if (i != spare)
            next = mempcpy(next, part.p_type == PT_GNU_EH_FRAME ? &index : &part, sizeof part);
    memcpy(next, &load, sizeof load);
}

static bool write_library(const struct image *image, const struct table *chosen, uint32_t start,
                          const char *output, uint32_t *counters, struct error *error)
{
    struct segment segment = {.start = start}, file = {0};
    uint32_t index = fill_segment(image, chosen, &segment, counters);
    buffer_append(&file.bytes, image->file, image->file_size);
    segment_align(&file, PAGE, 0);
    size_t offset = file.bytes.size;
    set_headers(image, file.bytes.data, describe(PT_LOAD, PF_R | PF_X, &segment, offset, start),
                describe(PT_GNU_EH_FRAME, PF_R, &segment, offset, index));
    buffer_append(&file.bytes, segment.bytes.data, segment.bytes.size);
    bool written = file_write(output, file.bytes.data, file.bytes.size, error);
    buffer_free(&file.bytes);
    buffer_free(&segment.bytes);
    return written;
}

bool rewrite_library(const char *path, enum rewrite_extent extent, const char *output,
                     uint32_t *counters, struct error *error)
{
    struct image image;
    struct table blind = {0};
    uint64_t end = 0;
    bool only_blind = extent == REWRITE_BLIND;
    image_open(&image, path);
    if (only_blind)
        blind_find(&image, &blind);
    const char *obstacle = find_obstacle(&image, extent, &end);
    bool done = only_blind && !blind.count;
    if (!only_blind && !image.function_count && size_of_code(&image) <= START_UP_CODE)
        done = file_link(path, output, error); // It holds only data.
    else if (!done && obstacle)
        error_format(error, "%s cannot be rewritten, as %s", path, obstacle);
    else if (!done)
        done = write_library(&image, only_blind ? &blind : NULL, (uint32_t)round_to_page(end),
                             output, counters, error);
    table_free(&blind);
    image_close(&image);
    return done;
}

uint32_t rewrite_first_copy(const struct image *image)
{
    size_t count = 0;
    GElf_Phdr part;
    if (elf_getphdrnum(image->elf, &count) != 0 || !gelf_getphdr(image->elf, (int)count - 1, &part))
        return 0;
    const struct native_header ours = {.magic = NATIVE_MAGIC};
    const uint8_t *magic = image_bytes(image, part.p_vaddr, sizeof ours.magic);
    return magic && memcmp(magic, &ours.magic, sizeof ours.magic) == 0 ? (uint32_t)part.p_vaddr : 0;
}
