// What the C generated for one library gives the harness, and the one thing it takes.
//
// This is compiled beside any library's headers, so it includes nothing and prefixes every name.
#ifndef CALLFUZZ_THUNK_H
#define CALLFUZZ_THUNK_H

// All that the harness needs to know of a type, besides its size.
enum callfuzz_class {
    CALLFUZZ_OTHER,
    CALLFUZZ_SIGNED,
    CALLFUZZ_UNSIGNED,
    CALLFUZZ_POINTER,
};

enum {
    // Stubs of one type, so that callbacks of that type can behave differently in one program.
    CALLFUZZ_STUBS = 4,
};

struct callfuzz_operand {
    unsigned cf_size; // 0 for void.
    unsigned char cf_class;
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
};

struct callfuzz_library {
    const struct callfuzz_function *cf_functions; // In the order of `api.json`.
    unsigned cf_function_count;
    const struct callfuzz_type *cf_types;
    unsigned cf_type_count;
};

extern const struct callfuzz_library callfuzz_library __attribute__((visibility("hidden")));

// The body of stub `cf_stub` of cf_types[cf_type]. The stub zeroes its result first, and passes
// the addresses of its arguments. This call may not return.
void callfuzz_callback(unsigned cf_type, unsigned cf_stub, void *cf_result, void *const *cf_args)
    __attribute__((visibility("hidden")));

#endif
