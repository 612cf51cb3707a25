// What the thunks are written with. protocol/thunk.h says why every name has a prefix.

//= thunk_macros
#pragma pack()
#define CALLFUZZ_PLAIN static __attribute__((__no_sanitize_address__))
#define CALLFUZZ_BARE CALLFUZZ_PLAIN __attribute__((__nodebug__))
#define CALLFUZZ_BOX(cf_type) struct __attribute__((__packed__, __may_alias__)) { cf_type cf_value; }
#define CALLFUZZ_ARG(cf_type, cf_index) ((CALLFUZZ_BOX(cf_type) *)cf_args[cf_index])->cf_value
typedef CALLFUZZ_BOX(void *) callfuzz_pointer;
#define CALLFUZZ_FOUR(cf_array, cf_at) callfuzz_extras.cf_array[cf_at], callfuzz_extras.cf_array[cf_at + 1], callfuzz_extras.cf_array[cf_at + 2], callfuzz_extras.cf_array[cf_at + 3]
#define CALLFUZZ_EXTRAS CALLFUZZ_FOUR(cf_words, 0), CALLFUZZ_FOUR(cf_words, 4), CALLFUZZ_FOUR(cf_words, 8), CALLFUZZ_FOUR(cf_words, 12), CALLFUZZ_FOUR(cf_doubles, 0), CALLFUZZ_FOUR(cf_doubles, 4)
#define CALLFUZZ_SIZE(cf_thing, cf_bytes) _Static_assert(sizeof(cf_thing) == cf_bytes, "the compiler and libclang disagree on a size")
//=
