#include "cli/suggest/merge.h"

#include "cli/report.h"

#include <stdlib.h>

// How many different words show that a position takes names.
enum {
    ENOUGH_IN_HEADER = 2,
    ENOUGH_WHERE_EXPECTED = 3,
    ENOUGH_ANYWHERE = 5,
    NEVER_ENOUGH = TEMPLATE_TABLE_MAX_GROUPS * 2,
    FEWEST_OTHER_WORDS = 2,
};

enum {
    MAX_OPTIONAL_TOKENS = 4,
    FEWEST_OF_EACH_SHAPE = 2, // what came once may be the line that matters
    MAX_PAIRED_GROUPS = 500,  // only the noisiest are compared, which bounds the time
};

// A group that may join others which differ from it at one position.
struct candidate {
    uint64_t hash; // of all but the position
    size_t rank;
    struct group *group;
};

static bool holds_values(const struct column *column) {
    return token_is_value(&column->token) || column->has_varied;
}

static bool is_fixed_word(const struct column *column) {
    return column->token.form == FORM_WORD && !holds_values(column);
}

// The hash that the column would have at `position`. A column of words that has varied is a value.
static uint64_t hash_at(const struct group *group, size_t column, size_t position) {
    struct token token = group->columns[column].token;
    token.form = holds_values(&group->columns[column]) ? FORM_NAME : token.form;
    return token_hash(&token, group->example, position);
}

static bool may_hold_name(const struct group *group, size_t position) {
    const struct column *column = &group->columns[position];
    return !column_is_status(column) && column->token.label != LABEL_LEVEL &&
           (holds_values(column) || column->token.form == FORM_WORD);
}

// In syslog, a program's name comes before its PID: "cron[7]" and "su(pam)[7]".
static bool is_program(const struct group *group, size_t position) {
    const size_t open = position + (group_has_mark(group, position + 1, "(") ? 4 : 1);
    return group_has_mark(group, open, "[") &&
           group->columns[open + 1].token.label == LABEL_PER_RUN;
}

// A logger's or a thread's name follows the level: "INFO app.db" and "INFO [main]".
static bool is_logger(const struct group *group, size_t position) {
    const struct text word = token_text(group->example, &group->columns[position].token);
    const bool is_bracketed = group_has_mark(group, position - 1, "[");
    const size_t back = is_bracketed ? 2 : 1;
    return position >= back && group->columns[position - back].token.label == LABEL_LEVEL &&
           (is_bracketed || text_contains(word, '.'));
}

// Between a time and a level stand a thread, a host or a component, and never the message.
static bool is_in_header(const struct group *group, size_t position) {
    for (const struct column *column = &group->columns[position]; !token_ends_line(&column->token);
         column++) {
        if (column->token.label == LABEL_LEVEL) {
            return group->columns[0].token.label == LABEL_PER_RUN ||
                   group->columns[1].token.label == LABEL_PER_RUN;
        }
    }
    return is_logger(group, position) || is_program(group, position);
}

static size_t words_needed(const struct group *group, size_t position) {
    size_t other_words = 0;
    for (size_t i = 0; i < group->column_count; i++) {
        other_words += i != position && is_fixed_word(&group->columns[i]);
    }
    if (is_in_header(group, position)) {
        return ENOUGH_IN_HEADER;
    }
    if (other_words < FEWEST_OTHER_WORDS) {
        return NEVER_ENOUGH;
    }
    const struct token *before = position > 0 ? &group->columns[position - 1].token : NULL;
    if (group_has_mark(group, position - 1, "=\"'`[<@") ||
        (before != NULL && before->meaning == MEANS_RELATION)) {
        return ENOUGH_WHERE_EXPECTED;
    }
    const bool starts_message = before == NULL || before->form != FORM_WORD;
    return starts_message && other_words <= FEWEST_OTHER_WORDS ? NEVER_ENOUGH : ENOUGH_ANYWHERE;
}

// The other group lacks the optional columns.
static void join(struct group *group, struct group *other) {
    const struct column *others = other->columns;
    for (size_t i = 0; i < group->column_count; i++) {
        if (!group->columns[i].is_optional) {
            group->hash -= hash_at(group, i, i);
            column_merge(&group->columns[i], group->example, others++, other->example);
            group->hash += hash_at(group, i, i);
        }
    }
    group->count += other->count;
    group->after_errors += other->after_errors;
    other->count = 0;
}

