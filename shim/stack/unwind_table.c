#include "stack/unwind_table.h"

#include <stddef.h>
#include <string.h>

enum {
    ENCODING_SIZE_MASK = 0x07,
    ENCODING_POINTER = 0x00,
    ENCODING_UDATA4 = 0x03,
    ENCODING_DATA8 = 0x04,
    ENCODING_DATAREL_SDATA4 = 0x3b,
};

// The first three have an operand in their low six bits.
enum instruction {
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
};

enum {
    OPERAND_MASK = 0x3f,
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    MAX_REMEMBERED = 4,
};

// .eh_frame_hdr as every linker writes it. Its offsets count from its own start.
struct index {
    uint8_t version;
    uint8_t table_pointer_encoding;
    uint8_t count_encoding;
    uint8_t row_encoding;
    int32_t table_pointer;
    uint32_t count;
    struct {
        int32_t function;
        int32_t entry;
    } rows[];
};

// A place in the tables. Reading past the end gives zeros.
struct cursor {
    const uint8_t *next;
    const uint8_t *end;
};

// What many entries share (DWARF's CIE).
struct common {
    uint64_t code_unit;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_extras;
    bool is_signal_return;
    struct cursor instructions;
};

struct interpreter {
    const struct common *common;
    uintptr_t address;
    struct frame_layout layout;
    struct frame_layout initial;
    struct frame_layout remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static uint8_t read_byte(struct cursor *cursor) {
    return cursor->next < cursor->end ? *cursor->next++ : 0;
}

static uint64_t read_fixed(struct cursor *cursor, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++) {
        value |= (uint64_t)read_byte(cursor) << (8 * i);
    }
    return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte = 0;
    do {
        byte = read_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) != 0 && shift < 64);
    const bool is_negative = is_signed && (byte & 0x40) != 0 && shift < 64;
    return is_negative ? value | UINT64_MAX << shift : value;
}

static uint64_t read_unsigned(struct cursor *cursor) {
    return read_leb128(cursor, false);
}

static int64_t read_signed(struct cursor *cursor) {
    return (int64_t)read_leb128(cursor, true);
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding) {
    const uint8_t size = encoding & ENCODING_SIZE_MASK;
    return read_fixed(cursor, size == ENCODING_POINTER || size == ENCODING_DATA8 ? 8 : 4);
}

// A length, and as many bytes.
static struct cursor read_block(struct cursor *cursor) {
    const uint64_t length = read_unsigned(cursor);
    const uint8_t *start = cursor->next;
    cursor->next = length < (uint64_t)(cursor->end - start) ? start + length : cursor->end;
    return (struct cursor){start, cursor->next};
}

static struct cursor record_at(const uint8_t *start) {
    uint32_t length = 0;
    memcpy(&length, start, sizeof length);
    start += sizeof length;
    // The largest length announces a 64-bit format, which no linker writes here.
    return (struct cursor){start, length == UINT32_MAX ? start : start + length};
}

static enum unwind_register register_numbered(uint64_t number) {
    enum unwind_register found = REGISTER_FRAME;
    while (found < REGISTER_OTHER && DWARF_NUMBERS[found] != number) {
        found++;
    }
    return found;
}

static enum unwind_register read_register(struct cursor *cursor) {
    return register_numbered(read_unsigned(cursor));
}

static void read_extras(struct cursor extras, const char *letters, struct common *common) {
    for (; *letters != '\0'; letters++) {
        if (*letters == 'R') {
            common->address_encoding = read_byte(&extras);
        } else if (*letters == 'P') {
            read_encoded(&extras, read_byte(&extras));
        } else if (*letters == 'L') {
            read_byte(&extras);
        } else if (*letters == 'S') {
            common->is_signal_return = true;
        }
    }
}

static bool read_common(struct cursor cursor, struct common *common) {
    const bool is_common = read_fixed(&cursor, 4) == 0;
    const uint8_t version = read_byte(&cursor);
    const char *letters = (const char *)cursor.next;
    while (read_byte(&cursor) != '\0') {
    }
    *common = (struct common){.has_extras = *letters == 'z'};
    common->code_unit = read_unsigned(&cursor);
    common->data_unit = read_signed(&cursor);
    const bool returns_as_usual = read_register(&cursor) == REGISTER_RETURN;
    if (common->has_extras) {
        read_extras(read_block(&cursor), letters, common);
    }
    common->instructions = cursor;
    return is_common && (version == 1 || version == 3) && returns_as_usual &&
           (common->has_extras || *letters == '\0');
}

