#include "prog/text/scan.h"

#include "base/encoding.h"
#include "base/nearest.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NUL_ADVICE "this is a NUL byte; the file is damaged, or is not UTF-8 text"

enum {
    MOST_SUGGESTIONS = 20,
};

static bool starts_with(const struct scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    return length <= (size_t)(scanner->end - scanner->next) &&
           memcmp(scanner->next, text, length) == 0;
}

static size_t word_length(const struct scanner *scanner, const char *start)
{
    const char *at = start;
    while (at < scanner->end && scan_is_name_char(*at) && !encoding_space_size(at) &&
           !encoding_curl_size(at)) {
        at++;
        if (scanner->end - at > 2 && memcmp(at, "::", 2) == 0 && scan_is_name_char(at[2]))
            at += 2;
    }
    return (size_t)(at - start);
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

void scan_start(struct scanner *scanner, struct api *api, const char *name, const char *text,
                size_t size, struct error *error)
{
    *scanner = (struct scanner){.api = api, .name = name, .error = error};
    bool is_valid = encoding_read_text(text, size, &scanner->utf8);
    scanner->start = scanner->next = buffer_text(&scanner->utf8);
    scanner->end = scanner->start + scanner->utf8.size;
    if (!is_valid)
        scan_report(scanner, scanner->end, "this is not valid UTF-16; save the file as UTF-8");
    // As in UTF-16 with no mark, whose first character would be blamed instead.
    if (scanner->utf8.size > 1 && !scanner->start[1])
        scan_report(scanner, scanner->start + 1, NUL_ADVICE);
    scanner->token = scanner->next;
    scanner->word = memory_resize(NULL, (size_t)(scanner->end - scanner->start) + 1);
}

bool scan_finish(struct scanner *scanner)
{
    free(scanner->word);
    buffer_free(&scanner->bytes);
    buffer_free(&scanner->utf8);
    return !scanner->failed;
}

void scan_report(struct scanner *scanner, const char *position, const char *format, ...)
{
    if (scanner->failed)
        return;
    scanner->failed = true;
    scanner->failures++;
    if (!scanner->counted || scanner->counted > position) {
        scanner->counted = scanner->start;
        scanner->lines_before = scanner->columns_before = 0;
    }
    for (const char *c = scanner->counted; c < position; scanner->counted = ++c) {
        bool ends_line = *c == '\n' || (*c == '\r' && (c + 1 == scanner->end || c[1] != '\n'));
        scanner->lines_before += ends_line;
        scanner->columns_before = ends_line ? 0 : scanner->columns_before + ((*c & 0xc0) != 0x80);
    }
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_format(scanner->error, "%s:%u:%u: %s", scanner->name, scanner->lines_before + 1,
                 scanner->columns_before + 1, message);
}

bool scan_suggests(const struct scanner *scanner)
{
    return scanner->failures < MOST_SUGGESTIONS;
}

const char *scan_line_end(const struct scanner *scanner)
{
    const char *at = scanner->next;
    while (at < scanner->end && !is_line_end(*at))
        at++;
    return at;
}

static void skip_block_comment(struct scanner *scanner)
{
    const char *close =
        memmem(scanner->next + 2, (size_t)(scanner->end - scanner->next - 2), "*/", 2);
    if (!close)
        scan_report(scanner, scanner->next, "this comment has no end");
    scanner->next = close ? close + 2 : scanner->end;
}

char scan_peek(struct scanner *scanner)
{
    while (scanner->next < scanner->end && !scanner->failed) {
        char c = *scanner->next;
        if (c == '#' || starts_with(scanner, "//"))
            scanner->next = scan_line_end(scanner);
        else if (starts_with(scanner, "/*"))
            skip_block_comment(scanner);
        else if (encoding_space_size(scanner->next))
            scanner->next += encoding_space_size(scanner->next);
        else if (isspace((unsigned char)c) && !(scanner->by_line && is_line_end(c)))
            scanner->next++;
        else
            break;
    }
    scanner->token = scanner->next;
    if (scanner->next == scanner->end || scanner->failed)
        return 0;
    return *scanner->next;
}

bool scan_at_end(struct scanner *scanner)
{
    scan_peek(scanner);
    return scanner->next == scanner->end || scanner->failed;
}

bool scan_expected(struct scanner *scanner, const char *what)
{
    char c = scan_peek(scanner);
    if (scan_at_end(scanner) || is_line_end(c))
        return scan_fail(scanner, "expected %s before the end of the %s", what,
                         c ? "line" : "file");
    if (c == '\033')
        return scan_fail(scanner, "this is a terminal's colour code; save the text without them");
    if (encoding_curl_size(scanner->next))
        return scan_fail(scanner, CURL_ADVICE);
    if (c == 0)
        return scan_fail(scanner, NUL_ADVICE);
    size_t length = MAX_OF(MIN_OF(word_length(scanner, scanner->next), 40), 1);
    scanner->bytes.size = 0;
    buffer_quote(&scanner->bytes, scanner->next, length);
    return scan_fail(scanner, "expected %s, not %s", what, buffer_text(&scanner->bytes));
}

bool scan_accept(struct scanner *scanner, const char *text)
{
    if (!scan_peek(scanner) || !starts_with(scanner, text))
        return false;
    const char *after = scanner->next + strlen(text);
    if (scan_is_name_char(after[-1]) && strcmp(text, "$") != 0 && word_length(scanner, after))
        return false;
    scanner->next = after;
    return true;
}

bool scan_expect(struct scanner *scanner, const char *text)
{
    char quoted[32];
    if (scan_accept(scanner, text))
        return true;
    snprintf(quoted, sizeof quoted, "\"%s\"", text);
    return scan_expected(scanner, quoted);
}

bool scan_at_word(struct scanner *scanner)
{
    char first = scan_peek(scanner);
    return scan_is_name_char(first) && !isdigit((unsigned char)first) &&
           !encoding_curl_size(scanner->next);
}

const char *scan_word(struct scanner *scanner, const char *what)
{
    if (!scan_at_word(scanner)) {
        scan_expected(scanner, what);
        return NULL;
    }
    size_t length = word_length(scanner, scanner->next);
    memcpy(scanner->word, scanner->next, length);
    scanner->word[length] = 0;
    scanner->next += length;
    return scanner->word;
}

int scan_choice(struct scanner *scanner, const char *const *words, size_t count, const char *what)
{
    struct nearest nearest = {.word = scan_word(scanner, what)};
    for (size_t i = 0; nearest.word && i < count; i++)
        if (words[i] && strcmp(words[i], nearest.word) == 0)
            return (int)i;
    for (size_t i = 0; nearest.word && i < count; i++)
        nearest_offer(&nearest, words[i] ? words[i] : "");
    if (nearest.word)
        scan_report(scanner, scanner->token, "expected %s, not \"%s\"%s", what, nearest.word,
                    nearest_hint(&nearest));
    return -1;
}

static unsigned digit_value(char c)
{
    if (!isxdigit((unsigned char)c))
        return 16;
    return isdigit((unsigned char)c) ? (unsigned)(c - '0') : (unsigned)(tolower(c) - 'a' + 10);
}

// Up to `most` digits. False if there is none, or they overflow.
static bool take_digits(struct scanner *scanner, unsigned base, size_t most,
                        unsigned __int128 *number)
{
    const char *first = scanner->next;
    for (*number = 0; most-- > 0 && scanner->next < scanner->end; scanner->next++) {
        unsigned digit = digit_value(*scanner->next);
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return scanner->next > first;
}

static bool take_number(struct scanner *scanner, unsigned __int128 *number)
{
    if (!isdigit((unsigned char)scan_peek(scanner)))
        return scan_expected(scanner, "a number");
    bool is_hex = starts_with(scanner, "0x") || starts_with(scanner, "0X");
    unsigned base = *scanner->next == '0' ? 8 : 10;
    scanner->next += is_hex ? 2 : 0;
    bool taken = take_digits(scanner, is_hex ? 16 : base, SIZE_MAX, number);
    while (scanner->next < scanner->end && *scanner->next && strchr("uUlL", *scanner->next))
        scanner->next++;
    return (taken && !word_length(scanner, scanner->next)) ||
           scan_fail(scanner, "this is no whole number, or is too large");
}

bool scan_count(struct scanner *scanner, uint32_t most, uint32_t *count)
{
    unsigned __int128 number = 0;
    if (!take_number(scanner, &number))
        return false;
    *count = (uint32_t)number;
    return number <= most || scan_fail(scanner, "this may be %u at most", most);
}

// One character of a literal, with its escape.
static bool take_char(struct scanner *scanner, uint8_t *byte)
{
    static const char letters[] = "abfnrtve\\'\"?";
    static const char meanings[] = "\a\b\f\n\r\t\v\033\\'\"?";
    const char *position = scanner->next;
    if (scanner->next == scanner->end || is_line_end(*scanner->next))
        return scan_fail(scanner, "this has no closing quote on its line");
    *byte = (uint8_t)*scanner->next++;
    if (*byte != '\\' || scanner->next == scanner->end)
        return true;
    const char *letter = *scanner->next ? strchr(letters, *scanner->next) : NULL;
    if (letter) {
        scanner->next++;
        *byte = (uint8_t)meanings[letter - letters];
        return true;
    }
    bool is_hex = *scanner->next == 'x';
    scanner->next += is_hex;
    unsigned __int128 number = 0;
    if (!take_digits(scanner, is_hex ? 16 : 8, is_hex ? 2 : 3, &number) || number > UINT8_MAX)
        return scan_fail_at(scanner, position, "unknown escape; write a backslash as \\\\");
    *byte = (uint8_t)number;
    return true;
}

bool scan_string(struct scanner *scanner)
{
    if (scan_peek(scanner) != '"')
        return scan_expected(scanner, "a string");
    scanner->bytes.size = 0;
    buffer_reserve(&scanner->bytes, 0);
    while (scan_accept(scanner, "\"")) {
        uint8_t byte = 0;
        while (!starts_with(scanner, "\"") && take_char(scanner, &byte))
            buffer_append(&scanner->bytes, &byte, 1);
        scanner->next += !scanner->failed;
    }
    return !scanner->failed;
}

// An enumerator of the type that is wanted comes before a macro of its name.
static bool find_constant(struct api *api, const struct type *type, const char *name,
                          __int128 *number)
{
    const struct member *enumerator = api_enumerator(api, name);
    const struct constant *constant = api_constant(api, name);
    bool is_truth = strcmp(name, "true") == 0 || strcmp(name, "false") == 0;
    int own =
        (constant || is_truth) && type && type->kind == TYPE_ENUM ? type_member(type, name) : -1;
    if (own >= 0)
        *number = type->members->items[own].value;
    else if (is_truth)
        *number = *name == 't';
    else if (constant && !constant->text)
        *number = constant->value;
    else if (enumerator)
        *number = enumerator->value;
    else
        return false;
    return true;
}

// Offers enumerators, or fields with those of anonymous members.
static void offer_members(struct nearest *nearest, const struct type *type)
{
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct member *member = &type->members->items[i];
        nearest_offer(nearest, member->name);
        if (member->anonymous && member->type && type_is_record(member->type))
            offer_members(nearest, member->type);
    }
}

static bool take_named_integer(struct scanner *scanner, const struct type *type, __int128 *number)
{
    struct api *api = scanner->api;
    const char *name = scan_word(scanner, "a number");
    if (!name || find_constant(api, type, name, number))
        return name;
    struct nearest nearest = {.word = name};
    for (uint32_t i = 0; scan_suggests(scanner) && i < api->type_count; i++)
        if (api->types[i]->kind == TYPE_ENUM)
            offer_members(&nearest, api->types[i]);
    for (uint32_t i = 0; scan_suggests(scanner) && i < api->constant_count; i++)
        if (!api->constants[i].text)
            nearest_offer(&nearest, api->constants[i].name);
    return scan_fail(scanner, "%s is no integer constant of the library%s", name,
                     nearest_hint(&nearest));
}

// With `wraps`, a number above the largest __int128 is taken as its bits.
static bool take_term(struct scanner *scanner, const struct type *type, bool wraps,
                      __int128 *number)
{
    if (scan_accept(scanner, "'")) {
        uint8_t byte = 0;
        bool taken = take_char(scanner, &byte);
        *number = byte;
        return taken && scan_expect(scanner, "'");
    }
    bool negative = scan_accept(scanner, "-");
    if (!negative && !scan_accept(scanner, "+") && !isdigit((unsigned char)scan_peek(scanner)))
        return take_named_integer(scanner, type, number);
    unsigned __int128 magnitude = 0;
    if (!take_number(scanner, &magnitude))
        return false;
    if (starts_with(scanner, ".") && !starts_with(scanner, ".."))
        return scan_fail(scanner, "a whole number is needed here");
    *number = (__int128)(negative ? 0 - magnitude : magnitude);
    return (negative ? *number <= 0 : *number >= 0 || wraps) ||
           scan_fail(scanner, "this number is too large");
}

static bool take_terms(struct scanner *scanner, const struct type *type, bool wraps,
                       __int128 *number)
{
    *number = 0;
    do {
        __int128 term = 0;
        if (!take_term(scanner, type, wraps, &term))
            return false;
        *number |= term;
    } while (scan_accept(scanner, "|"));
    return true;
}

bool scan_integer(struct scanner *scanner, const struct type *type, __int128 *number)
{
    return take_terms(scanner, type, false, number);
}

bool scan_wide_integer(struct scanner *scanner, __int128 *bits)
{
    return take_terms(scanner, NULL, true, bits);
}

// A record's own fields come first, as those of an anonymous member may repeat a made-up name.
static bool find_field(const struct type *record, const char *name, uint32_t *steps,
                       uint32_t *count, uint32_t most)
{
    if (*count >= most)
        return false;
    uint32_t *step = &steps[(*count)++];
    int own = type_member(record, name);
    if (own >= 0) {
        *step = (uint32_t)own;
        return true;
    }
    for (uint32_t i = 0; i < record->members->count; i++) {
        const struct member *field = &record->members->items[i];
        if (field->anonymous && type_is_record(field->type) &&
            find_field(field->type, name, steps, count, most)) {
            *step = i;
            return true;
        }
    }
    (*count)--;
    return false;
}

bool scan_field(struct scanner *scanner, const struct type *record, uint32_t *steps,
                uint32_t *count, uint32_t most)
{
    const char *name = scan_word(scanner, "a field's name");
    if (!name)
        return false;
    if (*count >= most)
        return scan_fail(scanner, "a path may have %u steps at most", most);
    if (find_field(record, name, steps, count, most))
        return true;
    struct nearest nearest = {.word = name};
    offer_members(&nearest, record);
    return scan_fail(scanner, "%s has no field %s%s", record->name, name, nearest_hint(&nearest));
}
