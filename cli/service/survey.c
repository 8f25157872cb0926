#include "cli/service/survey.h"

#include "cli/printable.h"
#include "cli/report.h"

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

static void free_rule(struct surveyed_rule *rule) {
    free(rule->name);
    free(rule->action);
    free(rule->destination);
}

static void add_up_stripes(const struct counts *counts, size_t index, struct surveyed_rule *rule) {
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

static void add_rows(struct survey *survey, const struct counts *counts, uint32_t reloads) {
    survey->rules =
        reallocarray(survey->rules, survey->rule_count + MAX_ROWS, sizeof *survey->rules);
    require_memory(survey->rules != NULL);
    for (size_t index = 0; index < MAX_ROWS && counts->row_ids[index] != 0; index++) {
        const struct row *row = &counts->rows[index];
        struct surveyed_rule rule = {.position = row->position,
                                     .is_removed = row->reloads < reloads};
        add_up_stripes(counts, index, &rule);
        if (*row->name != '\0' && (!rule.is_removed || rule.counts[OUTCOME_MATCHED] > 0)) {
            rule.name = printable_copy(row->name, sizeof row->name);
            rule.action = printable_copy(row->action, sizeof row->action);
            rule.destination = printable_copy(row->destination, sizeof row->destination);
            survey->rules[survey->rule_count++] = rule;
        }
    }
}

static int compare_places(const void *left, const void *right) {
    const struct surveyed_rule *one = left;
    const struct surveyed_rule *other = right;
    if (one->is_removed != other->is_removed) {
        return one->is_removed ? 1 : -1;
    }
    if (one->position != other->position) {
        return one->position < other->position ? -1 : 1;
    }
    return strcmp(one->name, other->name);
}

static int compare_names(const void *left, const void *right) {
    const struct surveyed_rule *one = left;
    const struct surveyed_rule *other = right;
    const int order = strcmp(one->name, other->name);
    return order != 0 ? order : compare_places(left, right);
}

static void merge_namesakes(struct survey *survey) {
    qsort(survey->rules, survey->rule_count, sizeof *survey->rules, compare_names);
    size_t kept = 0;
    for (size_t i = 0; i < survey->rule_count; i++) {
        struct surveyed_rule *rule = &survey->rules[i];
        if (kept == 0 || strcmp(survey->rules[kept - 1].name, rule->name) != 0) {
            survey->rules[kept++] = *rule;
            continue;
        }
        struct surveyed_rule *first = &survey->rules[kept - 1];
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            first->counts[outcome] += rule->counts[outcome];
        }
        first->last_us = rule->last_us > first->last_us ? rule->last_us : first->last_us;
        free_rule(rule);
    }
    survey->rule_count = kept;
}

struct survey survey_take(const struct service *service) {
    struct survey survey = {
        .service = service,
        .processes = service_processes(service),
        .started_ms = service->shares[0].control->started_ms,
    };
    for (size_t i = 0; i < service->share_count; i++) {
        const struct share *share = &service->shares[i];
        struct control_command control_command;
        control_command_read(share->control->control_command, &control_command);
        if (i == 0) {
            survey.is_paused = control_command.paused;
            survey.reloads = control_command.reloads;
        }
        survey.is_partly_paused |= control_command.paused != survey.is_paused;
        add_rows(&survey, share->counts, control_command.reloads);
    }
    if (survey.rule_count > 0) {
        merge_namesakes(&survey);
        qsort(survey.rules, survey.rule_count, sizeof *survey.rules, compare_places);
    }
    return survey;
}

void survey_free(struct survey *survey) {
    for (size_t i = 0; i < survey->rule_count; i++) {
        free_rule(&survey->rules[i]);
    }
    free(survey->rules);
}