static void set_saved(struct frame_layout *layout, enum unwind_register which, enum saved_at at,
                      int64_t offset) {
    if (which < REGISTER_STACK) {
        layout->saved_at[which] = (uint8_t)(offset == (int32_t)offset ? at : SAVED_UNKNOWN);
        layout->saved_offsets[which] = (int32_t)offset;
    }
}

static void restore(struct interpreter *state, enum unwind_register which) {
    if (which < REGISTER_STACK) {
        set_saved(&state->layout, which, state->initial.saved_at[which],
                  state->initial.saved_offsets[which]);
    }
}

static void set_top(struct frame_layout *layout, enum unwind_register base, int64_t offset) {
    layout->top_register = (uint8_t)(offset == (int32_t)offset ? base : REGISTER_OTHER);
    layout->top_offset = (int32_t)offset;
    layout->top_is_stored = false;
}

// Of all expressions, compilers need only a register plus an offset to realign a stack.
static enum unwind_register read_register_sum(struct cursor *expression, int64_t *offset) {
    const uint8_t operation = read_byte(expression);
    *offset = read_signed(expression);
    return operation >= OP_BREG0 && operation <= OP_BREG31
               ? register_numbered((uint64_t)(operation - OP_BREG0))
               : REGISTER_OTHER;
}

static void set_top_by_expression(struct frame_layout *layout, struct cursor expression) {
    int64_t offset = 0;
    const enum unwind_register base = read_register_sum(&expression, &offset);
    const bool is_understood =
        read_byte(&expression) == OP_DEREF && expression.next == expression.end;
    set_top(layout, is_understood ? base : REGISTER_OTHER, offset);
    layout->top_is_stored = true;
}

static void set_saved_by_expression(struct frame_layout *layout, enum unwind_register which,
                                    struct cursor expression) {
    int64_t offset = 0;
    const bool is_understood = read_register_sum(&expression, &offset) == REGISTER_FRAME &&
                               expression.next == expression.end;
    set_saved(layout, which, is_understood ? SAVED_AT_FRAME_POINTER : SAVED_UNKNOWN, offset);
}

// The instructions whose first operand is a register.
static bool follow_for_register(struct interpreter *state, uint8_t instruction,
                                enum unwind_register which, struct cursor *cursor) {
    struct frame_layout *layout = &state->layout;
    const int64_t unit = state->common->data_unit;
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
        set_saved(layout, which, SAVED_AT_TOP, (int64_t)read_unsigned(cursor) * unit);
        return true;
    case CFA_OFFSET_EXTENDED_SF:
        set_saved(layout, which, SAVED_AT_TOP, read_signed(cursor) * unit);
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(state, which);
        return true;
    case CFA_SAME_VALUE:
        set_saved(layout, which, SAVED_NOWHERE, 0);
        return true;
    case CFA_UNDEFINED:
        layout->is_outermost |= which == REGISTER_RETURN;
        set_saved(layout, which, SAVED_UNKNOWN, 0);
        return true;
    case CFA_REGISTER:
        read_register(cursor);
        set_saved(layout, which, SAVED_UNKNOWN, 0);
        return true;
    case CFA_EXPRESSION:
        set_saved_by_expression(layout, which, read_block(cursor));
        return true;
    case CFA_VAL_EXPRESSION:
        read_block(cursor);
        set_saved(layout, which, SAVED_UNKNOWN, 0);
        return true;
    case CFA_DEF_CFA:
        set_top(layout, which, (int64_t)read_unsigned(cursor));
        return true;
    case CFA_DEF_CFA_SF:
        set_top(layout, which, read_signed(cursor) * unit);
        return true;
    case CFA_DEF_CFA_REGISTER:
        set_top(layout, which, layout->top_offset);
        return true;
    default:
        return false;
    }
}

