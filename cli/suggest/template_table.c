#include "cli/suggest/template_table.h"

#include "base/hash.h"
#include "cli/report.h"
#include "match/line.h"

#include <stdlib.h>

// The noisiest sixteenth of the groups is kept, however long ago it was seen.
enum {
    LASTING_SHARE = 16
};

uint64_t token_hash(const struct token *token, struct text text, size_t position) {
    const uint64_t own = token_is_value(token) ? token->label == LABEL_STATUS
                                               : hash_text(token_text(text, token)) + token->form;
    return hash_combine(own, position);
}

struct text group_line(const struct group *group, size_t index) {
    struct text rest = group->example;
    for (; index > 0; index--) {
        rest = text_from(rest, line_first(rest).bytes.length);
    }
    return text_slice(rest, 0, line_first(rest).body);
}

static const char *error_sign_of(const struct log_message *message) {
    for (size_t i = 0; i < message->count; i++) {
        if (message->lines[i]->error_sign[0] != '\0') {
            return message->lines[i]->error_sign;
        }
    }
    return "";
}

// In a run, the shim has also given a level to the lines that continue a marked one.
static enum level level_of(const struct log_message *message) {
    enum level level = LEVEL_NONE;
    for (size_t i = 0; i < message->count; i++) {
        level = level ?: message->lines[i]->level;
    }
    return level ?: message->lines[0]->origin->level;
}

// An audit reports each group's level, so a library's messages of different levels stay apart.
static uint64_t family_of(const struct template_table *table, const struct log_message *message) {
    const struct origin *origin = message->lines[0]->origin;
    uint64_t hash = hash_combine((uintptr_t)origin->emitter, origin->is_forwarded);
    hash = hash_combine(hash, origin_shows_library(origin) ? level_of(message) : LEVEL_NONE);
    return hash_combine(hash, !table->mixes_errors && *error_sign_of(message) != '\0');
}

static struct group **find_slot(struct template_table *table, uint64_t hash, size_t column_count) {
    for (uint64_t index = hash >> 32;; index++) {
        struct group **slot = &table->by_hash[index % (2 * TEMPLATE_TABLE_MAX_GROUPS)];
        if (*slot == NULL || ((*slot)->hash == hash && (*slot)->column_count == column_count)) {
            return slot;
        }
    }
}

static int compare_noisiest_first(const void *left, const void *right) {
    const struct group *one = *(struct group *const *)left;
    const struct group *other = *(struct group *const *)right;
    if (one->count != other->count) {
        return one->count > other->count ? -1 : 1;
    }
    return one->serial < other->serial ? -1 : 1;
}

void template_table_sort(struct template_table *table) {
    qsort(table->groups, table->count, sizeof(struct group *), compare_noisiest_first);
}

static int compare_latest_first(const void *left, const void *right) {
    const struct group *one = *(struct group *const *)left;
    const struct group *other = *(struct group *const *)right;
    return one->latest > other->latest ? -1 : 1;
}

static size_t size_of(size_t column_count, size_t example_length) {
    return sizeof(struct group) + column_count * sizeof(struct column) + example_length;
}

static void forget_last(struct template_table *table) {
    struct group *group = table->groups[--table->count];
    table->bytes -= size_of(group->column_count, group->example.length);
    for (size_t i = 0; i < group->column_count; i++) {
        free(group->columns[i].choices);
    }
    free(group);
}

// By counts alone, noise that starts late in a log would be forgotten before it could add up.
static void forget_half(struct template_table *table) {
    const size_t lasting = table->count / LASTING_SHARE;
    template_table_sort(table);
    qsort(table->groups + lasting, table->count - lasting, sizeof(struct group *),
          compare_latest_first);
    while (table->count > TEMPLATE_TABLE_MAX_GROUPS / 2 ||
           table->bytes > TEMPLATE_TABLE_MAX_BYTES / 2) {
        forget_last(table);
    }
    memset(table->by_hash, 0, sizeof table->by_hash);
    for (size_t i = 0; i < table->count; i++) {
        struct group *group = table->groups[i];
        *find_slot(table, group->hash, group->column_count) = group;
    }
    table->has_forgotten = true;
}

static struct group *create_group(const struct log_message *message, size_t column_count) {
    size_t length = message->count - 1;
    for (size_t i = 0; i < message->count; i++) {
        length += message->lines[i]->text.length;
    }
    struct group *group = calloc(1, size_of(column_count, length) + 1);
    require_memory(group != NULL);
    char *const example = (char *)(group->columns + column_count);
    *group = (struct group){.origin = message->lines[0]->origin,
                            .level = level_of(message),
                            .example = {example, length},
                            .line_count = message->count};
    char *next = example;
    for (size_t i = 0; i < message->count; i++) {
        const struct parsed_line *line = message->lines[i];
        const size_t offset = (size_t)(next - example);
        next = mempcpy(next, line->text.bytes, line->text.length);
        *next++ = '\n';
        for (size_t at = 0; at < line->count; at++) {
            struct token token = line->tokens[at];
            token.start = (uint16_t)(token.start + offset);
            column_begin(&group->columns[group->column_count++], group->example, &token);
        }
    }
    snprintf(group->error_sign, sizeof group->error_sign, "%s", error_sign_of(message));
    return group;
}

static void add_to_group(struct group *group, const struct log_message *message) {
    struct column *column = group->columns;
    for (size_t i = 0; i < message->count; i++) {
        const struct parsed_line *line = message->lines[i];
        group->is_slow |= line->origin->is_piece;
        for (size_t at = 0; at < line->count; at++) {
            column_add(column++, group->example, &line->tokens[at], line->text);
        }
    }
    group->count++;
    group->own_count++;
    group->after_errors += message->follows_error;
}

void template_table_add(struct template_table *table, const struct log_message *message) {
    if (table->count == TEMPLATE_TABLE_MAX_GROUPS || table->bytes > TEMPLATE_TABLE_MAX_BYTES) {
        forget_half(table);
    }
    const uint64_t family = family_of(table, message);
    uint64_t hash = family;
    size_t column_count = 0;
    for (size_t i = 0; i < message->count; i++) {
        const struct parsed_line *line = message->lines[i];
        for (size_t at = 0; at < line->count; at++) {
            hash += token_hash(&line->tokens[at], line->text, column_count++);
        }
    }
    struct group **slot = find_slot(table, hash, column_count);
    if (*slot == NULL) {
        *slot = create_group(message, column_count);
        (*slot)->family = family;
        (*slot)->hash = hash;
        (*slot)->serial = table->messages;
        table->bytes += size_of(column_count, (*slot)->example.length);
        table->groups[table->count++] = *slot;
    }
    add_to_group(*slot, message);
    (*slot)->latest = table->messages++;
}

void template_table_free(struct template_table *table) {
    while (table->count > 0) {
        forget_last(table);
    }
}
