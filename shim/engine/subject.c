// A message's own level is that of its marker. A line without one takes the level of the line
// before, if the same thread and library printed both, and it came in the same output call, is
// indented, or follows a colon.
#include "engine/subject.h"

#include "engine/level.h"

static struct previous_line *previous_line(const struct engine *engine) {
    return &engine->workspace->previous[engine->linebuf->stream];
}

static bool is_in_same_call(const struct engine *engine) {
    const uint64_t call = engine->workspace->output_call;
    return call != 0 && call == previous_line(engine)->output_call;
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static bool continues_previous(const struct engine *engine, struct subject *subject) {
    const struct previous_line *previous = previous_line(engine);
    const bool is_indented = subject->text.length > 0 && is_blank(subject->text.bytes[0]);
    return previous->level != LEVEL_NONE &&
           (previous->is_continued || is_indented || is_in_same_call(engine)) &&
           strcmp(previous->library ?: "", subject_library(engine, subject)) == 0;
}

void own_level_find(const struct engine *engine, struct subject *subject) {
    subject->own_level = level_of_line(subject->text);
    if (subject->own_level == LEVEL_NONE && continues_previous(engine, subject)) {
        subject->own_level = previous_line(engine)->level;
    }
}

static bool ends_in_colon(struct text text) {
    while (text.length > 0 && is_blank(text.bytes[text.length - 1])) {
        text.length--;
    }
    return text_ends_with(text, ':');
}

void own_level_advance(const struct engine *engine, struct subject *subject) {
    struct previous_line *previous = previous_line(engine);
    previous->level = subject->own_level;
    if (subject->own_level != LEVEL_NONE) {
        previous->library = subject_library(engine, subject);
        previous->output_call = engine->workspace->output_call;
        previous->is_continued = ends_in_colon(subject->text);
    }
}

void own_level_begin_line(const struct engine *engine) {
    previous_line(engine)->is_continued |= is_in_same_call(engine);
}
