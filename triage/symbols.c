// Debugging information gives the function, the line and what was inlined. Without it the symbol
// table may still give the function, but only a symbol that covers the address counts: in a
// stripped library the nearest one is somebody else's. The harness has already moved each return
// address back into its call instruction.
#include "triage/symbols.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_NESTED = 64, // Of the scopes around an address.
};

struct image {
    Dwfl *session;
    Dwfl_Module *module; // NULL if the file cannot be read.
    const char *name, *path;
    struct table places; // Of `struct stack`, by offset.
};

struct symbols {
    struct arena arena;
    const char *dir;
    struct image **images;
    size_t image_count;
};

// The functions around an address, outermost first.
struct nest {
    Dwarf_Die functions[MOST_NESTED];
    size_t count;
};

static char *printable(struct arena *arena, const char *text)
{
    char *copy = arena_format(arena, "%s", text ? text : "");
    for (unsigned char *c = (unsigned char *)copy; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) // UTF-8 has controls of its own.
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    return copy;
}

// What the campaign does not pin is the system's, and lies where the loader would look.
static const char *find_file(struct symbols *symbols, const char *name)
{
    struct arena *arena = &symbols->arena;
    if (strcmp(name, "harness") == 0)
        return arena_format(arena, "%s/harness", symbols->dir);
    if (!*name || strchr(name, '/'))
        return NULL;
    Dl_info libc = {0};
    const char *own = dladdr(gnu_get_libc_version(), &libc) ? libc.dli_fname : "/usr/lib/";
    const char *paths[] = {
        arena_format(arena, "%s/lib/%s", symbols->dir, name),
        arena_format(arena, "/usr/local/lib/%s", name),
        arena_format(arena, "%.*s%s", (int)(file_name(own) - own), own, name),
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (file_exists(paths[i]))
            return paths[i];
    return NULL;
}

static struct image *image_named(struct symbols *symbols, const char *name)
{
    // The standard search for separate debugging files may go to the network; this one does not.
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    for (size_t i = 0; i < symbols->image_count; i++)
        if (strcmp(symbols->images[i]->name, name) == 0)
            return symbols->images[i];
    struct image *image = arena_alloc(&symbols->arena, sizeof *image);
    image->name = arena_format(&symbols->arena, "%s", name);
    const char *path = image->path = find_file(symbols, name);
    image->session = path ? dwfl_begin(&callbacks) : NULL;
    if (image->session) {
        image->module = dwfl_report_elf(image->session, name, path, -1, 0, true);
        dwfl_report_end(image->session, NULL, NULL);
    }
    ARENA_PUSH(&symbols->arena, symbols->images, symbols->image_count, image);
    return image;
}

// The C++ library's.
char *__cxa_demangle(const char *symbol, char *into, size_t *size, int *status);

const char *symbols_demangle(struct arena *arena, const char *symbol)
{
    char *whole = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!whole)
        return symbol;
    static const char unnamed[] = "(anonymous namespace)::";
    char *name = arena_alloc(arena, strlen(whole) + 1), *end = name;
    int depth = 0;
    for (const char *next = whole; *next; next++) {
        if (strncmp(next, unnamed, strlen(unnamed)) == 0) {
            next += strlen(unnamed) - 1;
        } else if (depth == 0 && strncmp(next, "operator", strlen("operator")) == 0) {
            const char *parameters = strchr(next, '(');
            parameters =
                parameters && strncmp(parameters, "()(", 3) == 0 ? parameters + 2 : parameters;
            sprintf(end, "%.*s", (int)(parameters ? (size_t)(parameters - next) : strlen(next)),
                    next);
            break;
        } else if (depth == 0 && *next == '(') {
            break;
        } else if (strchr("<[>]", *next)) {
            depth += strchr("<[", *next) ? 1 : -1;
        } else if (depth == 0 && *next == ' ') { // What came before is the result's type.
            memset(end = name, 0, strlen(name));
        } else if (depth == 0) {
            *end++ = *next;
        }
    }
    free(whole);
    return name;
}

static const char *name_of_entry(struct arena *arena, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    bool is_cxx = symbol && strncmp(symbol, "_Z", 2) == 0;
    return printable(arena, is_cxx ? symbols_demangle(arena, symbol) : dwarf_diename(entry));
}

static const char *name_in_table(struct arena *arena, Dwfl_Module *module, uint64_t address)
{
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *found = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    char *name = printable(arena, found && offset < symbol.st_size ? found : NULL);
    // A compiler names the parts of a function `f.cold` or `f.part.0`, and a version follows '@'.
    name[strcspn(name, ".@")] = '\0';
    return symbols_demangle(arena, name);
}

// Clang writes no index of addresses, so each unit is asked in turn.
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)))
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static bool descend(Dwarf_Die *scope, Dwarf_Addr pc, unsigned depth, struct nest *nest)
{
    Dwarf_Die child;
    if (depth == MOST_NESTED || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && descend(&child, pc, depth + 1, nest))
            return true;
        if (dwarf_haspc(&child, pc) > 0) {
            if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
                nest->functions[nest->count++] = child;
            descend(&child, pc, depth + 1, nest);
            return true;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static Dwarf_Word number_in(Dwarf_Die *entry, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : otherwise;
}

static void move_to_line(struct arena *arena, Dwarf_Die *unit, Dwarf_Addr pc, struct frame *frame)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, pc);
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0) {
        frame->file = printable(arena, dwarf_linesrc(row, NULL, NULL));
        frame->line = (uint32_t)line;
    }
}

