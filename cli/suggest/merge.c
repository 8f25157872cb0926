#include "cli/suggest/merge.h"

#include "cli/report.h"

#include <stdlib.h>

// How many different words show that a place takes names.
enum {
    ENOUGH_IN_HEADER = 2,
    ENOUGH_WHERE_EXPECTED = 3,
    ENOUGH_ANYWHERE = 5,
    NEVER_ENOUGH = TEMPLATE_TABLE_MAX_GROUPS * 2,
    FEWEST_OTHER_WORDS = 2,
};

// A group that may join others which differ from it at one place.
struct candidate {
    uint64_t hash; // of all but the place
    size_t rank;
    struct group *group;
};

static bool holds_values(const struct column *column) {
    return token_is_value(&column->token) || column->has_varied;
}

static bool is_fixed_word(const struct column *column) {
    return column->token.form == FORM_WORD && !holds_values(column);
}

// A column of words that has varied counts as a value.
static uint64_t hash_of_column(const struct group *group, size_t place) {
    struct token token = group->columns[place].token;
    token.form = holds_values(&group->columns[place]) ? FORM_NAME : token.form;
    return token_hash(&token, group->example, place);
}

static bool may_hold_name(const struct group *group, size_t place) {
    const struct column *column = &group->columns[place];
    return !column_is_status(column) && column->token.label != LABEL_LEVEL &&
           (holds_values(column) || column->token.form == FORM_WORD);
}

static bool is_mark_at(const struct group *group, size_t place, const char *marks) {
    return place < group->column_count &&
           token_is_mark(group->example, &group->columns[place].token, marks);
}

// In syslog, a program's name comes before its PID: "cron[7]" and "su(pam)[7]".
static bool is_program(const struct group *group, size_t place) {
    const size_t open = place + (is_mark_at(group, place + 1, "(") ? 4 : 1);
    return is_mark_at(group, open, "[") && group->columns[open + 1].token.label == LABEL_PER_RUN;
}

// A logger's or a thread's name follows the level: "INFO app.db" and "INFO [main]".
static bool is_logger(const struct group *group, size_t place) {
    const struct text word = token_text(group->example, &group->columns[place].token);
    const bool is_bracketed = is_mark_at(group, place - 1, "[");
    const size_t back = is_bracketed ? 2 : 1;
    return place >= back && group->columns[place - back].token.label == LABEL_LEVEL &&
           (is_bracketed || memchr(word.bytes, '.', word.length) != NULL);
}

// Between a time and a level stand a thread, a host or a component, and never the message.
static bool is_in_header(const struct group *group, size_t place) {
    for (const struct column *column = &group->columns[place]; !token_ends_line(&column->token);
         column++) {
        if (column->token.label == LABEL_LEVEL) {
            return group->columns[0].token.label == LABEL_PER_RUN ||
                   group->columns[1].token.label == LABEL_PER_RUN;
        }
    }
    return is_logger(group, place) || is_program(group, place);
}

static size_t words_needed(const struct group *group, size_t place) {
    size_t other_words = 0;
    for (size_t i = 0; i < group->column_count; i++) {
        other_words += i != place && is_fixed_word(&group->columns[i]);
    }
    if (is_in_header(group, place)) {
        return ENOUGH_IN_HEADER;
    }
    if (other_words < FEWEST_OTHER_WORDS) {
        return NEVER_ENOUGH;
    }
    const struct token *before = place > 0 ? &group->columns[place - 1].token : NULL;
    if (is_mark_at(group, place - 1, "=\"'`[<@") ||
        (before != NULL && before->meaning == MEANS_RELATION)) {
        return ENOUGH_WHERE_EXPECTED;
    }
    const bool starts_message = before == NULL || before->form != FORM_WORD;
    return starts_message && other_words <= FEWEST_OTHER_WORDS ? NEVER_ENOUGH : ENOUGH_ANYWHERE;
}

static void join(struct group *group, struct group *other) {
    for (size_t i = 0; i < group->column_count; i++) {
        group->hash -= hash_of_column(group, i);
        column_merge(&group->columns[i], group->example, &other->columns[i], other->example);
        group->hash += hash_of_column(group, i);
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

// The candidates are the same but for this place.
static void join_if_names(struct candidate *alike, size_t count, size_t place) {
    size_t kept = 0;
    size_t evidence = 0;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = alike[i].group;
        const struct column *column = &group->columns[place];
        if (group->column_count == alike[0].group->column_count &&
            (holds_values(column) ||
             could_be_name(token_text(group->example, &column->token), column->token.meaning))) {
            evidence += evidence_in(column);
            alike[kept++] = alike[i];
        }
    }
    if (kept > 1 && evidence >= words_needed(alike[0].group, place)) {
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

static void merge_at(struct template_table *table, size_t place, struct candidate *candidates) {
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct group *group = table->groups[i];
        if (group->count > 0 && place < group->column_count && may_hold_name(group, place)) {
            candidates[count++] =
                (struct candidate){group->hash - hash_of_column(group, place), i, group};
        }
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && candidates[end].hash == candidates[start].hash) {
            end++;
        }
        if (end - start > 1) {
            join_if_names(candidates + start, end - start, place);
        }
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
        for (size_t place = 0; place < max_columns; place++) {
            merge_at(table, place, candidates);
        }
    }
    template_table_sort(table);
    free(candidates);
}
