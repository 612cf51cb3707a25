// An instrumented function reads a guard, by its distance from the instruction.
#include "gen/x86/blind.h"

#include "base/hash.h"
#include "gen/binary.h"

#include <string.h>

static bool is_blind(const struct image *image, const GElf_Sym *function, const GElf_Shdr *guards)
{
    const uint8_t *code = image_bytes(image, function->st_value, function->st_size);
    int32_t distance;
    for (uint64_t end = sizeof distance; code && end <= function->st_size; end++) {
        memcpy(&distance, code + end - sizeof distance, sizeof distance);
        if (function->st_value + end + (uint64_t)distance - guards->sh_addr < guards->sh_size)
            return false;
    }
    return code && function->st_size;
}

void blind_find(const struct image *image, struct table *found)
{
    GElf_Shdr guards, header;
    if (!image->function_count || !binary_find_section(image->elf, "__sancov_guards", &guards))
        return;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(image->elf, at)) && gelf_getshdr(at, &header);) {
        bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        Elf_Data *symbols = has_symbols ? elf_getdata(at, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && name && strncmp(name, "_Z", 2) == 0 &&
                strstr(name, "__cxx") && is_blind(image, &symbol, &guards))
                table_put(found, hash_number(symbol.st_value, 0), found);
        }
    }
}
