// One page often covers many functions. A paragraph is then about those that it starts by naming,
// or else about the same ones as the paragraph before it.
#include "gen/header/man_pages.h"

#include "api/names.h"
#include "api/sentence.h"
#include "base/file.h"
#include "base/hash.h"
#include "gen/header/markup.h"
#include "gen/header/roff.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    LIMIT_PAGE = 1 << 18,
};

struct page {
    const char *title, *synopsis; // The sections NAME and SYNOPSIS.
    struct words prose;           // Paragraphs and headings.
};

// Where two folders have a page, the first that was listed wins.
static void list_folder(struct man_pages *pages, const char *folder)
{
    if (table_get(&pages->folders, hash_text(folder, 0)))
        return;
    table_put(&pages->folders, hash_text(folder, 0), pages);
    struct file_list list = {0};
    file_list(folder, &pages->arena, &list);
    for (size_t i = 0; i < list.count; i++) {
        const char *name = file_name(list.paths[i]);
        uint64_t key = hash_bytes(name, strcspn(name, "."), 0);
        if (words_match(name, "*.3*") && !table_get(&pages->paths, key))
            table_put(&pages->paths, key, (void *)list.paths[i]);
    }
}

static const char *find_path(struct man_pages *pages, const char *name, const char *header)
{
    struct arena *arena = &pages->arena;
    const char *include = strstr(header, "/include/");
    int size = include ? (int)(include - header) : (int)(file_name(header) - header);
    list_folder(pages, arena_format(arena, "%.*s/share/man/man3", size, header));
    list_folder(pages, arena_format(arena, "%.*s/man/man3", size, header));
    list_folder(pages, "/usr/share/man/man3");
    return table_get(&pages->paths, hash_bytes(name, strlen(name), 0));
}

// Compressed or not. "" if it cannot be read.
static const char *read_text(struct arena *arena, const char *path)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return "";
    struct buffer text = {0};
    int size = gzread(file, buffer_reserve(&text, LIMIT_PAGE), LIMIT_PAGE);
    text.size = (size_t)MAX_OF(size, 0);
    gzclose(file);
    return buffer_finish(&text, arena);
}

// A page may be only a request to read another in its place.
static const char *read_source(struct arena *arena, const char *path)
{
    const char *text = read_text(arena, path);
    if (strncmp(text, ".so ", strlen(".so ")) != 0)
        return text;
    const char *name = text + strlen(".so ");
    name = file_name(arena_format(arena, "%.*s", (int)strcspn(name, "\n"), name));
    path = arena_format(arena, "%.*s%s", (int)(file_name(path) - path), path, name);
    return read_text(arena, file_exists(path) ? path : arena_format(arena, "%s.gz", path));
}

static const struct page *open_page(struct man_pages *pages, const char *path)
{
    char *real = realpath(path, NULL);
    struct page *page =
        table_obtain(&pages->pages, hash_text(real ? real : path, 0), &pages->arena, sizeof *page);
    free(real);
    if (page->title)
        return page;
    page->title = page->synopsis = "";
    struct words all = roff_paragraphs(&pages->arena, read_source(&pages->arena, path));
    const char *section = "";
    for (size_t i = 0; i < all.count; i++) {
        bool is_heading = *all.items[i] == *ROFF_HEADING;
        section = is_heading ? all.items[i] + 1 : section;
        if (words_match(section, "DESCRIPTION RETURN* ERRORS NOTES WARNING* CAVEATS DIAGNOSTICS"))
            words_add(&pages->arena, &page->prose, all.items[i]);
        else if (!is_heading && words_match(section, "NAME SYNOPSIS"))
            *(*section == 'N' ? &page->title : &page->synopsis) = all.items[i];
    }
    return page;
}

// Another library, or libc, may have a function of the same name.
static bool is_of_library(const struct man_pages *pages, const struct page *page,
                          const char *header)
{
    bool includes = strstr(page->synopsis, file_name(header)) != NULL;
    for (size_t i = 0; i < pages->headers->count; i++)
        includes |= strstr(page->synopsis, file_name(pages->headers->items[i])) != NULL;
    return includes;
}

// The identifier that ends a declaration such as "uint8_t digest[16]", or "" if it has only a type.
static const char *declared_name(struct api *api, const char *start, size_t size)
{
    start += strspn(start, " ");
    const char *end = start + MIN_OF(size, strcspn(start, "[(,)"));
    while (end > start && end[-1] == ' ')
        end--;
    const char *name = end;
    while (name > start && strchr(IDENTIFIER_CHARACTERS, name[-1]))
        name--;
    name = name > start ? arena_format(&api->arena, "%.*s", (int)(end - name), name) : "";
    return api_type(api, name) || !isalpha((unsigned char)*name) ? "" : name;
}

static void take_names(struct api *api, struct function *function, const char *synopsis)
{
    const char *at = name_find(synopsis, strlen(synopsis), function->name);
    at = at ? strchr(at, '(') : NULL;
    for (uint32_t i = 0; at && *at && *at != ')' && i < function->param_count; i++) {
        const char *start = ++at;
        for (int depth = 0; *at && (depth || !strchr(",)", *at)); at++)
            depth += (*at == '(') - (*at == ')');
        if (!*function->params[i].name)
            function->params[i].name = declared_name(api, start, (size_t)(at - start));
    }
}

// Whether the text names any of the page's functions.
static bool names_any(const struct api *api, const struct page *page, const char *text, size_t size)
{
    for (const char *at = page->title; *at;) {
        size_t length = strspn(at, IDENTIFIER_CHARACTERS);
        char *name = memory_format("%.*s", (int)length, at);
        bool is_named = length && name_find(text, size, name) &&
                        (api_function(api, name) || at[length + strspn(at + length, " ")] == ',');
        free(name);
        if (is_named)
            return true;
        at += length ? length : 1;
    }
    return false;
}

static void take_prose(struct api *api, struct function *function, const struct page *page)
{
    struct buffer text = {0};
    bool is_ours = true;
    for (size_t i = 0; i < page->prose.count; i++) {
        const char *paragraph = page->prose.items[i];
        size_t size = sentence_size(paragraph);
        bool is_heading = *paragraph == *ROFF_HEADING;
        if (is_heading || name_find(paragraph, size, function->name))
            is_ours = true;
        else if (names_any(api, page, paragraph, size))
            is_ours = false;
        if (is_ours && !is_heading)
            buffer_format(&text, "%s\n\n", paragraph);
    }
    markup_add(api, function, -1, buffer_text(&text));
    buffer_free(&text);
}

void man_pages_add(struct man_pages *pages, struct api *api, struct function *function,
                   const char *header)
{
    const char *path = find_path(pages, function->name, header);
    const struct page *page = path ? open_page(pages, path) : NULL;
    if (!page || !is_of_library(pages, page, header))
        return;
    take_names(api, function, page->synopsis);
    take_prose(api, function, page);
}

void man_pages_free(struct man_pages *pages)
{
    table_free(&pages->folders);
    table_free(&pages->paths);
    table_free(&pages->pages);
    arena_free(&pages->arena);
}
