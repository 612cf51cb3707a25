// Making, changing and looking into values.
#ifndef PROG_VALUE_H
#define PROG_VALUE_H

#include "prog/prog.h"

// Each of these keeps the value's type and replaces the rest.
void value_set_zero(struct value *value);
void value_set_int(struct value *value, uint64_t bits);
void value_set_fixed(struct value *value, uint64_t bits);
// For VALUE_ADDRESS, VALUE_READ, VALUE_LENGTH, VALUE_SIZE, VALUE_ROWS and VALUE_END.
void value_set_reference(struct value *value, enum value_kind kind, struct stmt *stmt);
void value_set_callback(struct value *value, enum callback_behaviour behaviour);
void value_set_bytes(struct value *value, struct arena *arena, const void *bytes, size_t size);
// Ends at the first NUL. A string that is not fixed gets room to grow.
void value_set_string(struct value *value, struct arena *arena, const void *bytes, size_t size,
                      bool fixed);
// Zero items: one for each field, or `count` elements.
void value_set_group(struct value *value, struct arena *arena, uint32_t count);

// A deep copy. References stay as they are.
void value_copy(struct value *to, struct arena *arena, const struct value *from);
// A field or an element, which is made if the value is zero or bytes. NULL for other kinds.
struct value *value_item(struct value *value, struct arena *arena, uint32_t index);

// Whether it is VALUE_ZERO, or has nothing else in it.
bool value_is_blank(const struct value *value);
// The elements that an array's value spells out.
uint32_t value_length(const struct value *value);
// An integer's bits, and the ends of its range.
unsigned value_width(const struct value *value);
uint64_t value_min(const struct value *value);
uint64_t value_max(const struct value *value);
// Brings an integer into a range, as wire_fold does. In a wide one it lands near zero, since such a
// range mostly ends where the integer starts to cost time.
uint64_t value_fold(uint64_t bits, uint64_t low, uint64_t high);
// The capacity that a string has unless it says otherwise.
uint32_t value_usual_capacity(uint32_t length, bool fixed);

// Whether any bytes are a value of this type, so that it can be held as VALUE_BYTES.
bool type_is_plain_data(const struct type *type);

#endif
