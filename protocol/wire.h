// The binary form of a program, and its decoder, which needs no API model and allocates nothing.
//
// A file is a header, a skeleton under a hash, and a payload of raw bytes. Whatever the payload
// holds, the program is valid: the decoder folds each integer into its domain and measures each
// string. docs/reference/formats.md gives the bytes.
//
// Each load, call, file and argument statement owns an object. An operand means what that holds at
// the moment it is used, so a call that writes through `&<n>` changes `<n>`.
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#include "protocol/thunk.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_MAGIC "\317FZ"

#define WIRE_FILE_NAME "file%u" // What a file statement makes, by the statement's number.

enum {
    WIRE_VERSION = 1,
    WIRE_MAGIC_SIZE = 3,
    WIRE_HEADER_SIZE = 16, // Magic, version, the skeleton's size (4) and its hash (8).
    WIRE_NAME_SIZE = 6,    // Bytes kept of a name's hash.

    LIMIT_FILE_SIZE = 1 << 20, // AFL++'s own.
    LIMIT_STATEMENTS = 4096,
    LIMIT_VALUES = 32768, // In one program; likewise its operands, and its path steps.
    LIMIT_OBJECT_SIZE = 16 << 20,
    LIMIT_NESTING = 32, // Of braces in a value, steps in a path, and stars in a type.
    LIMIT_ARGUMENTS = 128,
    LIMIT_EXTRAS = 8,       // Variable arguments of a call.
    LIMIT_BODY = 32,        // Statements in a loop,
    LIMIT_ROUNDS = 1 << 20, // and how often it goes round.
    LIMIT_FACTORS = 3,
    LIMIT_ALIGN = 4096,
};

// The numbers in these enums are those of the file, so a new one goes last.
enum stmt_kind {
    STMT_LOAD,
    STMT_CALL,
    STMT_UPDATE,
    STMT_ASSERT,
    STMT_FILE,
    STMT_REPEAT,
    // The rest of the program runs inside a callback, during the call just before this statement.
    STMT_ENTER,
    STMT_ARGUMENT, // One that the entered callback was given.
    STMT_KINDS,
};

enum stmt_flag {
    STMT_ARRAY = 1,   // Load: `count` elements, times the factors.
    STMT_HEAP = 2,    // Load: the object comes from malloc, and the library may free it.
    STMT_TRACKED = 1, // Call: its coverage counts.
    STMT_ADDRESS = 1, // Update: stores the operand's address, not its value.
    STMT_FATAL = 1,   // Assert: failing is a fault, not a quiet end.
    STMT_WRITE = 1,   // File: empty, and opened for writing. Otherwise it holds its operand.
    // Repeat: before each round, an array gets the next bytes of another. It ends when too few are
    // left.
    STMT_FEEDS = 1,
    STMT_ELEMENT = 1, // Argument: one element of an array, which another argument counts.
};

enum loop_end {
    LOOP_COUNTED,
    // It also ends once its last call gives null, or another integer than it did the first time.
    LOOP_UNTIL_CHANGED,
    LOOP_ENDS,
};

// A call's variant: the kind of step of which one fails during it.
enum failure {
    FAILURE_NONE,
    FAILURE_ALLOCATION,
    FAILURE_READ,
    FAILURE_WRITE,
    FAILURES,
};

enum {
    // In a file, a call's variant is twice that, plus this if it has variable arguments.
    CALL_HAS_EXTRAS = 1,
};

// Integers are compared by value, whatever their types. Pointers are only compared for equality.
enum assert_test {
    TEST_NON_NULL, // One operand; the others take two.
    TEST_EQ,
    TEST_NE,
    TEST_LT,
    TEST_GE,
    // The tests of a round trip, which are always fatal. Two pointers are the same if their strings
    // are, and a pointer is the same as an array if it leads to a copy of that.
    TEST_SAME,
    TEST_ALIKE, // Both pointers are null, or neither is.
    TEST_KINDS,
};

enum file_form {
    FILE_PATH,       // char*
    FILE_STREAM,     // FILE*
    FILE_DESCRIPTOR, // int
    FILE_FOLDER,     // char*: the path of a folder, which is empty or holds the file.
    FILE_SOCKET,     // int: one end of a connected pair, whose other end has sent the contents.
    FILE_FORMS,
};

