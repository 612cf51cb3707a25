#include "campaign/afl/instance.h"

#include "base/hash.h"
#include "base/table.h"
#include "prog/refine/seeds.h"
#include "protocol/backlog.h"
#include "protocol/effort.h"
#include "protocol/spares.h"
#include "protocol/wire.h"
#include "runner/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// afl-fuzz starts the name of every input so, and refuses to resume from a queue with any other.
#define INPUT_PREFIX "id:"
// Where it keeps the old queue while it resumes.
#define OLD_QUEUE "_resume"

enum {
    STATS_LIMIT = 16 << 20,
    PULSE_BYTES = 256,  // Of the end of callfuzz_outcomes: about ten rows.
    PULSE_SECONDS = 20, // An instance adds a row every two, unless its programs are very slow.
};

struct pulse_row {
    double time, programs;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Appends the inputs in those folders of an instance whose names start with `kind`.
static void list_inputs(const char *instance, const char *kind, struct arena *arena,
                        struct file_list *list)
{
    struct file_list folders = {0};
    file_list(instance, arena, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct file_list files = {0};
        if (starts_with(file_name(folders.paths[i]), kind))
            file_list(folders.paths[i], arena, &files);
        for (size_t j = 0; j < files.count; j++)
            if (starts_with(file_name(files.paths[j]), INPUT_PREFIX))
                ARENA_PUSH(arena, list->paths, list->count, files.paths[j]);
    }
}

void instance_queue(const char *instance, struct arena *arena, struct file_list *list)
{
    size_t before = list->count;
    list_inputs(instance, "queue", arena, list);
    if (list->count == before)
        list_inputs(instance, OLD_QUEUE, arena, list);
    list_inputs(instance, BACKLOG_FOLDER, arena, list);
}

bool instance_has_inputs(const char *instance)
{
    static const char *const kinds[] = {"queue", OLD_QUEUE, BACKLOG_FOLDER, "crashes", "hangs"};
    struct arena arena = {0};
    struct file_list inputs = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        list_inputs(instance, kinds[i], &arena, &inputs);
    arena_free(&arena);
    return inputs.count > 0;
}

// The number after `key`, in a file's name or in fuzzer_stats; 0 when there is none.
static double number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    if (!found)
        return 0;
    found += strlen(key);
    double number = strtod(found + strspn(found, " :"), NULL);
    return number > 0 && number < (double)INT64_MAX ? number : 0;
}

static const char *read_stats(const char *instance, struct arena *arena)
{
    struct buffer stats = {0};
    if (!file_read(file_join(arena, instance, "fuzzer_stats"), STATS_LIMIT, &stats, NULL))
        stats.size = 0;
    return buffer_finish(&stats, arena);
}

// afl-fuzz rewrites its figures once a minute, but the name of a new program may be more recent.
static void add_speed(struct totals *totals, const char *stats, size_t first_queued)
{
    double executions = number_after(stats, "\nexecs_done");
    double speed = number_after(stats, "\nexecs_per_sec");
    for (size_t i = first_queued; i < totals->queue.count; i++) {
        const char *name = file_name(totals->queue.paths[i]);
        double count = number_after(name, ",execs");
        double milliseconds = number_after(name, ",time");
        if (count > executions && milliseconds > 0) {
            executions = count;
            speed = 1000 * count / milliseconds;
        }
    }
    totals->executions += (uint64_t)executions;
    totals->executions_per_second += speed;
}

// An entry that breaks a later rule counts for nothing, so its mended copy stands in for it.
static void prefer_mended(const char *instance, struct arena *arena, struct file_list *queue,
                          size_t first)
{
    struct file_list mended = {0};
    struct table by_name = {0};
    file_list(file_join(arena, instance, MENDED_FOLDER), arena, &mended);
    for (size_t i = 0; i < mended.count; i++)
        table_put(&by_name, hash_text(file_name(mended.paths[i]), 0), (void *)mended.paths[i]);
    for (size_t i = first; mended.count && i < queue->count; i++) {
        char *copy = table_get(&by_name, hash_text(file_name(queue->paths[i]), 0));
        queue->paths[i] = copy ? copy : queue->paths[i];
    }
    table_free(&by_name);
}

