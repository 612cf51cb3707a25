// The numbers inside raw bytes, as text: floats, 128-bit integers, complex numbers, and arrays.
#ifndef PROG_TEXT_NUMBER_H
#define PROG_TEXT_NUMBER_H

#include "prog/text/scan.h"

struct number_format {
    uint32_t size; // Of one number; 0 when the bytes are not known to be numbers.
    bool is_float;
    bool is_signed;
    bool is_list; // The type holds several.
};

struct number_format number_format_of(const struct type *type);
// Appends one number. False if the text would not read back as the same bytes, as for most NaNs.
bool number_print(struct number_format format, const uint8_t *bytes, struct buffer *out);
// The same for people only: it never fails, and ignores a long double's padding.
void number_print_roughly(struct number_format format, const uint8_t *bytes, struct buffer *out);
// Appends the bytes of the number that comes next.
bool number_scan(struct number_format format, struct scanner *scanner, struct buffer *out);
// Whether a number can be written for an integer of `width` bits. As in C, either sign will do.
bool number_fits(__int128 number, unsigned width);
// Whether `size` bytes are a float that is a NaN, or beyond what 32 bits can count.
bool number_is_extreme(struct number_format format, const uint8_t *bytes, size_t size);
// Stores a number in a float's bytes.
void number_store_float(struct number_format format, long double number, uint8_t *bytes);
// Zeroes the padding of each long double in `size` bytes, which holds whatever was there before.
void number_clear_padding(struct number_format format, uint8_t *bytes, size_t size);

#endif
