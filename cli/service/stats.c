#include "cli/service/stats.h"

#include "cli/printable.h"
#include "cli/service/strings.h"
#include "service/configs.h"

#include <search.h>

static char *printable_copy(const char *field, size_t size) {
    char *copy = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&copy, &length);
    require_memory(out != NULL);
    printable_write(out, (struct text){field, strnlen(field, size)});
    require_memory(fclose(out) == 0);
    return copy;
}

static void add_up_stripes(const struct counts *counts, size_t index, struct rule_stats *rule) {
    for (size_t stripe = 0; stripe < counts_stripes_in_use(counts); stripe++) {
        const struct cell *cell = &counts->stripes[stripe].cells[index];
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            const uint64_t count = cell->counts[outcome];
            rule->counts[OUTCOME_MATCHED] += count;
            rule->counts[outcome] += outcome != OUTCOME_MATCHED ? count : 0;
        }
        const int64_t last_us = cell->last_us;
        rule->last_us = last_us > rule->last_us ? last_us : rule->last_us;
    }
}

static int compare_names(const void *one, const void *other) {
    return strcmp(((const struct rule_stats *)one)->name, ((const struct rule_stats *)other)->name);
}

// Rows of one name add up to one rule, which `by_name` finds. It is a tree of tsearch.
static void add_rows(struct service_stats *stats, void **by_name, const struct counts *counts,
                     uint32_t reloads) {
    for (size_t index = 0; index < MAX_ROWS && counts->row_ids[index] != 0; index++) {
        const struct row *row = &counts->rows[index];
        if (*row->action == '\0') {
            continue;
        }
        struct rule_stats *next = &stats->rules[stats->rule_count];
        *next =
            (struct rule_stats){printable_copy(row->name, sizeof row->name), .is_removed = true};
        struct rule_stats *const *node = tsearch(next, by_name, compare_names);
        require_memory(node != NULL);
        struct rule_stats *rule = *node;
        stats->rule_count += rule == next;
        if (rule->is_removed) {
            rule->action = printable_copy(row->action, sizeof row->action);
            rule->destination = printable_copy(row->destination, sizeof row->destination);
            rule->position = row->position;
            rule->is_removed = row->reloads < reloads;
        }
        add_up_stripes(counts, index, rule);
    }
}

static bool is_unlisted(const struct rule_stats *rule) {
    return rule->is_removed && rule->counts[OUTCOME_MATCHED] == 0;
}

// Removed rules come last, and the very last are those that are not listed.
static int compare_places(const void *left, const void *right) {
    const struct rule_stats *one = left;
    const struct rule_stats *other = right;
    const int order = one->is_removed + is_unlisted(one) - other->is_removed - is_unlisted(other);
    if (order != 0) {
        return order;
    }
    if (one->position != other->position) {
        return one->position < other->position ? -1 : 1;
    }
    return compare_names(one, other);
}

void add_rule_files(struct string_list *rule_files, const struct load_request *request) {
    for (const char *rest = request->config ?: ""; *(rest += strspn(rest, ":")) != '\0';) {
        const int length = (int)strcspn(rest, ":");
        const bool is_relative = *rest != '/' && *rest != PRESET_MARK && request->folder != NULL;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s", is_relative ? request->folder : "", length, rest);
        strings_append_once(rule_files, path);
        rest += length;
    }
}

// An ended service still names the files that it had.
static void add_configs(struct service_stats *stats, const struct shard *shard) {
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        struct config config;
        if (!configs_read(shard->control, shard->user, index, &config) ||
            (config.refcount.status.shm_nattch == 0 && stats->service->processes > 0)) {
            continue;
        }
        add_rule_files(&stats->rule_files, &config.request);
        if (shard->control->slots[index].is_broken) {
            process_set_add(&stats->without_rules, &config.refcount);
        } else if (config.request.show != NULL) {
            process_set_add(&stats->with_show, &config.refcount);
            strings_append_once(&stats->show, config.request.show);
        }
    }
}

struct service_stats stats_collect(const struct service *service) {
    struct service_stats stats = {
        .service = service,
        .started_ms = service->shards[0].control->started_ms,
        .reload_failures = service->shards[0].control->reload_failures,
        .rules = calloc(service->shard_count * MAX_ROWS, sizeof *stats.rules),
    };
    require_memory(stats.rules != NULL);
    void *by_name = NULL;
    for (size_t i = 0; i < service->shard_count; i++) {
        const struct shard *shard = &service->shards[i];
        struct control_command command;
        command_decode(shard->control->command, &command);
        if (i == 0) {
            stats.is_paused = command.paused;
            stats.reloads = command.reloads;
        }
        stats.is_partly_paused |= command.paused != stats.is_paused;
        add_rows(&stats, &by_name, shard->counts, command.reloads);
        add_configs(&stats, shard);
    }
    qsort(stats.rules, stats.rule_count, sizeof *stats.rules, compare_places);
    while (stats.rule_count > 0 && is_unlisted(&stats.rules[stats.rule_count - 1])) {
        stats.rule_count--;
    }
    return stats;
}

struct process_set stats_processes(const struct service *service) {
    struct process_set processes = {0};
    for (size_t i = 0; i < service->shard_count; i++) {
        process_set_add(&processes, &service->shards[i].presence);
    }
    return processes;
}
