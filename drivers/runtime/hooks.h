// Included before a rewritten test, in C or C++. Each macro stands for the constant that it is
// given, or for the value that the input has for that site. It includes no other header, as the
// test may still define macros for those.
#ifndef CALLFUZZ_HOOKS_H
#define CALLFUZZ_HOOKS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef __SIZE_TYPE__ callfuzz_size;

// Overwrites a number or an array.
void callfuzz_fill(unsigned site, void *value, callfuzz_size size);
// These give `data`, or what stands in for it until the input ends.
const void *callfuzz_bytes(unsigned site, const void *data, callfuzz_size *size);
const void *callfuzz_sized(unsigned site, const void *data, callfuzz_size size);
const char *callfuzz_string(unsigned site, const char *data);
// The contents of this file are to be fuzzed.
const char *callfuzz_path(const char *path);
// Ends the input if the pointer is NULL or unset, unless it is so in the unchanged test.
void callfuzz_handle(unsigned site, const volatile void *pointer);
// For the address of a pointer that the library is to set, which it gives back.
void *callfuzz_output(void *variable);
// While it is on, a failed check ends the input, whatever is done with others. Gives `is_on`.
int callfuzz_strict(int is_on);
// A check has failed. With a `file`, this may leave the test.
void callfuzz_fail(const char *file, int line, const char *message);
// Declares a test of Tizen's TCT. The other two functions may be NULL.
void callfuzz_tct_add(const char *name, int (*test)(void), void (*startup)(void),
                      void (*cleanup)(void));

#ifdef __cplusplus
}
#endif

#ifndef CALLFUZZ_IS_RUNTIME

// Tests have checks of their own, which end the process. These end only the input.
#pragma redefine_extname abort callfuzz_abort
#pragma redefine_extname exit callfuzz_exit
#pragma redefine_extname __assert_fail callfuzz_assert_fail

#define CALLFUZZ_KEPT                                                                              \
    for (int callfuzz_on = callfuzz_strict(1); callfuzz_on; callfuzz_on = callfuzz_strict(0))
#define CALLFUZZ_FILL(site, array) callfuzz_fill(site, (void *)(array), sizeof(array));
#define CALLFUZZ_ARRAY(site, array)                                                                \
    (*(__typeof__(array) *)callfuzz_sized(site, array, sizeof(array)))
#define CALLFUZZ_OUTPUT(site, address) ((__typeof__(address))callfuzz_output((void *)(address)))
#define CALLFUZZ_STRING(site, ...) ((char *)callfuzz_string(site, __VA_ARGS__))

#ifndef __cplusplus

#define CALLFUZZ_LITERAL(site, text) ((char *)callfuzz_sized(site, text, sizeof(text) - 1))
#define CALLFUZZ_NUMBER(site, ...)                                                                 \
    __extension__({                                                                                \
        __auto_type callfuzz_value = __VA_ARGS__;                                                  \
        callfuzz_fill(site, &callfuzz_value, sizeof callfuzz_value);                               \
        callfuzz_value;                                                                            \
    })
#define CALLFUZZ_HANDLE(site, ...)                                                                 \
    __extension__({                                                                                \
        __auto_type callfuzz_pointer##site = __VA_ARGS__;                                          \
        callfuzz_handle(site, (const volatile void *)callfuzz_pointer##site);                      \
        callfuzz_pointer##site;                                                                    \
    })
#define CALLFUZZ_PATH(site, ...) ((char *)callfuzz_path(__VA_ARGS__))

#else

// Where a standard type is needed, the macro names it, since by then the test has included it.
namespace callfuzz
{

template <class Number> Number number(unsigned site, Number value)
{
    callfuzz_fill(site, &value, sizeof value);
    return value;
}

template <class Text> Text text(unsigned site, const Text &own)
{
    callfuzz_size size = own.size();
    const void *data = callfuzz_bytes(site, own.data(), &size);
    return Text(static_cast<const char *>(data), size);
}

// For a string that lasts, to which the test may keep a pointer.
template <unsigned site, class Text> const Text &object(const Text &own)
{
    static Text kept;
    Text value = text(site, own);
    if (value != own && value != kept)
        kept = value;
    return value == own ? own : kept;
}

template <class Vector> Vector list(unsigned site, const Vector &own)
{
    callfuzz_size size = own.size() * sizeof *own.data();
    auto *data = static_cast<decltype(own.data())>(callfuzz_bytes(site, own.data(), &size));
    return Vector(data, data + size / sizeof *data);
}

template <class Result>
Result suffixed(unsigned site, Result (*make)(const char *, callfuzz_size), const char *own,
                callfuzz_size size)
{
    const void *data = callfuzz_bytes(site, own, &size);
    return make(static_cast<const char *>(data), size);
}

template <class Pointer> Pointer handle(unsigned site, Pointer pointer)
{
    callfuzz_handle(site, (const volatile void *)pointer); // It may point to a function.
    return pointer;
}

template <class Owner> Owner &&owner(unsigned site, Owner &&own)
{
    callfuzz_handle(site, own ? "" : nullptr);
    return static_cast<Owner &&>(own);
}

template <class Text> auto path(const Text &own) -> decltype(own.c_str(), own)
{
    callfuzz_path(own.c_str());
    return own;
}

template <class Char> Char *path(Char *own)
{
    callfuzz_path(own);
    return own;
}

} // namespace callfuzz

#define CALLFUZZ_LITERAL(site, text) ((const char *)callfuzz_sized(site, text, sizeof(text) - 1))
#define CALLFUZZ_NUMBER(site, ...) ::callfuzz::number(site, __VA_ARGS__)
#define CALLFUZZ_TEXT(site, ...) ::callfuzz::text<::std::string>(site, __VA_ARGS__)
#define CALLFUZZ_OBJECT(site, ...) ::callfuzz::object<site>(__VA_ARGS__)
#define CALLFUZZ_LIST(site, type, ...) ::callfuzz::list(site, ::std::vector<type> __VA_ARGS__)
#define CALLFUZZ_SUFFIXED(site, make, text) ::callfuzz::suffixed(site, make, text, sizeof(text) - 1)
#define CALLFUZZ_HANDLE(site, ...) ::callfuzz::handle(site, __VA_ARGS__)
#define CALLFUZZ_OWNER(site, ...) ::callfuzz::owner(site, __VA_ARGS__)
#define CALLFUZZ_PATH(site, ...) ::callfuzz::path(__VA_ARGS__)

#endif
#endif
#endif
