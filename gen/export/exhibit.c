// What a reproducer needs in order to show a fault that is no crash, or that takes a failure.
#include "gen/export/parts.h"

#include "gen/export/preamble.h"
#include "prog/generate/release.h"
#include "prog/text/text.h"

#include <inttypes.h>

static const struct shared_fault *fault_of(const struct exporter *exporter)
{
    static const struct shared_fault none;
    return exporter->request->fault && !exporter->is_driver ? exporter->request->fault : &none;
}

void export_explain(const struct exporter *exporter, bool has_asan, struct buffer *out)
{
    const struct shared_fault *fault = fault_of(exporter);
    if (fault->kind == FAULT_LEAK)
        preamble_comment(out, "LeakSanitizer reports the leak as the program ends.");
    if (fault->kind != FAULT_UNINITIALISED)
        return;
    preamble_comment(out,
                     "Run it with each of these, which choose what fresh memory holds, and compare "
                     "what it does. Valgrind shows the fault too, in a build with no sanitizer.");
    // To bind a function at its first call would write over the stack.
    for (int is_zero = 0; is_zero < 2; is_zero++)
        buffer_format(out, "//   LD_BIND_NOW=1 %s=%d\n",
                      has_asan ? "ASAN_OPTIONS=max_malloc_fill_size=4194304:malloc_fill_byte"
                               : "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb",
                      (is_zero ? 0 : 0xbe) ^ (has_asan ? 0 : 0xff));
}

bool export_is_exhibited(const struct exporter *exporter, const struct stmt *stmt)
{
    const struct shared_fault *fault = fault_of(exporter);
    // A result that was dropped would be a leak of the program's own.
    return fault->kind == FAULT_LEAK ? stmt->type->size >= sizeof(void *)
                                     : fault->aspect && fault->object == stmt->index;
}

void export_before_call(struct exporter *exporter, const struct stmt *call)
{
    if (fault_of(exporter)->kind == FAULT_UNINITIALISED)
        exporter_line(exporter, "%s();", export_helper(exporter, "dirty_stack"));
    if (!stmt_has_failure(call) || exporter->is_driver)
        return;
    export_helper(exporter, "failures");
    exporter_line(exporter, "%s(%u, %u); // Fail %s %u.", export_helper(exporter, "fail_at"),
                  call->variant, call->count, text_failure_names[call->variant], call->count);
}

static void forget_released(struct exporter *exporter, const struct stmt *call)
{
    struct letting_go list[SCRUTINY_RELEASES];
    uint32_t count = release_list(exporter->prog, exporter->request->rules, list);
    for (uint32_t i = 0; i < count; i++) {
        const struct stmt *object = exporter->prog->stmts[list[i].object];
        if (list[i].call != call->index || !exporter_object(exporter, object)->name)
            continue;
        exporter_include(exporter, "string.h");
        exporter_line(exporter, "memset(%s, 0, %" PRIu64 "); // It has been released.",
                      export_object_address(exporter, object, NULL), stmt_unit_size(object));
    }
}

static void show(struct exporter *exporter, const struct shared_fault *fault)
{
    const struct stmt *object = exporter->prog->stmts[fault->object];
    if (!exporter_object(exporter, object)->name)
        return;
    const char *start = fault->aspect == ASPECT_VALUE
                            ? export_object_address(exporter, object, NULL)
                            : export_operand(exporter, object).text;
    if (fault->aspect == ASPECT_TEXT)
        exporter_line(exporter, "%s(%s);", export_helper(exporter, "show_text"), start);
    else
        exporter_line(exporter, "%s(%s, %" PRId64 ", %u);", export_helper(exporter, "show_bytes"),
                      start, fault->object_offset, fault->object_size);
}

void export_after_call(struct exporter *exporter, const struct stmt *call)
{
    const struct shared_fault *fault = fault_of(exporter);
    if (stmt_has_failure(call) && !exporter->is_driver)
        exporter_line(exporter, "%s(0, 0);", export_helper(exporter, "fail_at"));
    if (fault->kind == FAULT_LEAK)
        forget_released(exporter, call);
    if (fault->aspect && fault->statement == call->index && fault->object < exporter->prog->count)
        show(exporter, fault);
    if (fault->aspect != ASPECT_OUTPUT || fault->statement != call->index)
        return;
    for (uint32_t i = 0; i < call->index; i++) {
        const struct stmt *file = exporter->prog->stmts[i];
        if (file->kind == STMT_FILE && file->variant <= FILE_DESCRIPTOR)
            exporter_line(exporter, "%s(\"" WIRE_FILE_NAME "\");",
                          export_helper(exporter, "show_file"), i);
    }
}

const char *export_ending(struct exporter *exporter)
{
    if (fault_of(exporter)->kind != FAULT_LEAK)
        return "return 0;";
    return TEXT(exporter, "%s();\n    exit(0); // With the variables still in use.",
                export_helper(exporter, "clear_stack"));
}