struct totals instance_totals(const char *out, struct arena *arena)
{
    struct totals totals = {0};
    struct file_list instances = {0};
    file_list(out, arena, &instances);
    double varying = 0;
    double found = 0;
    for (size_t i = 0; i < instances.count; i++) {
        const char *instance = instances.paths[i];
        size_t first_queued = totals.queue.count;
        instance_queue(instance, arena, &totals.queue);
        prefer_mended(instance, arena, &totals.queue, first_queued);
        list_inputs(instance, "crashes", arena, &totals.crashes);
        list_inputs(instance, "hangs", arena, &totals.hangs);

        const char *stats = read_stats(instance, arena);
        add_speed(&totals, stats, first_queued);
        varying += number_after(stats, "\nvar_byte_count");
        found += number_after(stats, "\nedges_found");
    }
    totals.stability = found > 0 ? 100 * (1 - MIN_OF(varying, found) / found) : 100;
    return totals;
}

// Reads the row after the next line end, unless it is still being written.
static bool next_row(const char **text, struct pulse_row *row)
{
    const char *line = strchr(*text, '\n');
    if (!line || !strchr(++line, '\n'))
        return false;
    char *end = NULL;
    row->time = strtod(line, &end);
    row->programs = *end == ',' ? strtod(end + 1, NULL) : 0;
    *text = line;
    return true;
}

// afl-fuzz's own figures are up to a minute old, so this goes by the mutator's log.
struct pulse instance_pulse(const char *instance)
{
    char tail[PULSE_BYTES + 2] = "\n";
    char *path = memory_format("%s/callfuzz_outcomes", instance);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return (struct pulse){0};
    off_t start = MAX_OF(lseek(fd, 0, SEEK_END) - PULSE_BYTES, 0);
    bool has_text = pread(fd, tail + 1, PULSE_BYTES, start) > 0;
    close(fd);
    struct pulse_row first = {0}, last = {0};
    const char *text = tail + (start > 0);
    for (struct pulse_row row; has_text && next_row(&text, &row); last = row)
        if (row.programs < last.programs || row.time > last.time + PULSE_SECONDS)
            first = row; // The first of a run.
    struct pulse pulse = {.is_alive = last.time + PULSE_SECONDS >= (double)time(NULL)};
    if (pulse.is_alive && last.time > first.time)
        pulse.speed = (last.programs - first.programs) / (last.time - first.time);
    return pulse;
}

static bool check_folder(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode) || access(path, R_OK | X_OK) == 0)
        return true;
    return error_set(error, "cannot read %s: %s; run this as its owner, or let others read it",
                     path, strerror(errno));
}

bool instance_check_readable(const char *out, struct error *error)
{
    struct arena arena = {0};
    struct file_list instances = {0};
    file_list(out, &arena, &instances);
    bool readable = check_folder(out, error);
    for (size_t i = 0; readable && i < instances.count; i++)
        readable = check_folder(instances.paths[i], error) &&
                   check_folder(file_join(&arena, instances.paths[i], "queue"), error);
    arena_free(&arena);
    return readable;
}

bool instance_put(const char *instance, const char *path, const struct buffer *program,
                  struct error *error)
{
    // A part that stayed in the queue under another name would stop afl-fuzz.
    char *staged = memory_format("%s/.incoming", instance);
    bool written =
        file_write(staged, program->data, program->size, error) && file_move(staged, path, error);
    free(staged);
    return written;
}

// The folder from which afl-fuzz will resume.
static const char *queue_folder(const char *instance, struct arena *arena)
{
    const char *old = file_join(arena, instance, OLD_QUEUE);
    return file_exists(old) ? old : file_join(arena, instance, "queue");
}

bool instance_enqueue(const char *instance, const struct buffer *program, struct error *error)
{
    struct arena arena = {0};
    const char *folder = queue_folder(instance, &arena);
    const char *path = arena_format(&arena, "%s/" BACKLOG_NEW ",orig:%016" PRIx64, folder,
                                    hash_bytes(program->data, program->size, 0));
    bool added = file_make_folder(folder, error) && instance_put(instance, path, program, error);
    arena_free(&arena);
    return added;
}

