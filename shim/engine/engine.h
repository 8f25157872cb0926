// Bytes in, verdicts out. The engine does no I/O: it asks its callbacks for the time and the
// caller, and hands them what is to be written.
#pragma once

#include "engine/act.h"
#include "engine/decide.h"
#include "engine/held_lines.h"

// Filters the lines that `input` finishes, and holds the rest. Returns how much of the input is
// dealt with: all of it, unless a callback ended the feed.
size_t engine_feed(struct engine *engine, struct text input);

// Does what engine_feed would with a piece that only lengthens a held line, of which no start could
// be released. False, with nothing done, if it is not that simple.
bool engine_lengthen_line(struct linebuf *linebuf, struct text piece);

// Filters lines without holding any, the last one as finished. It stops before the first whose rule
// would need the line buffer, and returns how much is dealt with.
size_t engine_filter_lines(struct engine *engine, struct text lines);

// Filters the unfinished line as if `rest` had finished it, and leaves it held. True if it passes
// as it is. Otherwise no rule has acted yet.
bool engine_passes_with(struct engine *engine, struct text rest);

// Whether a rule that picks its lines would drop, route or format this one. Nothing is done to it.
bool engine_singles_out(const struct engine *engine, struct text line);

// The end of the stream: the unfinished line is filtered as a line, and an open block cut short.
void engine_finish(struct engine *engine);

// Whether the unfinished line is to stay held however slowly it comes, because its rule will take
// it whatever follows. Nothing is done to it.
bool engine_hides_unfinished(const struct engine *engine);

// Cuts an open block short. If a rule routes the unfinished line, or needs no text to drop or
// format it, the rule acts now. Otherwise the line passes, and so will its rest.
void engine_release(struct engine *engine);
// The same for a prompt, which is not dropped.
void engine_release_prompt(struct engine *engine);
