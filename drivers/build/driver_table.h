// The table of drivers that the runtime is linked with, as C.
#ifndef DRIVERS_BUILD_DRIVER_TABLE_H
#define DRIVERS_BUILD_DRIVER_TABLE_H

#include "drivers/suite.h"

void driver_table_write(const struct suite *suite, struct buffer *out);

#endif
