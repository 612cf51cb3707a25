// Writes the part of the recorder that is particular to a library, and links it with the rest.
#include "learn/record/tap.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/compiler.h"
#include "learn/record/capture/abi.h"

#include <inttypes.h>

const struct function *tap_function(const struct api *api, uint64_t entry)
{
    const struct function *function =
        entry - TAP_RELAYS < api->function_count ? api->functions[entry - TAP_RELAYS] : NULL;
    // These are code in the test, and what they call is recorded.
    return function && !function->macro && !function->is_inline ? function : NULL;
}

static void write_entries(const struct api *api, struct buffer *out)
{
    buffer_format(out, ".text\n.balign %d\nrecorder_entries:\n", TAP_ENTRY_SIZE);
    for (uint32_t entry = 0; entry < TAP_RELAYS + api->function_count; entry++) {
        const struct function *function = tap_function(api, entry);
        buffer_format(out, ".balign %d\n", TAP_ENTRY_SIZE);
        if (function)
            buffer_format(out, ".globl \"%1$s\"\n.type \"%1$s\", @function\n\"%1$s\":\n",
                          function->name);
        buffer_format(out, "endbr64\nmovl $%u, %%r11d\njmp recorder_trampoline\n", entry);
    }
}

// As learn/record/preload/recorder.h declares them.
static void write_tables(const struct api *api, const char *folder, struct buffer *out)
{
    buffer_format(out, ".data\n.balign 8\nrecorder_function_count: .quad %u\nrecorder_functions:\n",
                  api->function_count);
    for (uint32_t i = 0; i < api->function_count; i++)
        buffer_format(out, ".quad .Lname%u, %" PRIu64 ", 0, 0, 0\n", i,
                      abi_stack_of_function(api->functions[i]));
    for (uint32_t i = 0; i < api->function_count; i++)
        buffer_format(out, ".Lname%u: .asciz \"%s\"\n", i,
                      tap_function(api, TAP_RELAYS + i) ? api->functions[i]->name : "");
    buffer_format(out, "recorder_socket: .asciz \"%s/socket\"\n", folder);
    buffer_format(out, "recorder_misses: .asciz \"%s/misses\"\n", folder);
    buffer_format(
        out,
        ".irp name, entries, function_count, functions, socket, misses\n.globl recorder_\\name\n"
        ".hidden recorder_\\name\n.endr\n.section .note.GNU-stack, \"\", @progbits\n");
}

bool tap_build(const struct api *api, const char *runtime, const char *folder, struct error *error)
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct process_result result = {0};
    write_entries(api, &text);
    write_tables(api, folder, &text);
    const char *source = arena_format(&arena, "%s/entries.s", folder);
    const char *object = arena_format(&arena, "%s/recorder.o", runtime);
    struct command command = {0};
    WORDS_ADD(&arena, &command.argv, process_find(&arena, "cc") ? "cc" : "clang", "-shared",
              "-Wl,-z,now", source, object, "-o", arena_format(&arena, "%s/recorder.so", folder));
    bool built =
        (file_exists(object) ||
         error_set(error, "%s is missing; tests can be recorded on x86-64 only", object)) &&
        file_write(source, text.data, text.size, error) && process_run(&command, &result, error) &&
        (result.status == 0 || error_set(error, "the recorder does not link:\n%s",
                                         compiler_excerpt(&arena, buffer_text(&result.messages))));
    process_result_free(&result);
    buffer_free(&text);
    arena_free(&arena);
    return built;
}
