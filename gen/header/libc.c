#include "gen/header/libc.h"

#include <fnmatch.h>

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool libc_has_header(const char *name)
{
    return matches("@(arpa|asm|asm-generic|bits|gnu|linux|net|netinet|netpacket|sanitizer|sys)/*",
                   name) ||
           matches("@(aio|alloca|argp|arm_*|assert|byteswap|complex|cpuid|ctype|dirent|dlfcn|elf|"
                   "endian|err|errno|error|execinfo|fcntl|features|fenv|float|fnmatch|fts|ftw|"
                   "getopt|glob|grp|iconv|ifaddrs|*intrin|inttypes|iso646|langinfo|libgen|libintl|"
                   "limits|link|locale|malloc|math|memory|mm_malloc|mqueue|netdb|nl_types|obstack|"
                   "paths|poll|pthread|pty|pwd|regex|resolv|sched|search|semaphore|setjmp|signal|"
                   "spawn|stdalign|stdarg|stdatomic|stdbit|stdbool|stdc-predef|stdckdint|stddef|"
                   "stdint|stdio|stdio_ext|stdlib|stdnoreturn|string|strings|syscall|sysexits|"
                   "syslog|termios|tgmath|threads|time|uchar|ucontext|unistd|unwind|utime|utmp|"
                   "utmpx|values|wchar|wctype|wordexp).h",
                   name);
}

bool libc_has_library(const char *name)
{
    return matches("@(c|m|dl|pthread|rt|util|resolv|atomic|gcc|gcc_s|stdc++|c++)", name);
}

bool libc_is_include_root(const char *folder)
{
    return fnmatch("/usr?(/local)/include", folder, FNM_EXTMATCH) == 0 ||
           fnmatch("/usr/include/*-linux-*", folder, FNM_PATHNAME) == 0;
}