// Where all kinds of paths or identifiers stand, one more word is enough: "a.out", "./run", "sim".
static size_t evidence_in(const struct column *column) {
    const bool holds_names = column_has_form(column, FORM_PATH) || column_has_form(column, FORM_ID);
    if (holds_names && column->letters_varied) {
        return ENOUGH_ANYWHERE - 1;
    }
    return column->has_varied ? 2 : 1;
}

// The candidates are the same but for this position.
static void join_if_names(struct candidate *alike, size_t count, size_t position) {
    size_t kept = 0;
    size_t evidence = 0;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = alike[i].group;
        const struct column *column = &group->columns[position];
        if (group->column_count == alike[0].group->column_count &&
            (holds_values(column) ||
             could_be_name(token_text(group->example, &column->token), column->token.meaning))) {
            evidence += evidence_in(column);
            alike[kept++] = alike[i];
        }
    }
    if (kept > 1 && evidence >= words_needed(alike[0].group, position)) {
        for (size_t i = 1; i < kept; i++) {
            join(alike[0].group, alike[i].group);
        }
    }
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *one = left;
    const struct candidate *other = right;
    if (one->hash != other->hash) {
        return one->hash < other->hash ? -1 : 1;
    }
    return one->rank < other->rank ? -1 : 1;
}

static void merge_at(struct template_table *table, size_t position, struct candidate *candidates) {
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct group *group = table->groups[i];
        if (group->count > 0 && position < group->column_count && may_hold_name(group, position)) {
            candidates[count++] =
                (struct candidate){group->hash - hash_at(group, position, position), i, group};
        }
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && candidates[end].hash == candidates[start].hash) {
            end++;
        }
        if (end - start > 1) {
            join_if_names(candidates + start, end - start, position);
        }
    }
}

// Returns the start of the extra columns that are all that sets the longer group apart, or 0. They
// must hold a value, and no word or status.
static size_t start_of_extra(const struct group *longer, const struct group *shorter) {
    const size_t extra = longer->column_count - shorter->column_count;
    size_t start = 0;
    while (start < shorter->column_count - 1 &&
           hash_at(longer, start, start) == hash_at(shorter, start, start)) {
        start++;
    }
    for (size_t i = start; i < shorter->column_count; i++) {
        if (hash_at(longer, i + extra, i) != hash_at(shorter, i, i)) {
            return 0;
        }
    }
    bool has_value = false;
    for (size_t i = start; i < start + extra; i++) {
        if (column_is_status(&longer->columns[i]) || is_fixed_word(&longer->columns[i])) {
            return 0;
        }
        has_value |= token_is_value(&longer->columns[i].token);
    }
    return has_value ? start : 0;
}

static bool may_be_paired(const struct group *group) {
    return group->line_count == 1 && group->count >= FEWEST_OF_EACH_SHAPE && !group->has_optional;
}

// Joins "cache filled (2)" with "cache filled".
static void join_if_optional(struct group *longer, struct group *shorter) {
    const size_t extra = longer->column_count - shorter->column_count;
    if (longer->family != shorter->family || extra == 0 || extra > MAX_OPTIONAL_TOKENS ||
        !may_be_paired(longer) || !may_be_paired(shorter)) {
        return;
    }
    const size_t start = start_of_extra(longer, shorter);
    if (start > 0) {
        for (size_t i = start; i < start + extra; i++) {
            longer->columns[i].is_optional = true;
        }
        longer->has_optional = true;
        join(longer, shorter);
    }
}

void merge_groups(struct template_table *table) {
    struct candidate *candidates = calloc(table->count + 1, sizeof *candidates);
    require_memory(candidates != NULL);
    size_t max_columns = 0;
    for (size_t i = 0; i < table->count; i++) {
        const size_t columns = table->groups[i]->column_count;
        max_columns = columns > max_columns ? columns : max_columns;
    }
    template_table_sort(table);
    // A name that is found late in a line can show one that stands earlier.
    for (int round = 0; round < 2; round++) {
        for (size_t position = 0; position < max_columns; position++) {
            merge_at(table, position, candidates);
        }
    }
    free(candidates);
    template_table_sort(table);
    const size_t paired = table->count < MAX_PAIRED_GROUPS ? table->count : MAX_PAIRED_GROUPS;
    for (size_t i = 0; i < paired; i++) {
        for (size_t j = 0; j < paired; j++) {
            join_if_optional(table->groups[i], table->groups[j]);
        }
    }
    template_table_sort(table);
}
