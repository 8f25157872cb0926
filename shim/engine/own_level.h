// A message's own level is that of its marker. A line without one takes the level of the line
// before, if the same thread and library printed both, and it came in the same output call, is
// indented, or follows a colon. Internal to the engine.
#pragma once

#include "engine/subject.h"

// Sets subject->own_level, if any rule needs it.
void own_level_find(const struct engine *engine, struct subject *subject);

// Makes the subject, whose level has been found, the line before the thread's next.
void own_level_advance(const struct engine *engine, struct subject *subject);

// Call it when a line begins that will end in a later output call.
void own_level_begin_line(const struct engine *engine);
