// The model of a library's interface: its types, functions and constants, as `api.json` holds them.
//
// Every type has one unique name in C's spelling, so types compare by address. A typedef is a type
// of its own that repeats what it names, so `kind`, `size` and the rest never need unwrapping.
#ifndef API_API_H
#define API_API_H

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

#include <stdint.h>

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,  // Up to 8 bytes.
    TYPE_ENUM, // Likewise.
    TYPE_FLOAT,
    TYPE_RAW, // Any bytes are a value: __int128, _Complex, vectors.
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_FUNCTION,
};

// A field, an enumerator, or a parameter of a function type.
struct member {
    const char *name;        // Never empty for a field: an anonymous member is given one.
    const struct type *type; // Not for enumerators.
    int64_t value;           // Enumerators.
    uint32_t offset;         // Fields: in bytes.
    uint8_t bit_offset;      // Bit-fields: the first bit within the byte at `offset`, 0 to 7.
    uint8_t bit_width;       // 0 unless a bit-field.
    bool anonymous;
};

// Apart from its type, because typedefs of a struct exist before its fields are known.
struct members {
    struct member *items;
    uint32_t count;
};

struct type {
    // A struct, union or enum with no tag has an '@' in its name, which C cannot spell.
    const char *name;
    uint32_t hole;  // Where in `name` a declarator goes: after the '*' of "int(*)(void)".
    uint32_t id;    // Its place in `api.types`.
    uint64_t hash;  // Of the name.
    uint32_t shape; // Structs, unions and function types: a hash of the layout, never 0.

    enum type_kind kind;
    uint32_t size; // 0 for void, functions, flexible arrays and incomplete types.
    uint32_t align;
    uint32_t count; // Arrays; 0 when flexible.
    uint32_t upcast_count;
    bool is_signed;
    bool is_system;    // Declared outside the library's own headers, as FILE is.
    bool const_target; // Pointers.
    bool variadic;     // Function types.
    bool is_pointee;   // A `typedef void *T` that functions pass and return only as `T *`.

    const struct type *alias_of; // What a typedef names, else NULL.
    const struct type *canon;    // The same type with no typedef or const at any level.
    const struct type *target;   // The pointee, the element, or a function type's result.
    struct members *members;     // Structs, unions, enums and function types.

    const struct type *pointers[2]; // api_pointer_to's cache, by constness.
    const struct type *open_array;  // api_array_of's, for a count of 0.

    const struct function **upcasts; // A class has one for each of its bases, near or far.
};

// What a C++ signature says becomes of an object that is passed.
enum handover {
    HANDOVER_UNSTATED,
    HANDOVER_MOVED,
    HANDOVER_DELETED,
    HANDOVERS,
};

// What it says of the object that a result points to.
enum tenure {
    TENURE_UNSTATED,
    TENURE_OWNED,
    TENURE_LENT,
    TENURE_VIEW, // Lent only until the object that it came from changes.
    TENURES,
};

struct param {
    const char *name;        // "" when the header gives none.
    const struct type *type; // An array or function parameter has decayed to a pointer.
    uint32_t min_count;      // N where it was declared `T name[N]`, else 0.
    enum handover handover;
    bool has_default; // A default argument that is an integer or null.
    bool nonnull;
    bool is_format;     // Named by a `format` attribute.
    bool is_va_list;    // The model says `void*`; the thunk ignores it and passes an empty list.
    bool noreturn;      // A pointer to a function that must not return.
    int16_t size_param; // The parameter that an `access` attribute gives as its size, else -1.
    const char *doc;    // Its own entry in the function's documentation, or NULL.
    int64_t default_value;
};

