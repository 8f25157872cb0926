// Finds the reason, if any, why a group's rule should be commented out.
#pragma once

#include "cli/suggest/template_table.h"

enum unsafe_reason {
    SAFE,
    // No rule may take lines with one of these, even in passing.
    LOOKS_LIKE_ERROR,
    FOLLOWS_ERROR,
    FROM_APPLICATION,
    FROM_UNKNOWN_CODE,
    FROM_LAUNCHER,
    // These are about the group's own rule.
    LOOKS_LIKE_RECORD,
    LOOKS_LIKE_RESULT,
    HAS_OPEN_STATUS,
    TOO_BROAD,
};

// `from_command` is false for a saved log, whose lines have no origin. Sets the group's
// `error_sign`.
enum unsafe_reason unsafe_reason_for(struct group *group, bool from_command);

static inline bool unsafe_reason_protects_lines(enum unsafe_reason unsafe_reason) {
    return unsafe_reason != SAFE && unsafe_reason <= FROM_LAUNCHER;
}
