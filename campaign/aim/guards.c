#include "campaign/aim/guards.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "base/x86.h"
#include "gen/path.h"
#include "gen/x86/image.h"
#include "protocol/aim.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum {
    NEAR_LINES = 3,
    GUARD_SIZE = 4,
};

// A function of a file that has changed.
struct routine {
    const char *file, *name;
    uint32_t first, last;
    bool has_changed;
};

struct reader {
    struct guards *guards;
    struct image image;
    uint64_t start, size; // Of the guards' section.
    size_t first;         // The number of its first guard.

    // Of the unit in hand.
    const char *folder;
    struct table files; // By the address of a name.
    struct routine *routines;
    size_t routine_count;
};

// Gives the path that the changes have for this file, or NULL.
static const char *changed_file(struct reader *reader, const char *name)
{
    struct arena *arena = reader->guards->arena;
    const struct changes *changes = reader->guards->changes;
    const char **known =
        table_obtain(&reader->files, hash_number((uintptr_t)name, 0), arena, sizeof *known);
    if (!*known && name) {
        const char *path =
            path_real(arena, *name == '/' ? name : file_join(arena, reader->folder, name));
        *known = "";
        for (size_t i = changes->count; i-- > 0;)
            if (strcmp(changes->items[i].file, path) == 0)
                *known = changes->items[i].file;
    }
    return *known && **known ? *known : NULL;
}

static bool touches(const struct changes *changes, const char *file, uint32_t first, uint32_t last)
{
    for (const struct change *change = changes->items; change < changes->items + changes->count;
         change++)
        if (change->file == file && change->first <= last && change->last >= first)
            return true;
    return false;
}

// libdw before 0.189 gives no name for file 0, which is the unit's own in DWARF 5.
static const char *declaring_file(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_getsrcfiles(dwarf_diecu(function, &unit, NULL, NULL), &files, &count) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static int add_routine(Dwarf_Die *function, void *context)
{
    struct reader *reader = context;
    const char *file = changed_file(reader, declaring_file(function));
    int line = 0;
    if (file && dwarf_diename(function) && dwarf_decl_line(function, &line) == 0)
        ARENA_PUSH(reader->guards->arena, reader->routines, reader->routine_count,
                   ((struct routine){file, dwarf_diename(function), (uint32_t)line,
                                     .last = (uint32_t)line}));
    return DWARF_CB_OK;
}

// The function that a row of the line table is in, if its file has changed.
static struct routine *routine_of(struct reader *reader, Dwarf_Line *row, uint32_t *line)
{
    const char *file = changed_file(reader, dwarf_linesrc(row, NULL, NULL));
    struct routine *nearest = NULL;
    int number = 0;
    dwarf_lineno(row, &number);
    *line = (uint32_t)number;
    for (size_t i = 0; file && i < reader->routine_count; i++) {
        struct routine *routine = &reader->routines[i];
        if (routine->file == file && routine->first <= *line &&
            (!nearest || routine->first > nearest->first))
            nearest = routine;
    }
    return nearest;
}

static void mark_guards(struct reader *reader, uint64_t from, uint64_t to, enum closeness closeness)
{
    const uint8_t *bytes = from < to ? image_bytes(&reader->image, from, to - from) : NULL;
    ZydisDecodedInstruction code;
    for (uint64_t at = from;
         bytes && at < to && x86_decode(bytes + (at - from), to - at, &code, NULL);) {
        at += code.length;
        uint64_t offset = at + (uint64_t)code.raw.disp.value - reader->start;
        if (code.attributes & ZYDIS_ATTRIB_IS_RELATIVE && code.raw.disp.size &&
            offset < reader->size) {
            uint8_t *mark = &reader->guards->closeness[reader->first + offset / GUARD_SIZE];
            *mark = MAX_OF(*mark, closeness);
        }
    }
}

static void find_changed(struct reader *reader, Dwarf_Lines *rows, size_t count)
{
    struct guards *guards = reader->guards;
    for (size_t i = 0; i < count; i++) {
        uint32_t line = 0;
        struct routine *routine = routine_of(reader, dwarf_onesrcline(rows, i), &line);
        if (routine)
            routine->last = MAX_OF(routine->last, line);
    }
    for (size_t i = 0; i < reader->routine_count; i++) {
        struct routine *routine = &reader->routines[i];
        routine->has_changed =
            touches(guards->changes, routine->file, routine->first, routine->last);
        if (routine->has_changed)
            words_add_once(guards->arena, &guards->functions,
                           arena_format(guards->arena, "%s", routine->name));
    }
}

static void read_unit(struct reader *reader, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    reader->folder = folder ? folder : ".";
    reader->routines = NULL;
    reader->routine_count = 0;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    reader->guards->has_lines = true;
    dwarf_getfuncs(unit, add_routine, reader, 0);
    find_changed(reader, rows, reader->routine_count ? count : 0);
    for (size_t i = 0; reader->routine_count && i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr from = 0, to = 0;
        uint32_t line = 0;
        bool is_end = false;
        const struct routine *routine = routine_of(reader, row, &line);
        dwarf_lineendsequence(row, &is_end);
        if (!routine || !routine->has_changed || is_end)
            continue;
        dwarf_lineaddr(row, &from);
        dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &to);
        bool is_near = touches(reader->guards->changes, routine->file,
                               line - MIN_OF(line, NEAR_LINES), line + NEAR_LINES);
        mark_guards(reader, from, to, is_near ? CLOSENESS_LINE : CLOSENESS_FUNCTION);
    }
}

static void find_section(struct reader *reader)
{
    Elf *elf = reader->image.elf;
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, "__sancov_guards") == 0) {
            reader->start = header.sh_addr;
            reader->size = header.sh_size / GUARD_SIZE * GUARD_SIZE;
        }
    }
}

void guards_add(struct guards *guards, const char *path)
{
    struct reader reader = {guards, .first = guards->count};
    image_open(&reader.image, path);
    find_section(&reader);
    for (uint64_t i = 0; i < reader.size / GUARD_SIZE; i++)
        ARENA_PUSH(guards->arena, guards->closeness, guards->count, CLOSENESS_NONE);
    Dwarf *dwarf = reader.size ? dwarf_begin_elf(reader.image.elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL;
         dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        read_unit(&reader, &unit);
        table_free(&reader.files);
        reader.files = (struct table){0};
    }
    dwarf_end(dwarf);
    image_close(&reader.image);
}
