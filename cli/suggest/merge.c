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

enum {
    MAX_OPTIONAL_TOKENS = 4,
    FEWEST_OF_EACH_SHAPE = 2, // what came once may be the line that matters
    MAX_SHAPES = 8,           // of the same words, which bounds the time
};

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

static uint64_t hash_as_if_at(const struct group *group, size_t place, size_t other_place) {
    struct token token = group->columns[place].token;
    token.form = holds_values(&group->columns[place]) ? FORM_NAME : token.form;
    return token_hash(&token, group->example, other_place);
}

static uint64_t hash_of_column(const struct group *group, size_t place) {
    return hash_as_if_at(group, place, place);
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

// syslog's "cron[7]" and "su(pam)[7]".
static bool is_program(const struct group *group, size_t place) {
    const size_t open = place + (is_mark_at(group, place + 1, "(") ? 4 : 1);
    return is_mark_at(group, open, "[") && group->columns[open + 1].token.label == LABEL_PER_RUN;
}

// "INFO app.db" and "INFO [main]".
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

// The other group lacks the optional columns.
static void join(struct group *group, struct group *other) {
    const struct column *others_column = other->columns;
    for (size_t i = 0; i < group->column_count; i++) {
        if (!group->columns[i].is_optional) {
            group->hash -= hash_of_column(group, i);
            column_merge(&group->columns[i], group->example, others_column++, other->example);
            group->hash += hash_of_column(group, i);
        }
    }
    group->count += other->count;
    group->after_errors += other->after_errors;
    other->count = 0;
    other->merged_into = group;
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

static void merge_at(struct template_table *template_table, size_t place,
                     struct candidate *candidates) {
    size_t count = 0;
    for (size_t i = 0; i < template_table->count; i++) {
        struct group *group = template_table->groups[i];
        if (group->merged_into == NULL && place < group->column_count &&
            may_hold_name(group, place)) {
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

// Of the emitter and the fixed words, wherever they stand.
static uint64_t hash_of_words(const struct group *group) {
    uint64_t hash = group->hash;
    size_t words = 0;
    for (size_t i = 0; i < group->column_count; i++) {
        hash -= hash_of_column(group, i);
        hash += is_fixed_word(&group->columns[i]) ? hash_as_if_at(group, i, words++) : 0;
    }
    return hash;
}

// Where the extra columns start that are all that sets the longer group apart, or 0.
static size_t start_of_extra(const struct group *longer, const struct group *shorter) {
    const size_t extra = longer->column_count - shorter->column_count;
    size_t start = 0;
    while (start < shorter->column_count - 1 &&
           hash_of_column(longer, start) == hash_of_column(shorter, start)) {
        start++;
    }
    for (size_t i = start; i < shorter->column_count; i++) {
        if (hash_as_if_at(longer, i + extra, i) != hash_of_column(shorter, i)) {
            return 0;
        }
    }
    return start;
}

static void join_if_optional(struct group *longer, struct group *shorter) {
    const size_t extra = longer->column_count - shorter->column_count;
    const size_t start = extra <= MAX_OPTIONAL_TOKENS ? start_of_extra(longer, shorter) : 0;
    if (start == 0) {
        return;
    }
    bool has_value = false;
    for (size_t i = start; i < start + extra; i++) {
        if (column_is_status(&longer->columns[i])) {
            return;
        }
        has_value |= token_is_value(&longer->columns[i].token);
    }
    if (has_value) {
        for (size_t i = start; i < start + extra; i++) {
            longer->columns[i].is_optional = true;
        }
        join(longer, shorter);
    }
}

static bool may_gain_optional(const struct group *group) {
    for (size_t i = 0; i < group->column_count; i++) {
        if (group->columns[i].is_optional) {
            return false;
        }
    }
    return group->line_count == 1 && group->count >= FEWEST_OF_EACH_SHAPE;
}

// "app.exe *64 - open" and "app.exe - open".
static void merge_optional_values(struct template_table *template_table,
                                  struct candidate *candidates) {
    size_t count = 0;
    for (size_t i = 0; i < template_table->count; i++) {
        struct group *group = template_table->groups[i];
        if (may_gain_optional(group)) {
            candidates[count++] = (struct candidate){hash_of_words(group), i, group};
        }
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1;
             j < count && j < i + MAX_SHAPES && candidates[j].hash == candidates[i].hash; j++) {
            struct group *one = candidates[i].group;
            struct group *other = candidates[j].group;
            if (may_gain_optional(one) && may_gain_optional(other)) {
                const bool is_longer = one->column_count > other->column_count;
                join_if_optional(is_longer ? one : other, is_longer ? other : one);
            }
        }
    }
}

void merge_groups(struct template_table *template_table) {
    struct candidate *candidates = calloc(template_table->count + 1, sizeof *candidates);
    require_memory(candidates != NULL);
    size_t max_columns = 0;
    for (size_t i = 0; i < template_table->count; i++) {
        const size_t columns = template_table->groups[i]->column_count;
        max_columns = columns > max_columns ? columns : max_columns;
    }
    template_table_sort(template_table);
    // A name that is found late in a line can show one that stands earlier.
    for (int round = 0; round < 2; round++) {
        for (size_t place = 0; place < max_columns; place++) {
            merge_at(template_table, place, candidates);
        }
    }
    merge_optional_values(template_table, candidates);
    template_table_sort(template_table);
    free(candidates);
}
