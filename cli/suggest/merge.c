#include "cli/suggest/merge.h"

#include "cli/report.h"

#include <stdlib.h>

// How many different words show that a place takes names.
enum {
    ENOUGH_IN_HEADER = 2,
    ENOUGH_WHERE_EXPECTED = 3,
    ENOUGH_ANYWHERE = 5,
    NEVER_ENOUGH = CENSUS_MOST_GROUPS * 2,
    FEWEST_OTHER_WORDS = 2,
};

struct candidate {
    uint64_t hash; // of all but the place
    size_t rank;
    struct group *group;
};

static bool holds_values(const struct slot *slot) {
    return token_is_value(&slot->token) || slot->has_varied;
}

static uint64_t hash_of_slot(const struct group *group, size_t place) {
    struct token token = group->slots[place].token;
    token.form = holds_values(&group->slots[place]) ? FORM_NAME : token.form;
    return token_hash(&token, group->example, place);
}

static bool may_hold_name(const struct group *group, size_t place) {
    const struct slot *slot = &group->slots[place];
    return !slot_is_status(slot) && slot->token.role != ROLE_LEVEL &&
           (holds_values(slot) || slot->token.form == FORM_WORD);
}

static bool is_mark_at(const struct group *group, size_t place, const char *marks) {
    return place < group->slot_count &&
           token_is_mark(group->example, &group->slots[place].token, marks);
}

// syslog's "cron[7]" and "su(pam)[7]".
static bool is_program(const struct group *group, size_t place) {
    const size_t open = place + (is_mark_at(group, place + 1, "(") ? 4 : 1);
    return is_mark_at(group, open, "[") && group->slots[open + 1].token.role == ROLE_PER_RUN;
}

// "INFO app.db" and "INFO [main]".
static bool is_logger(const struct group *group, size_t place) {
    const struct text word = token_text(group->example, &group->slots[place].token);
    const bool is_bracketed = is_mark_at(group, place - 1, "[");
    const size_t back = is_bracketed ? 2 : 1;
    return place >= back && group->slots[place - back].token.role == ROLE_LEVEL &&
           (is_bracketed || memchr(word.bytes, '.', word.length) != NULL);
}

// Between a time and a level stand a thread, a host or a component, and never the message.
static bool is_in_header(const struct group *group, size_t place) {
    for (const struct slot *slot = &group->slots[place]; !token_ends_line(&slot->token); slot++) {
        if (slot->token.role == ROLE_LEVEL) {
            return group->slots[0].token.role == ROLE_PER_RUN ||
                   group->slots[1].token.role == ROLE_PER_RUN;
        }
    }
    return is_logger(group, place) || is_program(group, place);
}

static size_t words_needed(const struct group *group, size_t place) {
    size_t other_words = 0;
    for (size_t i = 0; i < group->slot_count; i++) {
        other_words += i != place && group->slots[i].token.form == FORM_WORD &&
                       !holds_values(&group->slots[i]);
    }
    if (is_in_header(group, place)) {
        return ENOUGH_IN_HEADER;
    }
    if (other_words < FEWEST_OTHER_WORDS) {
        return NEVER_ENOUGH;
    }
    const struct token *before = place > 0 ? &group->slots[place - 1].token : NULL;
    if (is_mark_at(group, place - 1, "=\"'`[<@") ||
        (before != NULL && before->meaning == MEANS_RELATION)) {
        return ENOUGH_WHERE_EXPECTED;
    }
    const bool starts_message = before == NULL || before->form != FORM_WORD;
    return starts_message && other_words <= FEWEST_OTHER_WORDS ? NEVER_ENOUGH : ENOUGH_ANYWHERE;
}

static void join(struct group *group, struct group *other) {
    for (size_t i = 0; i < group->slot_count; i++) {
        group->hash -= hash_of_slot(group, i);
        slot_merge(&group->slots[i], group->example, &other->slots[i], other->example);
        group->hash += hash_of_slot(group, i);
    }
    group->count += other->count;
    group->after_errors += other->after_errors;
    other->count = 0;
    other->merged_into = group;
}

// The candidates are the same but for this place.
static void join_if_names(struct candidate *alike, size_t count, size_t place) {
    size_t kept = 0;
    size_t evidence = 0;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = alike[i].group;
        const struct slot *slot = &group->slots[place];
        if (group->slot_count == alike[0].group->slot_count &&
            (holds_values(slot) ||
             could_be_name(token_text(group->example, &slot->token), slot->token.meaning))) {
            evidence += slot->has_varied ? 2 : 1;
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

static void merge_at(struct census *census, size_t place, struct candidate *candidates) {
    size_t count = 0;
    for (size_t i = 0; i < census->count; i++) {
        struct group *group = census->groups[i];
        if (group->merged_into == NULL && place < group->slot_count &&
            may_hold_name(group, place)) {
            candidates[count++] =
                (struct candidate){group->hash - hash_of_slot(group, place), i, group};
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

void merge_groups(struct census *census) {
    struct candidate *candidates = calloc(census->count + 1, sizeof *candidates);
    require_memory(candidates != NULL);
    size_t most_slots = 0;
    for (size_t i = 0; i < census->count; i++) {
        const size_t slots = census->groups[i]->slot_count;
        most_slots = slots > most_slots ? slots : most_slots;
    }
    census_sort(census);
    // A name that is found late in a line can show one that stands earlier.
    for (int round = 0; round < 2; round++) {
        for (size_t place = 0; place < most_slots; place++) {
            merge_at(census, place, candidates);
        }
    }
    census_sort(census);
    free(candidates);
}
