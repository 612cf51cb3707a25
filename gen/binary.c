// Reads symbol tables and dynamic sections with libelf.
#include "gen/binary.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/path.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THIN_MAGIC "!<thin>\n"

enum {
    VERSION_HIDDEN = 0x8000, // An old version, which only programs linked long ago can reach.
    LIMIT_THIN_ARCHIVE_SIZE = 256 << 20,
};

static const struct {
    const char *prefix;
    enum binary_use use;
} imports[] = {
    {"__afl_area_ptr", USES_AFL},
    {"__sanitizer_cov_trace_pc_guard", USES_AFL},
    {"__cmplog_", USES_CMPLOG},
    {"__asan_init", USES_ASAN},
    {"__msan_init", USES_MSAN},
    {"__tsan_init", USES_TSAN},
    {"__ubsan_", USES_UBSAN},
    {"__ubsan_vptr_type_cache", USES_UBSAN_CXX},
    {"_Z", USES_CXX},
    {"__gxx_personality", USES_CXX},
    {"__gxx_personality", USES_EXCEPTIONS},
    {"__cxa_guard", USES_CXX},
    {"__cxa_pure_virtual", USES_CXX},
    {"_ZNSt3__1", USES_LLVM_CXX},
    {"__llvm_profile_", USES_PROFILE},
    {"__gcov_init", USES_GCOV},
    {"llvm_gcov_init", USES_GCOV},
};

static const char *machine_name(struct arena *arena, const GElf_Ehdr *header)
{
    static const char *const names[] = {
        [EM_386] = "x86",     [EM_X86_64] = "x86-64", [EM_ARM] = "arm",   [EM_AARCH64] = "aarch64",
        [EM_RISCV] = "riscv", [EM_PPC64] = "ppc64",   [EM_S390] = "s390", [EM_MIPS] = "mips",
    };
    const char *name = header->e_machine < COUNT_OF(names) ? names[header->e_machine] : NULL;
    return arena_format(arena, "%s%s%s", header->e_ident[EI_CLASS] == ELFCLASS32 ? "32-bit " : "",
                        header->e_ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "",
                        name ? name : arena_format(arena, "ELF machine %u", header->e_machine));
}

static void note_import(struct binary *binary, const char *name)
{
    // A coverage build takes this from another that it needs, and still has a runtime of its own.
    if (strcmp(name, "__llvm_profile_filename") == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (strncmp(name, imports[i].prefix, strlen(imports[i].prefix)) == 0)
            binary->uses |= imports[i].use;
}

// In an object file a version is part of the name: `f@@V2` is the default, and `f@V1` is not.
static void note_function(struct arena *arena, struct binary *binary, const char *name)
{
    int length = (int)strcspn(name, "@");
    if (name[length] && name[length + 1] != '@')
        return;
    char *plain = arena_format(arena, "%.*s", length, name);
    table_put(&binary->functions, hash_text(plain, 0), plain);
    if (!binary->example || *binary->example == '_')
        binary->example = plain;
}

static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static bool read_symbols(struct arena *arena, Elf *elf, struct binary *binary)
{
    GElf_Shdr header;
    Elf_Data *versions = find_section(elf, SHT_GNU_versym, &header);
    Elf_Data *symbols = find_section(elf, binary->is_shared ? SHT_DYNSYM : SHT_SYMTAB, &header);
    GElf_Sym symbol;
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        GElf_Versym version = 0;
        if (versions)
            gelf_getversym(versions, i, &version);
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
        if (symbol.st_shndx == SHN_UNDEF && !binary->is_shared)
            words_add(arena, &binary->imports, arena_format(arena, "%s", name));
        // A weak reference asks whether a runtime is there, and does not need it.
        if (symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_WEAK)
            note_import(binary, name);
        else if (strcmp(name, "__afl_area_ptr") == 0)
            binary->uses |= USES_AFL;
        else if (symbol.st_shndx != SHN_UNDEF && is_code && !(version & VERSION_HIDDEN))
            note_function(arena, binary, name);
        else if (symbol.st_shndx != SHN_UNDEF && type == STT_OBJECT && !(version & VERSION_HIDDEN))
            table_put(&binary->variables, hash_text(name, 0), binary);
    }
    return symbols != NULL;
}

// False for a position-independent program, which is otherwise just like a shared library.
static bool read_dynamic(struct arena *arena, Elf *elf, struct binary *binary)
{
    GElf_Shdr header;
    Elf_Data *entries = find_section(elf, SHT_DYNAMIC, &header);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
            return false;
        const char *text = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
        if (text && entry.d_tag == DT_SONAME)
            binary->soname = arena_format(arena, "%s", text);
        else if (text && entry.d_tag == DT_NEEDED)
            words_add(arena, &binary->needed, arena_format(arena, "%s", text));
        else if (text && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH))
            binary->run_path = arena_format(arena, "%s", text);
    }
    return true;
}

bool binary_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return true;
    }
    return false;
}

