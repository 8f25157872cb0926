// Finds the lines that belong together, and counts them as one message.
#pragma once

#include "cli/suggest/template_table.h"

enum {
    MESSAGE_MAX_LINES = 24,
    MESSAGES_WINDOW = 32,
};

// Start one with only its template table set.
struct messages {
    struct template_table *template_table;
    const struct origin *origin;
    size_t first;
    size_t count;
    struct parsed_line window[MESSAGES_WINDOW]; // a ring of the lines that are not counted yet
    struct parsed_line head;                    // the latest line that stood by itself
    bool head_is_read;
    bool head_is_error;
};

void messages_add(struct messages *messages, const struct origin *origin, struct text line);
void messages_finish(struct messages *messages);

// "-----", as stands above and below a message in a box.
bool is_ruler(struct text line, const struct token *first);
