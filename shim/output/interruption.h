// Finds a library's message behind another object's unfinished text, such as a progress bar.
#pragma once

#include "output/queue_state.h"

// The writer is in mid-line, and this object prints its next piece.
void interruption_note_printer(struct queue_call *call, struct writer *writer,
                               struct printer printer);

// Whether a rule would take this text of the calling code's, if it stood at the start of a line.
bool interruption_is_taken(struct queue_call *call, struct writer *writer, struct text text);

// Takes the lines at the start of `text` that rules single out, and returns their length.
size_t interruption_take(struct queue_call *call, struct writer *writer, struct text text);

// Whether the unfinished `text`, which is next, must be held to be filtered alone.
bool interruption_wants(struct queue_call *call, struct writer *writer, struct text text);
// That text has been added to the writer's line.
void interruption_note_added(struct writer *writer, size_t length);

// Comes before the same ending of the writer's own line buffer.
void interruption_end(struct queue_call *call, struct writer *writer, enum ending ending);