enum value_kind {
    VALUE_ZERO,     // Every byte is 0: null, `{}`.
    VALUE_INT,      // Up to 8 bytes, or a bit-field.
    VALUE_BYTES,    // Raw bytes, then zeros: floats, buffers, arrays of numbers.
    VALUE_STRING,   // The whole of an array statement, which is as long as it and a terminator.
    VALUE_GROUP,    // Members of a struct, a union or an array. Those left out are zero.
    VALUE_ADDRESS,  // Of a place.
    VALUE_READ,     // What a place holds. Integers are converted.
    VALUE_LENGTH,   // The elements in an object, without a string's terminator.
    VALUE_SIZE,     // The bytes in an object. Both stop at the largest value that fits.
    VALUE_CALLBACK, // A stub.
    VALUE_ROWS,     // The whole of an array of pointers, which share out another array evenly.
    VALUE_END,      // The address after an array's last element, which is a string's terminator.
    VALUE_KINDS,
};

// What an integer, bytes or a string may become when the payload is edited.
enum domain_kind {
    DOMAIN_ANY,
    DOMAIN_FIXED, // Kept in the skeleton. Bytes and strings have only these two.
    DOMAIN_RANGE, // From `low` to `high`, both included.
    DOMAIN_NON_ZERO,
    DOMAIN_INDEX, // Below the length of a statement's object. If that is 0, the program stops.
    DOMAIN_KINDS,
};

enum callback_behaviour {
    CALLBACK_ZERO,   // Returns zero.
    CALLBACK_ESCAPE, // Does not return: the program ends quietly.
    CALLBACK_RETURN, // Returns what an integer statement held when the callback was loaded.
    CALLBACK_READ,   // Gives the library the next bytes of an array.
    CALLBACK_WRITE,  // Puts the library's bytes in an array.
    CALLBACK_ALLOCATE,
    // These make their array a stream: all the callbacks that name it share one position.
    CALLBACK_DRAIN, // Reads, and gives -1 once nothing is left.
    CALLBACK_SEEK,  // Answers as lseek or fseek does.
    CALLBACK_MOVE,  // Seeks, and says whether it has.
    CALLBACK_SKIP,
    CALLBACK_TELL,
    CALLBACK_MEASURE,
    CALLBACK_BEHAVIOURS,
};

struct stmt_traits {
    const char *word;
    uint8_t last_flags, last_variant;
    bool has_effects; // It matters though no other statement refers to it.
    bool is_action;   // It changes objects by itself, so a loop or a splice can take it alone.
    bool has_place;
    bool names_statements; // Its operands need have no objects.
};

static const struct stmt_traits stmt_traits[STMT_KINDS] = {
    [STMT_LOAD] = {"load", .last_flags = STMT_ARRAY | STMT_HEAP},
    [STMT_CALL] = {"call", STMT_TRACKED, 2 * FAILURES - 1, .has_effects = true, .is_action = true},
    [STMT_UPDATE] = {"update", STMT_ADDRESS, .has_effects = true, .is_action = true,
                     .has_place = true},
    [STMT_ASSERT] = {"assert", STMT_FATAL, .last_variant = TEST_KINDS - 1},
    [STMT_FILE] = {"file", STMT_WRITE, .last_variant = FILE_FORMS - 1},
    [STMT_REPEAT] = {"repeat", STMT_FEEDS, LOOP_ENDS - 1, .has_effects = true,
                     .names_statements = true},
    [STMT_ENTER] = {"enter", .has_effects = true, .names_statements = true},
    [STMT_ARGUMENT] = {"argument", STMT_ELEMENT, .names_statements = true},
};

struct value_traits {
    const char *word;    // For one that is written `word(<n>)`.
    uint8_t last_domain; // It may have any domain up to this one.
    bool refers;         // It always names a statement,
    bool measures;       // and takes only the length of its object.
};

static const struct value_traits value_traits[VALUE_KINDS] = {
    [VALUE_INT] = {.last_domain = DOMAIN_KINDS - 1},
    [VALUE_BYTES] = {.last_domain = DOMAIN_FIXED},
    [VALUE_STRING] = {.last_domain = DOMAIN_FIXED},
    [VALUE_ADDRESS] = {.refers = true},
    [VALUE_READ] = {.refers = true},
    [VALUE_LENGTH] = {"len", .refers = true, .measures = true},
    [VALUE_SIZE] = {"sizeof", .refers = true, .measures = true},
    [VALUE_ROWS] = {"rows", .refers = true},
    [VALUE_END] = {"end", .refers = true},
};

