// Finds the lines that belong together, and counts them as one message.
#pragma once

#include "cli/suggest/template_table.h"

enum {
    MESSAGE_MAX_LINES = 24,
    MESSAGES_WINDOW = 32,
};

// One stream's lines. Start with only `table` and `only` set.
struct messages {
    struct template_table *table;
    struct string_list only; // if it is not empty, only messages that contain one of these count

    size_t first;
    size_t count;
    struct parsed_line window[MESSAGES_WINDOW]; // a ring of the lines that are not counted yet

    // The latest line that did not continue another. Few are continued, so its words are searched
    // for errors only then.
    char head[TOKENS_MAX_BYTES];
    size_t unsearched_head_length;
    bool head_has_time;
    bool head_is_error;
    bool is_below_error; // the latest message was a library's, and had the level of an error
};

void messages_add(struct messages *messages, const struct origin *origin, struct text line);

// Counts the lines that are waiting. The next line starts a new message.
void messages_finish(struct messages *messages);

// Returns the first of `texts` that `line` contains, or NULL.
const char *first_contained(struct string_list texts, struct text line);
