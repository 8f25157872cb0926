// Counts messages in bounded memory. Messages that have the same emitter and the same fixed words,
// their template, form a group.
#pragma once

#include "cli/suggest/column.h"
#include "cli/suggest/origin.h"
#include "cli/suggest/parse.h"

enum {
    // Beyond either, the stalest groups are forgotten, and their messages start again from 1.
    TEMPLATE_TABLE_MAX_GROUPS = 16 * 1024,
    TEMPLATE_TABLE_MAX_BYTES = 32 * 1024 * 1024,
};

// One line, or several that belong together.
struct log_message {
    size_t count;
    const struct parsed_line *const *lines;
    bool follows_error; // it seems to continue an error
};

struct group {
    uint64_t count;
    uint64_t own_count;    // without the groups that were merged into it
    uint64_t after_errors; // the number of its messages that had `follows_error`
    uint64_t family;       // a hash of all that sets groups apart, other than their tokens
    uint64_t hash;         // the sum of that and its tokens' hashes
    uint64_t serial;       // the number of its first message
    uint64_t latest;       // the number of its latest message
    const struct origin *origin;
    bool has_optional;                 // some of its columns are
    bool is_slow;                      // a line was shown before its end had come
    enum level level;                  // of the first line that has one
    char error_sign[ERROR_SIGN_BYTES]; // why it looks like an error, or empty
    struct text example;               // its first message; lines are joined by '\n'
    size_t line_count;
    size_t column_count;
    struct column columns[];
};

// All zeros is an empty table.
struct template_table {
    bool mixes_errors; // an error joins the group of healthy messages that have its template
    bool has_forgotten;
    uint64_t messages;
    size_t bytes;
    size_t count;
    struct group *groups[TEMPLATE_TABLE_MAX_GROUPS];
    struct group *by_hash[2 * TEMPLATE_TABLE_MAX_GROUPS];
};

void template_table_add(struct template_table *table, const struct log_message *message);

// Puts the noisiest group first.
void template_table_sort(struct template_table *table);
void template_table_free(struct template_table *table);

static inline bool group_has_mark(const struct group *group, size_t position, const char *marks) {
    return position < group->column_count &&
           token_is_mark(group->example, &group->columns[position].token, marks);
}

// Returns the text of one of the example's lines.
struct text group_line(const struct group *group, size_t index);

// What a token at this position adds to its group's hash. Every value adds the same.
uint64_t token_hash(const struct token *token, struct text text, size_t position);
