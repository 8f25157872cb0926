#include "output/interruption.h"

#include "output/outgoing.h"
#include "output/writer.h"

// What stays of the message comes after the text that it interrupted, as it would without the shim.
static void write_behind_line(struct queue_call *call, struct writer *writer, struct text text) {
    if (text.length == 0) {
        return;
    }
    engine_release(writer_begin_filtering(call, writer, &writer->linebuf));
    outgoing_emit(call, text);
    writer_end_filtering(call, writer);
    writer_note_arrival(call->queue, writer, 0);
    writer->linebuf.mode = text_ends_with(text, '\n') ? LINEBUF_FILTERING : LINEBUF_PASSING;
}

static void filter_alone(struct queue_call *call, struct writer *writer, struct text text,
                         enum ending ending) {
    struct linebuf *linebuf = &writer->interruption.linebuf;
    struct buffer *earlier_capture = call->capture;
    struct buffer passed = {0};
    call->capture = &passed;
    struct engine *engine = writer_begin_filtering(call, writer, linebuf);
    engine_feed(engine, text);
    writer_end_linebuf(engine, ending == CUT_BLOCK ? RELEASE : ending);
    writer_end_filtering(call, writer);
    call->capture = earlier_capture;
    if (linebuf->held.length == 0) {
        linebuf_reset(linebuf);
    }
    write_behind_line(call, writer, buffer_text(&passed));
    buffer_free(&passed);
}

static void end_message(struct queue_call *call, struct writer *writer, enum ending ending) {
    if (writer->interruption.linebuf.held.length > 0) {
        filter_alone(call, writer, text_of(""), ending);
    }
}

void interruption_end(struct queue_call *call, struct writer *writer, enum ending ending) {
    end_message(call, writer, ending);
    if (ending != CUT_BLOCK && writer->interruption.length > 0) {
        writer->interruption.is_under_way = false;
    }
}

// A library's unfinished text is usually the start of a line that another library goes on with, as
// a logger's timestamp is.
static bool looks_like_bar(const struct writer *writer, struct printer printer) {
    return !printer.is_library || writer->has_cr || writer->linebuf.mode == LINEBUF_PASSING;
}

void interruption_note_printer(struct queue_call *call, struct writer *writer,
                               struct printer printer) {
    struct interruption *interruption = &writer->interruption;
    if (printer.object == writer->printer.object) {
        return;
    }
    // A second library goes on with the first one's message.
    if (interruption->is_under_way && printer.is_library &&
        printer.object != interruption->interrupted.object) {
        writer->printer = printer;
        return;
    }
    // The library has not ended its line, so its text is part of the line that it interrupted.
    end_message(call, writer, linebuf_has_block(&interruption->linebuf) ? RELEASE : SHOW);
    // A message that was taken out has left no trace in the line.
    if (!interruption->is_under_way || interruption->length > 0) {
        interruption->interrupted = writer->printer;
    }
    const struct printer interrupted = interruption->interrupted;
    interruption->is_under_way =
        printer.is_library && interrupted.object != NULL && interrupted.object != printer.object &&
        linebuf_is_in_line(&writer->linebuf) && looks_like_bar(writer, interrupted);
    interruption->length = 0;
    writer->printer = printer;
}

bool interruption_is_taken(struct queue_call *call, struct writer *writer, struct text text) {
    const struct engine *engine =
        writer_begin_filtering(call, writer, &writer->interruption.linebuf);
    const bool is_taken = engine_singles_out(engine, text);
    writer_end_filtering(call, writer);
    return is_taken;
}

// False if the line is no message of its own, and belongs to the text before it.
static bool take_message(struct queue_call *call, struct writer *writer, struct text end_of_line) {
    struct interruption *interruption = &writer->interruption;
    struct buffer *message = &call->queue->joined;
    const struct text unfinished = linebuf_unfinished(&writer->linebuf);
    buffer_trim(message);
    buffer_append(message, text_from(unfinished, unfinished.length - interruption->length));
    buffer_append(message, end_of_line);
    const bool is_message =
        !message->failed && interruption_is_taken(call, writer, buffer_text(message));
    if (is_message) {
        linebuf_shorten(&writer->linebuf, interruption->length);
        writer_note_arrival(call->queue, writer, 0);
        interruption->length = 0;
        filter_alone(call, writer, buffer_text(message), KEEP_WAITING);
    }
    return is_message;
}

// A rule that goes by the printer alone can be asked before the message has ended.
static bool is_muted(struct queue_call *call, struct writer *writer, struct text start) {
    return call->own_rules->rules->spares_callers && writer->interruption.length == 0 &&
           interruption_is_taken(call, writer, start);
}

size_t interruption_take(struct queue_call *call, struct writer *writer, struct text text) {
    struct interruption *interruption = &writer->interruption;
    size_t done = 0;
    while (done < text.length && interruption->is_under_way) {
        const struct text rest = text_from(text, done);
        const struct line line = line_first(rest);
        if (interruption->linebuf.held.length > 0 || is_muted(call, writer, line.bytes)) {
            filter_alone(call, writer, line.bytes, KEEP_WAITING);
        } else if (!line_is_finished(line, rest)) {
            break;
        } else if (line.body > LINE_LIMIT || !take_message(call, writer, line.bytes)) {
            interruption->is_under_way = false;
            break;
        }
        done += line.bytes.length;
        interruption->is_under_way =
            linebuf_is_in_line(&writer->linebuf) || interruption->linebuf.held.length > 0;
    }
    return done;
}

bool interruption_wants(struct queue_call *call, struct writer *writer, struct text text) {
    struct interruption *interruption = &writer->interruption;
    if (interruption->is_under_way && interruption->length == 0) {
        const struct engine *engine = writer_begin_filtering(call, writer, &interruption->linebuf);
        interruption->is_under_way = decide_could_apply(engine, text);
        writer_end_filtering(call, writer);
    }
    return interruption->is_under_way;
}

void interruption_note_added(struct writer *writer, size_t length) {
    struct interruption *interruption = &writer->interruption;
    interruption->length += length;
    if (interruption->length > linebuf_unfinished_length(&writer->linebuf)) {
        interruption->is_under_way = false;
    }
}