// Code with profile counters names no symbol of the runtime that writes them out.
static bool has_counters(Elf *elf)
{
    return binary_find_section(elf, "__llvm_prf_cnts", &(GElf_Shdr){0});
}

static bool damaged(const struct binary *binary, struct error *error)
{
    return error_set(error, "%s is damaged or cut short; build or install it again", binary->path);
}

static bool read_object(struct arena *arena, Elf *elf, struct binary *binary, struct error *error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return damaged(binary, error);
    if (!binary->machine)
        binary->machine = machine_name(arena, &header);
    if (header.e_type == ET_REL) {
        binary->uses |= has_counters(elf) ? USES_PROFILE : 0;
        read_symbols(arena, elf, binary);
        return true;
    }
    binary->is_shared = true;
    if (header.e_type == ET_DYN && header.e_shoff == 0)
        return error_set(error,
                         "%s has no section headers, which the linker needs; use a copy that was "
                         "stripped with strip, and not with sstrip or --strip-section-headers",
                         binary->path);
    if (header.e_type != ET_DYN || !read_dynamic(arena, elf, binary))
        return error_set(error, "%s is a program, not a library; give -l a .so or .a file",
                         binary->path);
    return read_symbols(arena, elf, binary) || damaged(binary, error);
}

static bool is_bitcode(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && size >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0;
}

static bool read_member(struct arena *arena, Elf *elf, struct binary *binary, struct error *error)
{
    if (elf_kind(elf) == ELF_K_ELF)
        return read_object(arena, elf, binary, error);
    return !is_bitcode(elf) ||
           error_set(error,
                     "%s holds LLVM bitcode, not machine code; compile it with afl-clang-fast and "
                     "without -flto",
                     binary->path);
}

static bool read_archive(struct arena *arena, int fd, Elf *archive, struct binary *binary,
                         struct error *error)
{
    bool read = true;
    for (Elf_Cmd next = ELF_C_READ_MMAP; read && next != ELF_C_NULL;) {
        Elf *member = elf_begin(fd, next, archive);
        if (!member)
            break;
        read = read_member(arena, member, binary, error);
        next = elf_next(member);
        elf_end(member);
    }
    return read;
}

static bool read_file(struct arena *arena, const char *path, struct binary *binary,
                      struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool read = elf_kind(elf) == ELF_K_AR ? read_archive(arena, fd, elf, binary, error)
                                          : read_object(arena, elf, binary, error);
    elf_end(elf);
    close(fd);
    return read;
}

// libelf does not read thin archives. Their members' paths are the lines of the table "//", which
// only the symbol index comes before.
static void list_thin_members(struct arena *arena, struct buffer *archive, struct binary *binary)
{
    char *text = buffer_text(archive);
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= archive->size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(text + at);
        at += sizeof *header;
        size_t size = MIN_OF(strtoul(header->ar_size, NULL, 10), archive->size - at);
        if (memcmp(header->ar_name, "// ", 3) != 0) {
            at += size + size % 2;
            continue;
        }
        text[at + size] = 0;
        const char *folder = path_folder(arena, binary->path);
        for (char *name = text + at, *end; (end = strstr(name, "/\n")); name = end + 2)
            words_add(arena, &binary->members,
                      arena_format(arena, "%s%s%.*s", *name == '/' ? "" : folder,
                                   *name == '/' ? "" : "/", (int)(end - name), name));
        return;
    }
}

static bool read_thin_archive(struct arena *arena, struct binary *binary, struct error *error)
{
    struct buffer archive = {0};
    bool read = file_read(binary->path, LIMIT_THIN_ARCHIVE_SIZE, &archive, error);
    if (read)
        list_thin_members(arena, &archive, binary);
    buffer_free(&archive);
    for (size_t i = 0; read && i < binary->members.count; i++)
        read = read_file(arena, binary->members.items[i], binary, error);
    return read;
}

static bool starts_with(const char *path, const char *magic)
{
    char start[SARMAG] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool same = read(fd, start, sizeof start) > 0 && memcmp(start, magic, strlen(magic)) == 0;
    close(fd);
    return same;
}

bool binary_is_one(const char *path)
{
    return starts_with(path, ELFMAG) || starts_with(path, ARMAG) || starts_with(path, THIN_MAGIC);
}

bool binary_read(struct arena *arena, const char *path, struct binary *binary, struct error *error)
{
    *binary = (struct binary){.path = path};
    return starts_with(path, THIN_MAGIC) ? read_thin_archive(arena, binary, error)
                                         : read_file(arena, path, binary, error);
}

struct words binary_needs(struct arena *arena, const char *path)
{
    struct binary binary = {0};
    elf_version(EV_CURRENT);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf)
        read_dynamic(arena, elf, &binary);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return binary.needed;
}

bool binary_defines(const struct binary *binary, const char *symbol)
{
    return table_get(&binary->functions, hash_text(symbol, 0)) != NULL;
}

void binary_free(struct binary *binary)
{
    table_free(&binary->functions);
    table_free(&binary->variables);
}
