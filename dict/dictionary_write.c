// A library compares its input with strings of its own, and its messages quote them too. So short
// strings are taken whole, and longer ones word by word. A library may also speak its own language
// to itself, so strings that are not prose are kept as phrases.
#include "base/file.h"
#include "base/hash.h"
#include "dict/dictionary.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

enum {
    SHORTEST = 2,
    LONGEST = 32,
    LONGEST_PHRASE = 128, // AFL++'s limit.
    MOST_WORDS = 8192,
    SURE_LENGTH = 4,    // A table of numbers seldom happens to spell so many characters.
    PACKED_LENGTH = 48, // So many letters in a row may be keywords that overlap.
};

struct collector {
    struct table seen, seen_rare;
    struct buffer text;
};

static void add(struct collector *collector, const char *word, size_t length)
{
    uint64_t hash = hash_bytes(word, length, 0);
    if (length < SHORTEST || length > LONGEST_PHRASE || collector->seen.count >= MOST_WORDS ||
        table_get(&collector->seen, hash))
        return;
    table_put(&collector->seen, hash, collector);
    dictionary_print_word(&collector->text, (struct word){(const uint8_t *)word, (uint32_t)length});
}

// These have a higher level, and serve only to find a language's keywords.
static void add_rare(struct collector *collector, const char *word, size_t length)
{
    uint64_t hash = hash_bytes(word, length, 0);
    if (length < SHORTEST || length > LIMIT_WORD_SIZE || collector->seen_rare.count >= MOST_WORDS ||
        table_get(&collector->seen, hash) || table_get(&collector->seen_rare, hash))
        return;
    table_put(&collector->seen_rare, hash, collector);
    buffer_format(&collector->text, "rare@1=");
    dictionary_print_word(&collector->text, (struct word){(const uint8_t *)word, (uint32_t)length});
}

static void add_rare_words(struct collector *collector, const char *text, size_t length,
                           size_t least)
{
    for (size_t start = 0, end = 0; start < length; start = end + 1) {
        for (end = start; end < length && (isalnum((unsigned char)text[end]) || text[end] == '_');)
            end++;
        if (end - start >= least && isalpha((unsigned char)text[start]))
            add_rare(collector, text + start, end - start);
    }
}

// Each conversion becomes a name or a number.
static void add_phrase(struct collector *collector, const char *text, size_t length)
{
    char phrase[LONGEST_PHRASE];
    size_t size = 0, marks = 0, capitals = 0;
    for (size_t i = 0; i < length && size < sizeof phrase; i++) {
        char next = text[i];
        if (next == '%') {
            i += 1 + strspn(text + i + 1, "0123456789.*-+#!lh");
            next = i < length && strchr("diux", text[i]) ? '1' : 'x';
        }
        marks += strchr("(=;<{[", next) != NULL;
        capitals += isupper((unsigned char)next) != 0;
        phrase[size++] = next;
    }
    if (capitals * 4 >= size + 8 || (marks > 1 && capitals > 3))
        add(collector, phrase, size);
}

static void add_string(struct collector *collector, const char *text, size_t length)
{
    size_t letters = 0;
    size_t spaces = 0;
    for (size_t i = 0; i < length; i++) {
        letters += isalpha((unsigned char)text[i]) != 0;
        spaces += text[i] == ' ';
    }
    // Tables of numbers are full of runs that merely happen to be printable.
    if (letters * 2 < length)
        return;
    if (spaces < 2 && (length <= LONGEST || !spaces) && !memchr(text, '%', length))
        add(collector, text, length);
    else if (spaces)
        add_phrase(collector, text, length);
    // In a sentence, keywords stand out by their capitals.
    for (size_t start = 0, end = 0; spaces && start < length; start = end + 1) {
        for (end = start; end < length && (isupper((unsigned char)text[end]) || text[end] == '_');)
            end++;
        if ((end == length || !isalpha((unsigned char)text[end])) && end - start <= LONGEST)
            add(collector, text + start, end - start);
    }
    add_rare_words(collector, text, length, SHORTEST);
}

// Whether strings that lie end to end, from here on, have one that is sure to be text.
static bool is_among_strings(const char *data, size_t size)
{
    for (size_t i = 0, length = 0;
         i < size && (isprint((unsigned char)data[i]) || (!data[i] && length)); i++) {
        length = data[i] ? length + 1 : 0;
        if (length == SURE_LENGTH)
            return true;
    }
    return false;
}

static void add_section(struct collector *collector, const char *data, size_t size)
{
    bool follows_text = false;
    for (size_t start = 0, i = 0; i < size; i++) {
        if (isprint((unsigned char)data[i]))
            continue;
        follows_text =
            !data[i] && i > start && (follows_text || is_among_strings(data + start, size - start));
        if (follows_text)
            add_string(collector, data + start, i - start);
        start = i + 1;
    }
    add_rare_words(collector, data, size, PACKED_LENGTH);
}

static void add_object(struct collector *collector, Elf *elf)
{
    size_t names = 0;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data = name && strncmp(name, ".rodata", strlen(".rodata")) == 0
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf)
            add_section(collector, data->d_buf, data->d_size);
    }
}

static void add_file(struct collector *collector, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    Elf *file = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    // For a file that is no archive, this gives the file itself, once.
    Elf *member = NULL;
    for (Elf_Cmd command = ELF_C_READ_MMAP; file && (member = elf_begin(fd, command, file));
         elf_end(member)) {
        add_object(collector, member);
        command = elf_next(member);
    }
    elf_end(file);
    close(fd);
}

bool dictionary_write(const struct api *api, const struct words *binaries, const char *path,
                      struct error *error)
{
    struct collector collector = {0};
    elf_version(EV_CURRENT);
    buffer_format(&collector.text,
                  "# Strings from the library. `callfuzz build` rewrites this file.\n");
    for (uint32_t i = 0; i < api->constant_count; i++)
        if (api->constants[i].text)
            add(&collector, api->constants[i].text, strlen(api->constants[i].text));
    for (size_t i = 0; i < binaries->count; i++)
        add_file(&collector, binaries->items[i]);
    bool written = file_write(path, collector.text.data, collector.text.size, error);
    table_free(&collector.seen);
    table_free(&collector.seen_rare);
    buffer_free(&collector.text);
    return written;
}
