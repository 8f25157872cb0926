#include "engine/masked_hash.h"

// Without a digit, anything shorter may be a word, such as "added".
enum {
    SHORTEST_HEX_OF_LETTERS = 8
};

// No line's text holds this.
static const struct text MASK = {"\n", 1};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_letter_up_to(char byte, char last) {
    const int lower = byte | 0x20;
    return lower >= 'a' && lower <= last;
}

static bool is_letter(char byte) {
    return is_letter_up_to(byte, 'z');
}

// What stands between the parts of a number, time, address or UUID, or is a number's sign.
static bool is_joiner(char byte) {
    return byte == '.' || byte == ':' || byte == '-' || byte == ',' || byte == '+';
}

static bool is_joiner_or_padding(char byte) {
    return byte == ' ' || is_joiner(byte);
}

static size_t span(struct text text, size_t from, bool (*belongs)(char)) {
    while (from < text.length && belongs(text.bytes[from])) {
        from++;
    }
    return from;
}

static bool is_hex(char byte) {
    return is_digit(byte) || is_letter_up_to(byte, 'f');
}

// Where the word at `from` ends, if it is all hex. Otherwise `from`.
static size_t hex_word_end(struct text text, size_t from) {
    const bool prefixed =
        from + 2 < text.length && text.bytes[from] == '0' && (text.bytes[from + 1] | 0x20) == 'x';
    const size_t end = span(text, prefixed ? from + 2 : from, is_hex);
    return end < text.length && is_letter(text.bytes[end]) ? from : end;
}

// Where the run of joined hex words at `from` ends, if it is a number. Otherwise `from`.
static size_t number_end(struct text text, size_t from) {
    size_t end = from;
    size_t word = from;
    for (size_t next = 0; (next = hex_word_end(text, word)) > word;) {
        end = next;
        word = span(text, end, is_joiner);
    }
    if (end - from >= SHORTEST_HEX_OF_LETTERS) {
        return end;
    }
    for (size_t i = from; i < end; i++) {
        if (is_digit(text.bytes[i])) {
            return end;
        }
    }
    return from;
}

// Joiners and spaces before a number are masked with it, so that neither its sign nor its padding
// counts. Numbers that only joiners part, as in "1.5ms", are one.
uint64_t masked_hash(uint64_t hash, struct text text) {
    bool after_mask = false;
    for (size_t at = 0; at < text.length;) {
        const size_t start = span(text, at, is_joiner_or_padding);
        const bool starts_word =
            start == 0 || !(is_letter(text.bytes[start - 1]) || is_digit(text.bytes[start - 1]));
        size_t end = starts_word ? number_end(text, start) : start;
        end = end > start ? end : span(text, start, is_digit);
        const bool is_number = end > start;
        if (!is_number) {
            end = span(text, start, is_letter);
            end += end == start && end < text.length;
            hash = hash_more(hash, text_slice(text, at, end));
        } else if (!after_mask || span(text, at, is_joiner) < start) {
            hash = hash_more(hash, MASK);
        }
        after_mask = is_number;
        at = end;
    }
    return hash;
}
