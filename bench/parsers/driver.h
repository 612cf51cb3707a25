// What the drivers of parsers.sh share. Each is empty without its library's header, so that the
// static checks pass on a machine that lacks it.
#ifndef BENCH_PARSERS_DRIVER_H
#define BENCH_PARSERS_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C"
#endif
    int
    LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