// The names put the user's seeds first, and ours in no order, so that any part is a fair sample.
bool instance_enqueue_seed(const char *instance, const char *seed, uint64_t hash,
                           struct error *error)
{
    struct arena arena = {0};
    const char *folder = queue_folder(instance, &arena);
    const char *path = arena_format(&arena, "%s/" BACKLOG_NEW "%c%016" PRIx64 ",orig:%.150s",
                                    folder, seeds_is_ours(seed) ? '_' : '+', hash, file_name(seed));
    bool added = file_make_folder(folder, error) && file_share(seed, path, error);
    arena_free(&arena);
    return added;
}

// Where a resume was cut short, afl-fuzz deletes the new queue and trusts the old one, of which it
// may already have removed a part. So the old one gets whatever it lacks.
static bool complete_old_queue(const char *instance, struct arena *arena, struct error *error)
{
    struct file_list inputs = {0};
    list_inputs(instance, OLD_QUEUE, arena, &inputs);
    size_t old_count = inputs.count;
    list_inputs(instance, "queue", arena, &inputs);

    struct table seen = {0};
    struct buffer program = {0};
    bool done = true;
    for (size_t i = 0; done && i < inputs.count; i++) {
        done = file_read(inputs.paths[i], LIMIT_FILE_SIZE, &program, error);
        uint64_t hash = hash_bytes(program.data, program.size, 0);
        if (done && i >= old_count && !table_get(&seen, hash))
            done = instance_enqueue(instance, &program, error);
        table_put(&seen, hash, &seen);
    }
    buffer_free(&program);
    table_free(&seen);
    return done;
}

// Once the old queue is whole, it is the queue again.
static bool restore_old_queue(const char *instance, struct arena *arena, struct error *error)
{
    const char *old = file_join(arena, instance, OLD_QUEUE);
    const char *queue = file_join(arena, instance, "queue");
    if (!file_exists(old))
        return true;
    if (!complete_old_queue(instance, arena, error))
        return false;
    file_empty_folder(queue);
    return file_move(old, queue, error);
}

bool instance_repair(const char *instance, struct error *error)
{
    struct arena arena = {0};
    if (instance_has_inputs(instance))
        spares_restore(instance);
    bool repaired = restore_old_queue(instance, &arena, error) && backlog_return(instance, error);
    arena_free(&arena);
    return repaired;
}

void instance_renumber(const char *instance)
{
    struct arena arena = {0};
    struct file_list queue = {0};
    list_inputs(instance, "queue", &arena, &queue);
    for (size_t i = 0; i < queue.count; i++) {
        const char *rest = strchr(file_name(queue.paths[i]), ',');
        const char *path =
            arena_format(&arena, "%s/queue/" INPUT_PREFIX "%06zu%s", instance, i, rest ? rest : "");
        if (!file_exists(path))
            rename(queue.paths[i], path);
    }
    arena_free(&arena);
}

// afl-fuzz heads this file only when it does not resume, and afl-plot counts on a heading.
static bool head_plot_data(const char *path, struct error *error)
{
    static const char heading[] =
        "# relative_time, cycles_done, cur_item, corpus_count, pending_total, pending_favs, "
        "map_size, saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, "
        "edges_found\n";
    return file_exists(path) || file_write(path, heading, strlen(heading), error);
}

bool instance_make_ready(const char *instance, bool is_main, struct error *error)
{
    struct arena arena = {0};
    // afl-fuzz would refuse half-written figures, and take any for a sign that there is a queue.
    if (number_after(read_stats(instance, &arena), "\nlast_update") == 0 ||
        !instance_has_inputs(instance))
        unlink(file_join(&arena, instance, "fuzzer_stats"));
    // It would wait for ever for a lock that nobody holds.
    unlink(file_join(&arena, instance, "../.affinity_lock"));
    // Later versions of AFL++ cache their state here, which new seeds or a rebuild make wrong.
    unlink(file_join(&arena, instance, "fastresume.bin"));
    // The last run's figures must not pass for the next one's.
    unlink(file_join(&arena, instance, EFFORT_FILE));
    // It notes how far it has read the other queues, though each is renumbered when it resumes.
    file_empty_folder(file_join(&arena, instance, ".synced"));
    // The others look for this mark as they start, perhaps before the main instance has made it.
    const char *mark = file_join(&arena, instance, "is_main_node");
    unlink(mark);
    bool ready = file_make_folder(instance, error) &&
                 head_plot_data(file_join(&arena, instance, "plot_data"), error) &&
                 (!is_main || file_write(mark, "", 0, error));
    arena_free(&arena);
    return ready;
}
