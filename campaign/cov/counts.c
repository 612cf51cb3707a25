#include "campaign/cov/counts.h"

#include "base/json_file.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

#define LATEST_TIME INT64_C(253402300799) // The end of the year 9999.

bool cov_count_set(struct cov_count *count, long long covered, long long total)
{
    *count = (struct cov_count){(uint32_t)covered, (uint32_t)total};
    return covered >= 0 && covered <= total && total <= UINT32_MAX;
}

const char *cov_count_share(struct cov_count count, struct arena *arena)
{
    return count.total ? arena_format(arena, "%.1f%%", 100.0 * count.covered / count.total) : "-";
}

bool cov_part_is_covered(const struct cov_part *part)
{
    return part->lines.covered == part->lines.total &&
           part->branches.covered == part->branches.total;
}

static int compare_numbers(double left, double right)
{
    return (left > right) - (left < right);
}

static double share_of(struct cov_count count)
{
    return count.total ? (double)count.covered / count.total : 1;
}

static int compare_parts(const void *a, const void *b)
{
    const struct cov_part *left = a, *right = b;
    int order = compare_numbers(share_of(left->lines), share_of(right->lines));
    // Code that never ran has missed all its branches, even if it has none.
    if (!order && left->lines.covered)
        order = compare_numbers(share_of(left->branches), share_of(right->branches));
    order = order ? order : compare_numbers(right->lines.total, left->lines.total);
    order = order ? order : strcmp(left->function, right->function);
    return order ? order : strcmp(left->file, right->file);
}

void cov_parts_sort(struct cov_parts *parts)
{
    if (parts->count)
        qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
}

static json_t *count_to_json(struct cov_count count)
{
    return json_pack("{sI sI}", "covered", (json_int_t)count.covered, "total",
                     (json_int_t)count.total);
}

static json_t *part_to_json(const struct cov_part *part)
{
    return json_pack("{so* so* so so}", "function",
                     part->function ? json_from_text(part->function) : NULL, "file",
                     part->file ? json_from_text(part->file) : NULL, "lines",
                     count_to_json(part->lines), "branches", count_to_json(part->branches));
}

static json_t *parts_to_json(const struct cov_parts *parts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < parts->count; i++)
        json_array_append_new(list, part_to_json(&parts->items[i]));
    return list;
}

json_t *cov_counts_to_json(const struct cov_counts *counts)
{
    json_t *root = part_to_json(&counts->all);
    json_object_set_new(root, "files", parts_to_json(&counts->files));
    json_object_set_new(root, "functions", parts_to_json(&counts->functions));
    return root;
}

bool cov_counts_save(const struct cov_counts *counts, const char *path, struct error *error)
{
    json_t *root =
        json_pack("{si sI}", "version", COVERAGE_VERSION, "time", (json_int_t)counts->time);
    json_object_update_new(root, cov_counts_to_json(counts));
    return json_file_save(path, root, JSON_COMPACT, error);
}

static bool read_count(json_t *part, const char *key, struct cov_count *count)
{
    json_int_t covered = 0, total = 0;
    return json_unpack(part, "{s{sI sI}}", key, "covered", &covered, "total", &total) == 0 &&
           cov_count_set(count, covered, total);
}

static bool read_counts(json_t *json, struct cov_part *part)
{
    return read_count(json, "lines", &part->lines) && read_count(json, "branches", &part->branches);
}

static bool read_name(json_t *part, const char *key, struct arena *arena, const char **name)
{
    const char *text = json_string_value(json_object_get(part, key));
    *name = text ? arena_format(arena, "%s", text) : NULL;
    return text != NULL;
}

static bool read_parts(json_t *list, bool are_functions, struct arena *arena,
                       struct cov_parts *parts)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *json = json_array_get(list, i);
        struct cov_part part = {0};
        if (!read_counts(json, &part) || !read_name(json, "file", arena, &part.file) ||
            (are_functions && !read_name(json, "function", arena, &part.function)))
            return false;
        ARENA_PUSH(arena, parts->items, parts->count, part);
    }
    return json_is_array(list);
}

static bool read_root(json_t *root, struct arena *arena, struct cov_counts *counts)
{
    *counts = (struct cov_counts){.time = json_integer_value(json_object_get(root, "time"))};
    return counts->time > 0 && counts->time <= LATEST_TIME && read_counts(root, &counts->all) &&
           read_parts(json_object_get(root, "files"), false, arena, &counts->files) &&
           read_parts(json_object_get(root, "functions"), true, arena, &counts->functions);
}

bool cov_counts_load(struct cov_counts *counts, const char *path, struct arena *arena,
                     struct error *error)
{
    json_t *root = json_file_load(path, NULL);
    bool loaded = version_check(path, json_integer_value(json_object_get(root, "version")),
                                COVERAGE_VERSION, error) &&
                  (read_root(root, arena, counts) ||
                   error_set(error, "%s is damaged or unreadable; run 'callfuzz cov' again", path));
    json_decref(root);
    return loaded;
}
