// Fills in templates and JSON records, and hands a message to its destination.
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
    FIELD_CONTEXT, // a remembered value, or one that the application has set
    FIELD_STACK,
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
    bool as_json;     // {FIELD:json}
};

struct format {
    bool json;
    size_t count;
    struct format_part parts[];
};

// What "json" stands for.
extern const struct format FORMAT_JSON;

// False for NULL.
bool format_has_field(const struct format *format, enum field field);
// Whether it is a template that starts as a JSON object or array does.
bool format_imitates_json(const struct format *format);

// A message that a rule has decided, and where its fields come from.
struct record {
    const struct rule *rule;
    struct text bytes; // one line or several
    enum level level;
    enum stream stream;
    // Its first line, on which the latest match must be the rule's. NULL for a notice, which has
    // the two below instead.
    struct subject *subject;
    const char *library;
    struct text saved_values; // by format_save_values
};

static inline const char *record_library(const struct engine *engine, const struct record *record) {
    return record->subject != NULL ? subject_library(engine, record->subject) : record->library;
}

// Formats it into the workspace's output. False if it is too large or memory ran out.
bool format_record(const struct engine *engine, const struct format *format,
                   const struct record *record);

// Appends the groups and remembered values that `format` would show, each cut to `max_bytes`.
void format_save_values(const struct engine *engine, const struct format *format,
                        const struct record *record, size_t max_bytes, struct buffer *saved);

// `bytes` itself, or a copy in the workspace with '\n' added. NULL bytes if memory ran out.
struct text send_with_newline(const struct engine *engine, struct text bytes);

// Sends it in `format`, or with NULL in its own bytes.
bool send_record(const struct engine *engine, const struct destination *to,
                 const struct format *format, const struct record *record);

// With QUIET_RECORD, every message is appended to a file for `quiet suggest` and `quiet audit`:
//
//   PID STREAM N,LEVEL,IS_PIECE,COUNT,HAS_LIBRARY,IS_LIBRARY STACK//MESSAGE\r\n
//
// N counts back from the last rule, which the loader adds and which takes every line, so 0 means
// that no other did. LEVEL is the own level's number. A piece is the start of a line that passes
// unfinished. The last three are facts of struct caller. A failure changes nothing about the
// message.
void send_to_recording(const struct engine *engine, const struct rule *rule,
                       struct subject *subject, struct text bytes, bool is_piece);