static void move_to_caller(struct arena *arena, Dwarf_Die *unit, Dwarf_Die *inlined,
                           struct frame *frame)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    Dwarf_Word file = number_in(inlined, DW_AT_call_file, UINT64_MAX);
    bool is_known = dwarf_getsrcfiles(unit, &files, &count) == 0 && file < count;
    frame->file = printable(arena, is_known ? dwarf_filesrc(files, file, NULL, NULL) : NULL);
    frame->line = (uint32_t)number_in(inlined, DW_AT_call_line, 0);
}

static uint64_t stretch_around(Dwfl_Module *module, uint64_t address)
{
    Dwarf_Addr bias = 0, start = 0, end = 0;
    Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);
    Dwarf_Frame *row = NULL;
    if (table && dwarf_cfi_addrframe(table, address - bias, &row) == 0)
        dwarf_frame_info(row, &start, &end, NULL);
    free(row);
    return end - start;
}

// The frames of one address: at least one.
static struct stack look_up(struct arena *arena, const struct image *image, uint64_t offset)
{
    struct frame frame = {
        .function = "", .file = "", .module = printable(arena, image->name), .offset = offset};
    struct stack stack = {0};
    struct nest nest = {0};
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = image->module ? find_unit(image->module, offset, &bias) : NULL;
    if (unit) {
        move_to_line(arena, unit, offset - bias, &frame);
        descend(unit, offset - bias, 0, &nest);
    }
    for (size_t i = nest.count; i-- > 1;) {
        frame.function = name_of_entry(arena, &nest.functions[i]);
        ARENA_PUSH(arena, stack.frames, stack.count, frame);
        move_to_caller(arena, unit, &nest.functions[i], &frame);
    }
    frame.function = nest.count ? name_of_entry(arena, &nest.functions[0]) : "";
    if (!*frame.function && image->module)
        frame.function = name_in_table(arena, image->module, offset);
    if (!*frame.function && image->module)
        frame.stretch = stretch_around(image->module, offset);
    ARENA_PUSH(arena, stack.frames, stack.count, frame);
    return stack;
}

static const struct stack *place_of(struct symbols *symbols, struct image *image, uint64_t offset)
{
    uint64_t key = hash_number(offset, 0);
    struct stack *place = table_get(&image->places, key);
    if (!place) {
        place = arena_alloc(&symbols->arena, sizeof *place);
        *place = look_up(&symbols->arena, image, offset);
        table_put(&image->places, key, place);
    }
    return place;
}

struct symbols *symbols_open(const char *dir)
{
    struct symbols *symbols = memory_alloc(sizeof *symbols);
    symbols->dir = arena_format(&symbols->arena, "%s", dir);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->image_count; i++) {
        dwfl_end(symbols->images[i]->session);
        table_free(&symbols->images[i]->places);
    }
    arena_free(&symbols->arena);
    free(symbols);
}

struct stack symbols_resolve(struct symbols *symbols, const struct shared_fault *fault,
                             struct arena *arena)
{
    struct stack stack = {0};
    for (uint32_t i = 0; i < MIN_OF(fault->frame_count, SHARED_FRAMES); i++) {
        struct image *image = image_named(symbols, fault->frames[i].module);
        const struct stack *place = place_of(symbols, image, fault->frames[i].offset);
        for (uint32_t j = 0; j < place->count; j++) {
            struct frame frame = place->frames[j];
            frame.in_library = fault->frames[i].in_library;
            ARENA_PUSH(arena, stack.frames, stack.count, frame);
        }
    }
    return stack;
}

static bool has_line(const struct stack *place, const struct frame *frame)
{
    for (uint32_t i = 0; i < place->count; i++)
        if (place->frames[i].line == frame->line && strcmp(place->frames[i].file, frame->file) == 0)
            return frame->line && *frame->file;
    return false;
}

static bool is_newer(const char *path, const char *other)
{
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && stat(other, &theirs) == 0 && ours.st_mtime > theirs.st_mtime;
}

bool symbols_find_source(struct symbols *symbols, const struct frame *frame,
                         struct source_file *file)
{
    struct image *image = image_named(symbols, frame->module);
    if (!has_line(place_of(symbols, image, frame->offset), frame))
        return false;
    Dwarf_Addr bias = 0;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(
        dwarf_attr(find_unit(image->module, frame->offset, &bias), DW_AT_comp_dir, &attribute));
    // A relative folder is already part of the names of the files that lie in it.
    bool is_whole = *frame->file == '/' || !folder ||
                    (*folder != '/' && strncmp(frame->file, folder, strlen(folder)) == 0);
    file->path = is_whole ? frame->file : file_join(&symbols->arena, folder, frame->file);
    file->is_newer = is_newer(file->path, image->path);
    return true;
}
