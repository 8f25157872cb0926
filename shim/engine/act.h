// Carries out a rule on a message: counts, levels, limits, formats and destinations.
// Internal to the engine.
#pragma once

#include "engine/notice.h"

// True if acting on a line will only count it and let it pass.
bool act_is_plain_pass(const struct engine *engine, const struct rule *rule);

// Whether the rule works on held text, or decides how the text after the line is read.
bool act_needs_linebuf(const struct engine *engine, const struct rule *rule);

// False if a callback has found that the stream is no longer the log.
bool act_is_allowed(const struct engine *engine);

// `bytes` is the message: a line, a block or a split piece. But for a block, the latest match must
// be the rule's on `subject`. True if the original bytes are to stay on their stream, which is the
// caller's job.
bool act(struct engine *engine, struct rule *rule, struct subject *subject, struct text bytes);

// Appends the lines of the `summary` setting to `lines`.
void engine_summarize(const struct ruleset *rules, struct buffer *lines);