// What a function of the model is, if it is really a function-like macro.
enum macro_form {
    MACRO_NONE,
    MACRO_PLAIN,       // One call, which takes each parameter once and as it is.
    MACRO_JUMP_BUFFER, // It gives what the caller is to pass to setjmp.
    MACRO_CODE,        // Any other: it may need its arguments to be variables.
    // No macros, but variables of the library: a struct, which gives its address, and a pointer.
    MACRO_OBJECT,
    MACRO_HANDLE,
    // These give a pointer field of their argument: one that no macro reads, and one that does.
    MACRO_FIELD,
    MACRO_GETTER,
    // A struct's initialiser in braces. The first gives the struct, as for a row of a table. The
    // second has no parameter in the header, and in the model stores the struct through one.
    MACRO_VALUE,
    MACRO_DEFAULTS,
    // C++ that no header declares: an object as one of its bases; and anything else that programs
    // need, such as an implicit constructor, a public field or a container's `push_back`.
    MACRO_UPCAST,
    MACRO_HELPER,
    MACRO_FORMS,
};

// Why a function is not for applications. Such a one is in the harness, but is not fuzzed.
enum privacy {
    PRIVACY_NONE,
    PRIVACY_DOCUMENTED,
    PRIVACY_UNDERSCORE,
    PRIVACY_IMPLEMENTATION, // Of a single-header library.
    PRIVACY_NAMESPACE,
    PRIVACIES,
};

// A rule that the documentation states.
struct stated_rule {
    const char *rule; // As a line of a rules file.
    const char *quote;
};

// A variable that a C++ call needs, and that lasts as long as the program.
struct local {
    const char *name, *type;
    const char *from; // Its constructor's arguments, in parentheses, or "".
};

// The C++ that a function of the model stands for. api/code.h fills in its blanks.
struct code {
    const char *call;
    struct local *locals;
    uint32_t local_count;
    const char *definition; // Of a class that the call needs, or NULL.
};

struct function {
    // In C++ it is qualified, and has its signature if there are overloads.
    const char *name;
    uint32_t id;    // Its place in `api.functions`, and in the harness's table.
    uint64_t hash;  // Of the name.
    uint32_t shape; // Of the signature, never 0.
    const struct type *result;
    struct param *params;
    uint32_t param_count;
    bool variadic;
    bool is_inline; // Defined in the header.
    bool noreturn;
    bool allocates; // The `malloc` attribute.
    bool deprecated;
    bool is_internal; // It only comes with an included header, and is not named like the API.
    enum privacy privacy;
    enum macro_form macro;
    bool is_bare;         // A macro that is written without parentheses.
    uint32_t field;       // The one that it reads.
    const char **callees; // The names of the functions that a macro calls.
    uint32_t callee_count;
    // From comments and the man page, or NULL: printable UTF-8 with a paragraph to a line, and
    // names that were marked up between backquotes.
    const char *doc;
    struct stated_rule *terms; // In the model's arena: api_add_function does not copy them.
    uint32_t term_count;

    const struct code *code; // For C++, else NULL. It is in the model's arena too.
    enum tenure tenure;
    bool only_reads; // It changes nothing, though it takes an object that is not const.
};

static inline bool function_is_implicit(const struct function *function)
{
    return function->macro == MACRO_UPCAST || function->macro == MACRO_HELPER;
}

static inline bool function_is_destructor(const struct function *function)
{
    return function->param_count == 1 && function->params[0].handover == HANDOVER_DELETED;
}

static inline bool function_is_variable(const struct function *function)
{
    return function->macro == MACRO_OBJECT || function->macro == MACRO_HANDLE;
}

// The field that it only reads, or NULL.
static inline const struct member *function_field(const struct function *function)
{
    bool reads = function->macro == MACRO_FIELD || function->macro == MACRO_GETTER;
    return reads ? &function->params[0].type->target->members->items[function->field] : NULL;
}

// Whether it runs no code and changes nothing, so that only its result can matter.
static inline bool function_only_supplies(const struct function *function)
{
    return function_field(function) || function->macro == MACRO_VALUE ||
           function->macro == MACRO_UPCAST;
}

