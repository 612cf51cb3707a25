// A file is libc's if it has a standard name in a system folder, or if libc included it. Of the
// rest, the library's own are:
//
// 1. those that the user named, and those that declare a function which the library defines;
// 2. those in or below the folder of such a file, unless that folder is like /usr/include;
// 3. those that its own files include, and that lead to no other package's functions. This brings
//    in a header of types or settings that lies beside the main one in /usr/include.
#include "gen/header/owners.h"

#include "base/hash.h"
#include "gen/header/libc.h"
#include "gen/path.h"

#include <string.h>

struct included_file {
    const char *path;
    struct included_file *includer;
    enum owner owner;
    bool is_named;
    bool declares_functions; // For rule 3, also through what it includes.
};

static uint64_t file_key(CXFile file)
{
    CXFileUniqueID id = {{0}};
    clang_getFileUniqueID(file, &id);
    return hash_bytes(id.data, sizeof id.data, 0);
}

static struct included_file *file_at(const struct owners *owners, CXCursor cursor)
{
    CXFile file = unit_file_at(clang_getCursorLocation(cursor));
    return file ? table_get(&owners->by_id, file_key(file)) : NULL;
}

static bool is_libc(struct unit *unit, CXCursor directive, const struct included_file *includer)
{
    if (includer && includer->owner == OWNER_LIBC)
        return true;
    const char *path = unit_text(unit, clang_getFileName(clang_getIncludedFile(directive)));
    return (libc_has_header(unit_name(unit, directive)) || strstr(path, "/c++/")) &&
           clang_Location_isInSystemHeader(
               clang_getLocationForOffset(unit->translation, clang_getIncludedFile(directive), 0));
}

static void read_directive(struct owners *owners, struct unit *unit, CXCursor directive)
{
    CXFile included = clang_getIncludedFile(directive);
    if (!included)
        return;
    struct included_file *file = table_get(&owners->by_id, file_key(included));
    if (!file) {
        file = arena_alloc(&unit->arena, sizeof *file);
        file->path = path_absolute(&unit->arena, unit_text(unit, clang_getFileName(included)));
        file->includer = file_at(owners, directive);
        file->owner = is_libc(unit, directive, file->includer) ? OWNER_LIBC : OWNER_OTHER;
        table_put(&owners->by_id, file_key(included), file);
        ARENA_PUSH(&unit->arena, owners->files, owners->count, file);
        words_add(&unit->arena, &owners->paths, file->path);
    }
    CXSourceLocation location = clang_getCursorLocation(directive);
    unsigned line = 0;
    clang_getExpansionLocation(location, NULL, &line, NULL, NULL);
    if (clang_Location_isFromMainFile(location) && line > unit->prelude_count) {
        file->owner = OWNER_LIBRARY;
        file->is_named = true;
        words_add(&unit->arena, &owners->named, file->path);
    }
}

static void read_function(struct owners *owners, struct unit *unit, CXCursor function,
                          const struct libraries *libraries)
{
    struct included_file *file = file_at(owners, function);
    if (!file || file->owner != OWNER_OTHER ||
        clang_getCursorLinkage(function) != CXLinkage_External)
        return;
    file->declares_functions = true;
    if (libraries_defining(libraries, unit_text(unit, clang_Cursor_getMangling(function))))
        file->owner = OWNER_LIBRARY;
}

static void read_functions(struct owners *owners, struct unit *unit, struct cursors cursors,
                           const struct libraries *libraries)
{
    for (const CXCursor *at = cursors.items; at < cursors.items + cursors.count; at++) {
        if (at->kind == CXCursor_FunctionDecl || at->kind == CXCursor_CXXMethod ||
            at->kind == CXCursor_Constructor)
            read_function(owners, unit, *at, libraries);
        else if (unit->is_cxx &&
                 (at->kind == CXCursor_ClassDecl || at->kind == CXCursor_StructDecl))
            read_functions(owners, unit, unit_children(unit, *at), libraries);
    }
}

static void claim_folders(struct owners *owners, struct arena *arena)
{
    struct words folders = {0};
    for (size_t i = 0; i < owners->count; i++) {
        const char *folder = path_folder(arena, owners->files[i]->path);
        if (owners->files[i]->owner == OWNER_LIBRARY && !libc_is_include_root(folder))
            words_add_once(arena, &folders, folder);
    }
    for (size_t i = 0; i < owners->count; i++) {
        struct included_file *file = owners->files[i];
        for (size_t j = 0; j < folders.count && file->owner == OWNER_OTHER; j++)
            if (folders.items[j][1] && path_is_in(folders.items[j], file->path))
                file->owner = OWNER_LIBRARY;
    }
}

static void claim_helpers(struct owners *owners)
{
    for (size_t i = owners->count; i-- > 0;) {
        const struct included_file *file = owners->files[i];
        if (file->owner == OWNER_OTHER && file->declares_functions && file->includer)
            file->includer->declares_functions = true;
    }
    for (size_t i = 0; i < owners->count; i++) {
        struct included_file *file = owners->files[i];
        if (file->owner == OWNER_OTHER && !file->declares_functions && file->includer &&
            file->includer->owner == OWNER_LIBRARY)
            file->owner = OWNER_LIBRARY;
    }
}

void owners_find(struct owners *owners, struct unit *unit, const struct libraries *libraries)
{
    const struct cursors *cursors = &unit->cursors;
    for (size_t i = 0; i < cursors->count; i++)
        if (cursors->items[i].kind == CXCursor_InclusionDirective)
            read_directive(owners, unit, cursors->items[i]);
    read_functions(owners, unit, *cursors, libraries);
    claim_folders(owners, &unit->arena);
    claim_helpers(owners);
}

enum owner owners_of(const struct owners *owners, CXCursor cursor)
{
    const struct included_file *file = file_at(owners, cursor);
    return file ? file->owner : OWNER_LIBC;
}

bool owners_is_named(const struct owners *owners, CXCursor cursor)
{
    const struct included_file *file = file_at(owners, cursor);
    return file && file->is_named;
}

void owners_free(struct owners *owners)
{
    table_free(&owners->by_id);
}
