// A section needs all that its relocations lead to.
#include "gen/harness/dependents.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

struct reference {
    size_t from, to;
};

struct graph {
    struct arena *arena;
    Elf *elf;
    size_t section_count, names;
    Elf_Data *symbols, *large_indexes;
    const char **needs; // By section: a missing symbol, or NULL.
    struct reference *references;
    size_t reference_count;
};

struct symbol {
    const char *name; // NULL after the last.
    size_t section;   // 0 if it has none.
    bool is_function;
};

static struct symbol symbol_at(const struct graph *graph, size_t index)
{
    GElf_Sym entry;
    Elf32_Word large = 0;
    if (!gelf_getsymshndx(graph->symbols, graph->large_indexes, (int)index, &entry, &large))
        return (struct symbol){0};
    size_t section = entry.st_shndx == SHN_XINDEX      ? large
                     : entry.st_shndx >= SHN_LORESERVE ? 0
                                                       : entry.st_shndx;
    return (struct symbol){elf_strptr(graph->elf, graph->names, entry.st_name),
                           section < graph->section_count ? section : 0,
                           GELF_ST_TYPE(entry.st_info) == STT_FUNC};
}

static void find_symbols(struct graph *graph)
{
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(graph->elf, at)) && gelf_getshdr(at, &header);) {
        if (header.sh_type == SHT_SYMTAB) {
            graph->symbols = elf_getdata(at, NULL);
            graph->names = header.sh_link;
        } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
            graph->large_indexes = elf_getdata(at, NULL);
        }
    }
}

static void read_references(struct graph *graph, const struct words *missing)
{
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(graph->elf, at)) && gelf_getshdr(at, &header);) {
        bool has_some = header.sh_type == SHT_RELA && header.sh_info < graph->section_count;
        Elf_Data *data = has_some ? elf_getdata(at, NULL) : NULL;
        GElf_Rela entry;
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
            struct symbol symbol = symbol_at(graph, GELF_R_SYM(entry.r_info));
            if (symbol.section)
                ARENA_PUSH(graph->arena, graph->references, graph->reference_count,
                           ((struct reference){header.sh_info, symbol.section}));
            else if (symbol.name && words_contain(missing, symbol.name))
                graph->needs[header.sh_info] = arena_format(graph->arena, "%s", symbol.name);
        }
    }
}

static void spread(struct graph *graph)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = graph->reference_count; i-- > 0;) {
            struct reference reference = graph->references[i];
            if (graph->needs[reference.to] && !graph->needs[reference.from]) {
                graph->needs[reference.from] = graph->needs[reference.to];
                has_changed = true;
            }
        }
    }
}

struct words dependents_find(struct arena *arena, const char *object, const struct words *missing)
{
    struct words pairs = {0};
    int fd = open(object, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    struct graph graph = {arena, .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL)};
    if (elf_getshdrnum(graph.elf, &graph.section_count) == 0) {
        graph.needs = arena_alloc(arena, (graph.section_count + 1) * sizeof *graph.needs);
        find_symbols(&graph);
        read_references(&graph, missing);
        spread(&graph);
    }
    struct symbol symbol;
    for (size_t i = 1; graph.needs && (symbol = symbol_at(&graph, i)).name; i++)
        if (symbol.is_function && graph.needs[symbol.section])
            WORDS_ADD(arena, &pairs, arena_format(arena, "%s", symbol.name),
                      graph.needs[symbol.section]);
    elf_end(graph.elf);
    close(fd);
    return pairs;
}