// Whether it is there only for the sake of other calls, and so is no program's target.
static inline bool function_only_serves(const struct function *function)
{
    return function_only_supplies(function) ||
           (function->macro == MACRO_HELPER && !function_is_destructor(function));
}

static inline bool function_is_initialiser(const struct function *function)
{
    return function->macro == MACRO_VALUE || function->macro == MACRO_DEFAULTS;
}

// An object-like macro, or an enumerator of an enum that no signature uses.
struct constant {
    const char *name;
    const char *text; // A string's value, else NULL.
    int64_t value;
};

struct skipped {
    const char *function;
    const char *reason;
    bool defined; // Whether the library has it.
};

// Bytes that may mean something to the library.
struct word {
    const uint8_t *bytes;
    uint32_t size;
};

struct dictionary {
    struct word *words;
    uint32_t count;
};

enum {
    LIMIT_WORD_SIZE = 1024, // In a dictionary.
};

struct api {
    struct arena arena; // Owns everything below, and may hold whatever else lives as long.
    uint32_t pointer_size;
    bool is_cxx;
    bool lacks_exceptions; // The library is C++, and has no code to run as an exception passes.
    struct type **types;   // Each after the types that it is made from, fields aside.
    uint32_t type_count;
    uint32_t header_type_count;  // The rest were derived later, and another process may lack them.
    struct function **functions; // Those that can be called.
    uint32_t function_count;
    struct constant *constants;
    uint32_t constant_count;
    struct skipped *skipped;
    uint32_t skipped_count;
    struct dictionary own_words, given_words; // The library's and the user's, once they are loaded.
    struct dictionary all_words;              // The library's, with those of its messages.
    struct table families;                    // api/family.c's, made as they are asked for.
    bool has_families;
    struct table choices; // Also its own, and dropped when they grow large.
    struct arena choice_arena;
    size_t choice_size;
    struct table types_by_hash;
    struct table functions_by_hash;
    // api/lookup.c's, made when they are first asked for.
    struct table names, selections;
    const struct function **alphabetic;
};

struct api *api_new(uint32_t pointer_size);
void api_free(struct api *api);

// Building a model. Each call copies the strings and arrays that it is given, and each that makes
// a type returns the existing one when the name is taken.

// A built-in type, struct, union or enum, from `name`, `kind`, `size`, `align`, `is_signed` and
// `is_system`. A model must have `void`, `char`, `unsigned char`, `int`, `long` and
// `struct _IO_FILE`; it should have every built-in type, so that a person's program may use any.
const struct type *api_add_type(struct api *api, const struct type *model);
const struct type *api_add_typedef(struct api *api, const char *name, const struct type *target,
                                   bool is_system);
// Appends a field or an enumerator.
void api_add_member(struct api *api, const struct type *type, const struct member *member);
const struct type *api_pointer_to(struct api *api, const struct type *target, bool const_target);
const struct type *api_array_of(struct api *api, const struct type *element, uint32_t count);
const struct type *api_function_type(struct api *api, const struct type *result,
                                     const struct type *const *params, uint32_t count,
                                     bool variadic);
// Fills in `id`, `hash` and `shape`.
const struct function *api_add_function(struct api *api, const struct function *model);
void api_add_constant(struct api *api, const struct constant *constant);
void api_add_skipped(struct api *api, const struct skipped *skipped);
// Moves each function that has a reason, by its id, to the skipped list, and renumbers the rest.
void api_skip_functions(struct api *api, const char *const *reasons);
// Computes the shapes of types. Call it once every field and function is in.
void api_finish(struct api *api);

// These give NULL when there is none.
const struct type *api_type(const struct api *api, const char *name);
const struct function *api_function(const struct api *api, const char *name);

// For a finished model.
const struct constant *api_constant(struct api *api, const char *name);
const struct member *api_enumerator(struct api *api, const char *name);
const struct skipped *api_skipped(struct api *api, const char *name);