static inline bool wire_callback_reads(uint8_t behaviour)
{
    return behaviour == CALLBACK_READ || behaviour == CALLBACK_DRAIN;
}

// Whether it is about a stream's position or size, and carries no bytes.
static inline bool wire_callback_steers(uint8_t behaviour)
{
    return behaviour >= CALLBACK_SEEK && behaviour <= CALLBACK_MEASURE;
}

static inline bool wire_callback_shares(uint8_t behaviour)
{
    return behaviour == CALLBACK_DRAIN || wire_callback_steers(behaviour);
}

// The `enum callfuzz_ability` that its type must have.
static inline unsigned wire_callback_needs(uint8_t behaviour)
{
    static const unsigned needs[CALLBACK_BEHAVIOURS] = {
        [CALLBACK_READ] = CALLFUZZ_READS,
        [CALLBACK_WRITE] = CALLFUZZ_WRITES,
        [CALLBACK_ALLOCATE] = CALLFUZZ_ALLOCATES,
        [CALLBACK_DRAIN] = CALLFUZZ_READS | CALLFUZZ_COUNTS,
        [CALLBACK_SEEK] = CALLFUZZ_MOVES,
        [CALLBACK_MOVE] = CALLFUZZ_MOVES,
        [CALLBACK_SKIP] = CALLFUZZ_MOVES,
        [CALLBACK_TELL] = CALLFUZZ_TELLS,
        [CALLBACK_MEASURE] = CALLFUZZ_TELLS,
    };
    return needs[behaviour];
}

// Whether such a callback names a statement.
static inline bool wire_callback_refers(uint8_t behaviour)
{
    return behaviour == CALLBACK_RETURN || behaviour == CALLBACK_READ ||
           behaviour == CALLBACK_WRITE || wire_callback_shares(behaviour);
}

static inline bool wire_value_refers(uint8_t kind, uint8_t domain, uint8_t behaviour)
{
    return value_traits[kind].refers || (kind == VALUE_INT && domain == DOMAIN_INDEX) ||
           (kind == VALUE_CALLBACK && wire_callback_refers(behaviour));
}

static inline bool wire_form_is_path(uint8_t form)
{
    return form == FILE_PATH || form == FILE_FOLDER;
}

static inline bool wire_form_is_descriptor(uint8_t form)
{
    return form == FILE_DESCRIPTOR || form == FILE_SOCKET;
}

static inline bool wire_test_orders(uint8_t test)
{
    return test == TEST_LT || test == TEST_GE;
}

static inline bool wire_test_ends_trip(unsigned test)
{
    return test >= TEST_SAME;
}

// A function or type that the program names.
struct wire_symbol {
    uint64_t hash;
    uint32_t shape; // What the program relies on it to be; 0 for a type that is merely named.
};

struct wire_step {
    bool deref;      // First follow the pointer here. If it is null, the program stops.
    uint32_t member; // Which field or element; only for going back to types.
    uint32_t offset; // Then move this many bytes.
};

// A statement's object, or something reached from it.
struct wire_place {
    uint32_t stmt;
    uint32_t step_count;
    const struct wire_step *steps;
    // What is there. Unused for an address. With no steps it equals the statement's own.
    uint32_t size;
    uint8_t class;
    uint8_t bit_offset;
    uint8_t bit_width;
};

struct wire_value {
    uint8_t kind;
    uint8_t domain;
    uint8_t class; // An `enum callfuzz_class`.
    uint8_t bit_offset;
    uint8_t bit_width; // 0 unless a bit-field.
    uint32_t member;   // Which field or element of its group.
    uint32_t offset;   // From the start of the statement's object.
    // Bytes that it writes: all that its bits touch for a bit-field, the length for a string, and
    // none for zero or a group. Only an object sized by factors can be too small for them.
    uint32_t size;
    uint32_t children; // Groups. They follow it, each before its own children.

