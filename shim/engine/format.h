// Templates and JSON records.
#pragma once

#include "engine/subject.h"

// The built-in fields come first, in the order of a JSON record.
enum field {
    FIELD_TIME,
    FIELD_LEVEL,
    FIELD_RULE,
    FIELD_STREAM,
    FIELD_PROGRAM,
    FIELD_PID,
    FIELD_TID,
    FIELD_LIBRARY,
    FIELD_MESSAGE,
    FIELD_NUMBERED_GROUP,
    FIELD_NAMED,   // a named group or a remembered value
    FIELD_CONTEXT, // a remembered value, or one that the host has set
    FIELD_FIXED_TEXT,
};

// The built-in fields' names, ending in NULL.
extern const char *const FIELD_NAMES[];

// The built-in field of exactly this name, or else FIELD_NAMED.
enum field format_field_named(const char *name);

struct format_part {
    enum field field;
    uint32_t group;
    const char *text; // the name, or the fixed text
};

struct format {
    bool json;
    size_t count;
    struct format_part parts[];
};

// Formats the message `bytes`, of one line or several, into the workspace's output. The latest
// match must be the rule's on `subject`. False if it is too large or memory ran out.
bool format_message(const struct engine *engine, const struct rule *rule, struct subject *subject,
                    struct text bytes);