// Indexes of functions or constants.
struct selection {
    uint32_t *items;
    uint32_t count;
};

// Those of the first `count` indexes that pass a test. Each test is made only once for a model.
const struct selection *api_select(struct api *api, uint32_t count,
                                   bool (*passes)(const struct api *api, uint32_t index));

// Goes through the functions of a finished model whose names match a pattern, by name_matches.
struct api_search {
    const struct api *api;
    const char *pattern;
    size_t prefix_size; // Of what comes before its first wildcard.
    uint32_t next;
};

struct api_search api_search(struct api *api, const char *pattern);
// A search for every overload of a function, itself included.
struct api_search api_overloads(struct api *api, struct arena *arena,
                                const struct function *function);
// NULL after the last.
const struct function *api_next_match(struct api_search *search);

// Whether a shell pattern matches only private functions, and so is a wish for them.
bool api_asks_for_private(struct api *api, const char *pattern);

// Of the functions that can be called, how many are not macros.
uint32_t api_count_true_functions(const struct api *api);

// `api.json`.
struct api *api_load(const char *path, struct error *error);
bool api_save(const struct api *api, const char *path, struct error *error);

static inline bool type_is_integer(const struct type *type)
{
    return type->kind == TYPE_INT || type->kind == TYPE_ENUM || type->kind == TYPE_BOOL;
}

static inline bool type_is_record(const struct type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool type_is_byte(const struct type *type)
{
    return type->kind == TYPE_INT && type->size == 1;
}

static inline bool type_is_byte_or_void(const struct type *type)
{
    return type->kind == TYPE_VOID || type_is_byte(type);
}

static inline bool type_is_callback(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_FUNCTION;
}

// A pointer to anything but a function.
static inline bool type_is_data_pointer(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->target->kind != TYPE_FUNCTION;
}

// Whether it takes variable arguments, or a va_list.
static inline bool function_takes_more(const struct function *function)
{
    bool has_list = false;
    for (uint32_t i = 0; i < function->param_count; i++)
        has_list |= function->params[i].is_va_list;
    return function->variadic || has_list;
}

// Whether it is a pointer, or has one among its fields or elements.
bool type_holds_pointers(const struct type *type);
// Whether a pointer is to bytes or numbers, so that an array of them can be a table of rows.
bool type_holds_rows(const struct type *pointer);
// Whether a pointer is C's FILE*.
bool type_is_stream(const struct type *type);
// Its `enum callfuzz_class`.
uint8_t type_class(const struct type *type);
// For a `void*` under a name of its own, the typedef that gave it one; else NULL. Two such
// typedefs are two kinds of handle. With `is_pointee`, the handle is a pointer to the typedef.
const struct type *type_void_handle(const struct type *type);
// A name with "void" or "pointer" in it is only another way to write void*.
bool type_is_plain_void_name(const char *name);
// Whether two pointers lead, at the same depth, to two kinds of such handle. C lets that pass.
bool type_mixes_handles(const struct type *a, const struct type *b);
// Sets `is_pointee`, for api_finish.
void types_find_pointees(struct api *api);
// Whether a value of type `from` may be passed or stored as `to`.
bool type_accepts(const struct type *to, const struct type *from);
// Whether it is `bool`, or is named like one.
bool type_is_truth(const struct type *type);
// Whether a value of an enum only counts the other enumerators, or marks where they begin or end.
// It goes by names and positions.
bool type_is_sentinel(const struct type *type, int64_t value);
// The index of a field or an enumerator, or -1.
int type_member(const struct type *type, const char *name);
// The type of a field or an element of `type`, or of what it points to. NULL if there is none.
const struct type *type_step(const struct type *type, uint32_t step);
// For a step that exists: its field, or NULL when it is an element; and how many bytes it moves.
const struct member *type_step_field(const struct type *type, uint32_t step);
uint64_t type_step_offset(const struct type *type, uint32_t step);

#endif
