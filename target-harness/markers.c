// Built twice, as data-begin.o and data-end.o. The linker keeps the parts of each section in the
// order of its inputs, so the two bracket all that the thunks and static libraries put there.
#ifndef MARKER_SIDE
#define MARKER_SIDE "begin"
#endif

#define MARKER_NAME(name) "callfuzz_" name "_" MARKER_SIDE
// clang-format off
#define MARKER(name, section)                                                                      \
    __asm__(".pushsection " section "\n"                                                           \
            ".globl " MARKER_NAME(name) "\n.hidden " MARKER_NAME(name) "\n"                        \
            MARKER_NAME(name) ": .skip 16\n.popsection\n")
// clang-format on

MARKER("text", ".text");
MARKER("cold", ".text.unlikely, \"ax\"");
MARKER("hot", ".text.hot, \"ax\"");
MARKER("data", ".data");
MARKER("bss", ".bss");
__asm__(".comm " MARKER_NAME("common") ", 16, 16\n.hidden " MARKER_NAME("common") "\n");
