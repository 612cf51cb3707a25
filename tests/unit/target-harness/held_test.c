// With a mutator attached, a fault is held and the harness carries on. The test takes the mutator's
// part, and afl-showmap that of afl-fuzz.
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "runner/sharing.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <string.h>

static struct shared *shared;
static int shared_fd;
static const char *inputs, *maps;

static void add_input(const char *name)
{
    const char *path = arena_format(&rig.arena, "%s/%s", inputs, name);
    assert_true(file_write(path, rig.binary.data, rig.binary.size, NULL));
}

static void add_deed(const char *deed)
{
    rig_pack(&rig, rig_deed(&rig, deed));
    add_input(deed);
}

// Runs the folder of inputs, or one of them. Returns what afl-showmap and the harness printed.
static const char *show_map(const char *name)
{
    struct arena *arena = &rig.arena;
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(arena, &command.argv, "afl-showmap", "-r", "-t", name ? "500" : "20000");
    if (name)
        WORDS_ADD(arena, &command.argv, "-o", "/dev/null", "--", rig.harness,
                  arena_format(arena, "%s/%s", inputs, name));
    else
        WORDS_ADD(arena, &command.argv, "-i", inputs, "-o", maps, "--", rig.harness);
    words_add(arena, &command.environment, arena_format(arena, SHARED_VARIABLE "=%d", shared_fd));
    assert_true(process_run(&command, &result, NULL));
    const char *text =
        arena_format(arena, "%s%s", buffer_text(&result.output), buffer_text(&result.messages));
    process_result_free(&result);
    return text;
}

static const char *map_of(const char *name)
{
    struct buffer map = {0};
    assert_true(file_read(arena_format(&rig.arena, "%s/%s", maps, name), SIZE_MAX, &map, NULL));
    const char *text = arena_format(&rig.arena, "%s", buffer_text(&map));
    buffer_free(&map);
    return text;
}

static void faults_are_held_and_leave_one_trace(void **state)
{
    (void)state;
    add_deed("COUNT");
    add_deed("ABORT");
    add_deed("READ_NULL");
    rig.binary.data[WIRE_HEADER_SIZE] ^= 1;
    add_input("damaged");
    rig.binary.data[WIRE_HEADER_SIZE] ^= 1;
    show_map(NULL);

    assert_int_equal(shared->outcomes[OUTCOME_DONE], 1);
    assert_int_equal(shared->outcomes[OUTCOME_REFUSED], 1);
    assert_int_equal(shared->held_count, 2);
    assert_int_equal(shared->retired, 0);
    size_t i = shared->held[0].fault.kind == FAULT_NULL ? 0 : 1;
    assert_int_equal(shared->held[i].fault.kind, FAULT_NULL);
    assert_int_equal(shared->held[1 - i].fault.kind, FAULT_ABORT);
    assert_int_equal(shared->held[i].input.size, rig.binary.size);
    assert_memory_equal(shared->held[i].input.data, rig.binary.data, rig.binary.size);
    assert_string_equal(map_of("damaged"), "000001:1\n");
    assert_string_equal(map_of("READ_NULL"), map_of("damaged"));
    assert_string_equal(map_of("ABORT"), map_of("damaged"));
    assert_string_not_equal(map_of("COUNT"), map_of("damaged"));
}

static void damage_is_found_by_the_end_of_a_program(void **state)
{
    (void)state;
    rig_pack(&rig, "<0> load enum deed = OVERFLOW_HEAP; call act (<0>);"
                   "<1> load enum deed = EXIT; call act (<1>)");
    add_input("overflow");
    show_map(NULL);
    assert_int_equal(shared->held_count, 1);
    assert_int_equal(shared->held[0].fault.kind, FAULT_HEAP_OVERFLOW);
}

static void the_fatal_input_kills(void **state)
{
    (void)state;
    add_deed("READ_NULL");
    shared->fatal_input = hash_bytes(rig.binary.data, rig.binary.size, 0);
    const char *text = show_map("READ_NULL");
    assert_non_null(strstr(text, "null pointer in statement 1, act"));
    assert_non_null(strstr(text, "killed by signal 11"));
    assert_int_equal(shared->held_count, 0);
}

static void a_hang_is_held_unless_it_is_fatal(void **state)
{
    (void)state;
    add_deed("SPIN");
    shared->timeout_ms = 10;
    show_map(NULL);
    assert_int_equal(shared->held_count, 1);
    assert_int_equal(shared->held[0].fault.kind, FAULT_TIMEOUT);
    shared->fatal_input = hash_bytes(rig.binary.data, rig.binary.size, 0);
    assert_non_null(strstr(show_map("SPIN"), "Program timed off"));
    assert_int_equal(shared->held_count, 1);
}

static int attach(void **state)
{
    static unsigned number;
    (void)state;
    inputs = arena_format(&rig.arena, "%s/inputs%u", rig.folder, ++number);
    maps = arena_format(&rig.arena, "%s/maps%u", rig.folder, number);
    shared = sharing_open(&shared_fd, NULL);
    return !shared || fcntl(shared_fd, F_SETFD, 0) != 0 || !file_make_folder(inputs, NULL);
}

static int detach(void **state)
{
    (void)state;
    sharing_close(shared, shared_fd);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(faults_are_held_and_leave_one_trace, attach, detach),
        cmocka_unit_test_setup_teardown(damage_is_found_by_the_end_of_a_program, attach, detach),
        cmocka_unit_test_setup_teardown(the_fatal_input_kills, attach, detach),
        cmocka_unit_test_setup_teardown(a_hang_is_held_unless_it_is_fatal, attach, detach),
    };
    return RUN_GROUP("tests", tests, RIG_SHARED);
}
