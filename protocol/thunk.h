// What the C generated for one library gives the harness, and what it takes.
//
// This is compiled beside any library's headers, so it includes nothing and prefixes every name.
#ifndef CALLFUZZ_THUNK_H
#define CALLFUZZ_THUNK_H

#ifdef __cplusplus
extern "C" {
#endif

// All that the harness needs to know of a type, besides its size.
enum callfuzz_class {
    CALLFUZZ_OTHER,
    CALLFUZZ_SIGNED,
    CALLFUZZ_UNSIGNED,
    CALLFUZZ_POINTER,
};

enum {
    // Stubs of one type, so that callbacks of that type can behave differently in one program.
    CALLFUZZ_STUBS = 6,
    CALLFUZZ_WORDS = 16, // These two fill the registers that take arguments.
    CALLFUZZ_DOUBLES = 8,
    CALLFUZZ_NO_ROLE = -1,
};

// What a callback of some type can do.
enum callfuzz_ability {
    CALLFUZZ_READS = 1,
    CALLFUZZ_WRITES = 2,
    CALLFUZZ_ALLOCATES = 4,
    CALLFUZZ_COUNTS = 8,  // Its result is how much it has written.
    CALLFUZZ_UNSURE = 16, // Its parameters could well be for something else.
    CALLFUZZ_MOVES = 32,  // It takes an offset.
    CALLFUZZ_TELLS = 64,  // It takes no number, and gives one.
};

// Which of its parameters are for that. A size may be multiplied by a count of the same type. A
// buffer without a size is a pointer that the callback sets to its own data.
struct callfuzz_roles {
    unsigned cf_kinds;
    int cf_buffer, cf_size, cf_count;
};

struct callfuzz_operand {
    unsigned cf_size; // 0 for void.
    unsigned char cf_class;
};

// Which of its parameters are an offset, and SEEK_SET, SEEK_CUR or SEEK_END as an int.
struct callfuzz_motion {
    int cf_offset, cf_whence;
    struct callfuzz_operand cf_distance; // The offset's type.
    unsigned char cf_gives_position;     // Its result can be one, and is no mere status.
};

struct callfuzz_function {
    const char *cf_name;
    unsigned long long cf_hash;
    unsigned cf_shape;
    // Reads argument i from cf_args[i] and stores the result. Neither need be aligned.
    void (*cf_call)(void *cf_result, void *const *cf_args);
    struct callfuzz_operand cf_result;
    unsigned cf_param_count;
    const struct callfuzz_operand *cf_params;
    // It takes an object through which the API lets a caller catch errors with setjmp, so an
    // abort() means that the caller did not, and is no fault.
    unsigned char cf_reports_by_jump;
};

// A complete struct or union, or a function type. Only types that are their own `canon` are listed.
struct callfuzz_type {
    unsigned long long cf_hash;
    unsigned cf_shape;
    // The rest is for function types. A stub is null where C cannot spell the type.
    void (*cf_stubs[CALLFUZZ_STUBS])(void);
    struct callfuzz_operand cf_result;
    struct callfuzz_roles cf_roles;
    struct callfuzz_operand cf_size;
    struct callfuzz_motion cf_motion;
};

struct callfuzz_library {
    const struct callfuzz_function *cf_functions; // In the order of `api.json`.
    unsigned cf_function_count;
    const struct callfuzz_type *cf_types;
    unsigned cf_type_count;
};

extern const struct callfuzz_library callfuzz_library __attribute__((visibility("hidden")));

// What a thunk passes as variable arguments. Integers and pointers travel apart from doubles, so
// these reach the function in the right order whatever their mix.
struct callfuzz_extras {
    long cf_words[CALLFUZZ_WORDS];
    double cf_doubles[CALLFUZZ_DOUBLES];
    // A thunk of C++ sets the first while it makes the call's locals, and the second if it catches
    // an exception. The result is then zero.
    unsigned char cf_is_preparing, cf_has_caught;
};

extern struct callfuzz_extras callfuzz_extras __attribute__((visibility("hidden")));

// The body of stub `cf_stub` of cf_types[cf_type]. The stub zeroes its result first, and passes
// the addresses of its arguments. This call may not return.
void callfuzz_callback(unsigned cf_type, unsigned cf_stub, void *cf_result, void *const *cf_args)
    __attribute__((visibility("hidden")));

#ifdef __cplusplus
void callfuzz_init(void); // The user's, which is to have this name whatever its language.
}
#endif

#endif
