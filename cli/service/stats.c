#include "cli/service/stats.h"

#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/processes.h"
#include "cli/service/strings.h"
#include "service/configs.h"

#include <stdlib.h>

const char *const OUTCOME_NAMES[] = {"matched", "dropped", "routed", "failed"};

static char *printable_copy(const char *field, size_t size) {
    char *copy = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&copy, &length);
    require_memory(out != NULL);
    printable_write(out, (struct text){field, strnlen(field, size)});
    require_memory(fclose(out) == 0);
    return copy;
}

static void free_rule(struct rule_stats *rule) {
    free(rule->name);
    free(rule->action);
    free(rule->destination);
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

static void add_rows(struct service_stats *stats, const struct counts *counts, uint32_t reloads) {
    stats->rules = reallocarray(stats->rules, stats->rule_count + MAX_ROWS, sizeof *stats->rules);
    require_memory(stats->rules != NULL);
    for (size_t index = 0; index < MAX_ROWS && counts->row_ids[index] != 0; index++) {
        const struct row *row = &counts->rows[index];
        struct rule_stats rule = {.position = row->position, .is_removed = row->reloads < reloads};
        add_up_stripes(counts, index, &rule);
        if (*row->action != '\0' && (!rule.is_removed || rule.counts[OUTCOME_MATCHED] > 0)) {
            rule.name = printable_copy(row->name, sizeof row->name);
            rule.action = printable_copy(row->action, sizeof row->action);
            rule.destination = printable_copy(row->destination, sizeof row->destination);
            stats->rules[stats->rule_count++] = rule;
        }
    }
}

static int compare_places(const void *left, const void *right) {
    const struct rule_stats *one = left;
    const struct rule_stats *other = right;
    if (one->is_removed != other->is_removed) {
        return one->is_removed ? 1 : -1;
    }
    if (one->position != other->position) {
        return one->position < other->position ? -1 : 1;
    }
    return strcmp(one->name, other->name);
}

static int compare_names(const void *left, const void *right) {
    const struct rule_stats *one = left;
    const struct rule_stats *other = right;
    const int order = strcmp(one->name, other->name);
    return order != 0 ? order : compare_places(left, right);
}

static void merge_same_names(struct service_stats *stats) {
    qsort(stats->rules, stats->rule_count, sizeof *stats->rules, compare_names);
    size_t kept = 0;
    for (size_t i = 0; i < stats->rule_count; i++) {
        struct rule_stats *rule = &stats->rules[i];
        if (kept == 0 || strcmp(stats->rules[kept - 1].name, rule->name) != 0) {
            stats->rules[kept++] = *rule;
            continue;
        }
        struct rule_stats *first = &stats->rules[kept - 1];
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            first->counts[outcome] += rule->counts[outcome];
        }
        first->last_us = rule->last_us > first->last_us ? rule->last_us : first->last_us;
        free_rule(rule);
    }
    stats->rule_count = kept;
}

static void add_rule_files(struct buffer *rule_files, const struct load_request *request) {
    for (const char *rest = request->config ?: ""; *(rest += strspn(rest, ":")) != '\0';) {
        const int length = (int)strcspn(rest, ":");
        const bool is_relative = *rest != '/' && *rest != PRESET_MARK && request->folder != NULL;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s", is_relative ? request->folder : "", length, rest);
        strings_add(rule_files, path);
        rest += length;
    }
}

static void add_processes(struct process_set *set, const struct config *config) {
    set->count += config->processes;
    find_attached(config->refcount_id, &set->members);
}

// An ended service still names the files that it had.
static void add_configs(struct service_stats *stats, const struct shard *shard) {
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        struct config config;
        if (!configs_read(shard->control, shard->user, index, &config)) {
            continue;
        }
        if (config.processes > 0 || stats->processes == 0) {
            add_rule_files(&stats->rule_files, &config.request);
        }
        if (config.processes > 0 && config.is_broken) {
            add_processes(&stats->without_rules, &config);
        } else if (config.processes > 0 && config.request.show != NULL) {
            add_processes(&stats->with_show, &config);
            strings_add(&stats->show, config.request.show);
        }
        buffer_free(&config.packed);
    }
}

struct service_stats stats_collect(const struct service *service) {
    struct service_stats stats = {
        .service = service,
        .processes = service_processes(service),
        .started_ms = service->shards[0].control->started_ms,
        .reload_failures = service->shards[0].control->reload_failures,
    };
    for (size_t i = 0; i < service->shard_count; i++) {
        const struct shard *shard = &service->shards[i];
        struct control_command command;
        command_decode(shard->control->command, &command);
        if (i == 0) {
            stats.is_paused = command.paused;
            stats.reloads = command.reloads;
        }
        stats.is_partly_paused |= command.paused != stats.is_paused;
        add_rows(&stats, shard->counts, command.reloads);
        add_configs(&stats, shard);
    }
    if (stats.rule_count > 0) {
        merge_same_names(&stats);
        qsort(stats.rules, stats.rule_count, sizeof *stats.rules, compare_places);
    }
    return stats;
}

void stats_free(struct service_stats *stats) {
    for (size_t i = 0; i < stats->rule_count; i++) {
        free_rule(&stats->rules[i]);
    }
    free(stats->rules);
    buffer_free(&stats->without_rules.members);
    buffer_free(&stats->with_show.members);
    buffer_free(&stats->show);
    buffer_free(&stats->rule_files);
}