    uint64_t bits; // Integers: sign-extended and folded, but for DOMAIN_INDEX.
    uint64_t low, high;
    const uint8_t *bytes;
    uint32_t capacity; // Strings.

    struct wire_place place; // Addresses and reads. The others use only `stmt`.
    uint32_t symbol;         // Callbacks: the function type.
    uint8_t behaviour;
};

struct wire_argument {
    uint32_t parameter;
    // With STMT_ELEMENT:
    uint32_t element;
    uint32_t counter; // The parameter that says how many there are.
    uint8_t counter_size, counter_class;
};

struct wire_stmt {
    uint8_t kind;
    uint8_t flags;
    uint8_t variant; // An `enum assert_test`, `file_form`, `failure` or `loop_end`.
    bool addressed;  // Some statement takes the address of its object, or of a part.
    bool is_stream;  // Its callbacks share one position.
    bool entered;    // It loads the callback that the program enters.

    // The object: one element of it, for an array. A statement without one has size 0.
    uint32_t size;
    uint32_t align;
    uint8_t class;
    // An array's elements or a loop's rounds, else 1. A string's is measured, with its terminator.
    uint32_t count;
    uint32_t failing; // Calls: which step fails, from 1.

    uint32_t symbol;   // A call's function, or the type that a load's is derived from.
    uint64_t pointers; // Loads: two bits a star, innermost lowest; 1 is plain and 2 is to const.

    // Earlier statements: a call's arguments, what an assert compares, a file's contents, an
    // update's source, the integers that multiply an array's count, a loop's body and arrays,
    // the callback and the call of an `enter`, or an argument's `enter`.
    uint32_t operand_count;
    uint32_t extra_count; // A call's variable arguments, which follow its operands.
    const uint32_t *operands;

    uint32_t value_count; // Loads.
    const struct wire_value *values;
    struct wire_place place; // Updates.
    struct wire_argument argument;
};

// Large, and valid only as long as the bytes that it was decoded from.
struct wire {
    uint32_t symbol_count, stmt_count;
    struct wire_symbol symbols[LIMIT_STATEMENTS];
    struct wire_stmt stmts[LIMIT_STATEMENTS];
    struct wire_value values[LIMIT_VALUES];
    struct wire_step steps[LIMIT_VALUES];
    uint32_t operands[LIMIT_VALUES];
};

enum wire_status {
    WIRE_OK,
    WIRE_NOT_BINARY,
    WIRE_NEWER,
    WIRE_DAMAGED,
};

// On success every reference names an earlier statement with an object; values and places that
// follow no pointer lie inside their objects' `size` times `count`, unless that has factors;
// integers are 1 to 8 bytes and pointers native; and an assert, a factor, an update or a read has
// operands of a class and size that suit it. Arguments and results are left to the caller to
// check against the function.
enum wire_status wire_decode(struct wire *wire, const uint8_t *data, size_t size);

// Whether a statement may have these together.
static inline bool wire_is_tag(uint8_t kind, uint8_t flags, uint8_t variant)
{
    return kind < STMT_KINDS && flags <= stmt_traits[kind].last_flags &&
           variant <= stmt_traits[kind].last_variant;
}

// The value of a `width`-bit integer, as 64 bits.
static inline uint64_t wire_extend(uint64_t bits, unsigned width, bool is_signed)
{
    if (width == 0 || width >= 64)
        return bits;
    uint64_t sign = UINT64_C(1) << (width - 1);
    bits &= sign * 2 - 1;
    return is_signed ? (bits ^ sign) - sign : bits;
}

// Whether `low <= high`.
static inline bool wire_in_order(uint64_t low, uint64_t high, bool is_signed)
{
    return is_signed ? (int64_t)low <= (int64_t)high : low <= high;
}

// Brings an integer into a range, leaving it alone if it is there already.
static inline uint64_t wire_fold(uint64_t bits, uint64_t low, uint64_t high)
{
    return bits - low <= high - low ? bits : low + (bits - low) % (high - low + 1);
}

static inline bool wire_is_integer(uint8_t class)
{
    return class == CALLFUZZ_SIGNED || class == CALLFUZZ_UNSIGNED;
}

static inline bool wire_is_array(const struct wire_stmt *stmt)
{
    return stmt->kind == STMT_LOAD && stmt->flags & STMT_ARRAY;
}

#endif