static bool follow_extended(struct interpreter *state, uint8_t instruction, struct cursor *cursor) {
    struct frame_layout *layout = &state->layout;
    switch (instruction) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: // every return address is stripped of its signature
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(cursor);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->address +=
            read_fixed(cursor, 1U << (instruction - CFA_ADVANCE_LOC1)) * state->common->code_unit;
        return true;
    case CFA_DEF_CFA_OFFSET:
        set_top(layout, layout->top_register, (int64_t)read_unsigned(cursor));
        return true;
    case CFA_DEF_CFA_OFFSET_SF:
        set_top(layout, layout->top_register, read_signed(cursor) * state->common->data_unit);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        set_top_by_expression(layout, read_block(cursor));
        return true;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count == MAX_REMEMBERED) {
            return false;
        }
        state->remembered[state->remembered_count++] = *layout;
        return true;
    case CFA_RESTORE_STATE:
        if (state->remembered_count == 0) {
            return false;
        }
        *layout = state->remembered[--state->remembered_count];
        return true;
    default:
        return follow_for_register(state, instruction, read_register(cursor), cursor);
    }
}

static bool follow(struct interpreter *state, struct cursor *cursor) {
    const uint8_t instruction = read_byte(cursor);
    const uint8_t operand = instruction & OPERAND_MASK;
    switch (instruction & ~OPERAND_MASK) {
    case CFA_ADVANCE_LOC:
        state->address += operand * state->common->code_unit;
        return true;
    case CFA_OFFSET:
        return follow_for_register(state, CFA_OFFSET_EXTENDED, register_numbered(operand), cursor);
    case CFA_RESTORE:
        restore(state, register_numbered(operand));
        return true;
    default:
        return follow_extended(state, instruction, cursor);
    }
}

static bool follow_up_to(struct interpreter *state, struct cursor instructions, uintptr_t address) {
    bool understood = true;
    while (understood && instructions.next < instructions.end && state->address <= address) {
        understood = follow(state, &instructions);
    }
    return understood;
}

static struct frame_layout layout_at(uintptr_t address, uintptr_t function,
                                     const struct common *common, struct cursor instructions) {
    struct interpreter state = {
        .common = common, .address = function, .layout = {.top_register = REGISTER_OTHER}};
    const bool begun = follow_up_to(&state, common->instructions, address);
    state.initial = state.layout;
    if (!begun || !follow_up_to(&state, instructions, address) ||
        state.layout.saved_at[REGISTER_RETURN] == SAVED_NOWHERE ||
        state.layout.saved_at[REGISTER_RETURN] == SAVED_UNKNOWN ||
        state.layout.top_register == REGISTER_RETURN) {
        state.layout.top_register = REGISTER_OTHER;
    }
    state.layout.is_plain =
        state.layout.top_register == REGISTER_STACK && !state.layout.top_is_stored;
    for (size_t i = 0; i < SAVED_REGISTERS; i++) {
        state.layout.is_plain &= state.layout.saved_at[i] <= SAVED_AT_TOP;
    }
    return state.layout;
}

static uint32_t row_count(const struct index *index) {
    const bool is_usual = index != NULL && index->version == 1 &&
                          (index->table_pointer_encoding & ENCODING_SIZE_MASK) == ENCODING_UDATA4 &&
                          index->count_encoding == ENCODING_UDATA4 &&
                          index->row_encoding == ENCODING_DATAREL_SDATA4;
    return is_usual ? index->count : 0;
}

static uintptr_t function_in_row(const struct index *index, uint32_t row) {
    return (uintptr_t)index + (uintptr_t)index->rows[row].function;
}

static struct cursor entry_in_row(const struct index *index, uint32_t row) {
    return record_at((const uint8_t *)index + index->rows[row].entry);
}

// How many functions start at or before the address.
static uint32_t rows_up_to(const struct index *index, uintptr_t address) {
    uint32_t low = 0;
    uint32_t high = row_count(index);
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (function_in_row(index, middle) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool unwind_table_find(const void *index, uintptr_t address, struct unwind_entry *entry) {
    const uint32_t rows = rows_up_to(index, address);
    if (rows == 0) {
        return false;
    }
    entry->function = function_in_row(index, rows - 1);
    struct cursor cursor = entry_in_row(index, rows - 1);
    const uint8_t *start = cursor.next;
    const uint64_t distance_to_common = read_fixed(&cursor, 4);
    struct common common;
    if (distance_to_common == 0 || !read_common(record_at(start - distance_to_common), &common)) {
        return false;
    }
    read_encoded(&cursor, common.address_encoding); // the function, once more
    if (address - entry->function >= read_encoded(&cursor, common.address_encoding)) {
        return false;
    }
    if (common.has_extras) {
        read_block(&cursor);
    }
    entry->is_signal_return = common.is_signal_return;
    entry->layout = layout_at(address, entry->function, &common, cursor);
    return true;
}
