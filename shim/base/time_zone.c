// The formats are those of tzfile(5) and tzset(3).
#include "base/time_zone.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/kernel.h"

#include <endian.h>
#include <fcntl.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    WEEKDAY_OF_DAY_ZERO = 4,
    FIRST_OF_MARCH = 60,
    MAX_FILE_BYTES = 64 * 1024,
    HEADER_BYTES = 44,
    TYPE_BYTES = 6
};

static bool skip(const char **rest, char expected) {
    const bool found = **rest == expected;
    *rest += found;
    return found;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static int take_number(const char **rest) {
    int number = 0;
    for (int digits = 0; digits < 3 && is_digit(**rest); digits++) {
        number = 10 * number + (*(*rest)++ - '0');
    }
    return number;
}

static int take_duration(const char **rest) {
    const bool is_negative = !skip(rest, '+') && skip(rest, '-');
    int seconds = take_number(rest) * HOUR;
    for (int unit = 60; unit > 0 && skip(rest, ':'); unit /= 60) {
        seconds += take_number(rest) * unit;
    }
    return is_negative ? -seconds : seconds;
}

static bool skip_abbreviation(const char **rest) {
    if (skip(rest, '<')) {
        *rest += strcspn(*rest, ">");
        return skip(rest, '>');
    }
    const size_t length = strspn(*rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    *rest += length;
    return length >= 3;
}

static struct yearly_change take_change(const char **rest) {
    struct yearly_change change = {.form = ON_DAY_OF_YEAR};
    if (skip(rest, 'M')) {
        change.form = ON_WEEKDAY_OF_MONTH;
        change.month = take_number(rest);
        change.week = skip(rest, '.') ? take_number(rest) : 1;
        skip(rest, '.');
    } else if (skip(rest, 'J')) {
        change.form = ON_DAY_WITHOUT_LEAP;
    }
    change.day = take_number(rest);
    change.seconds = skip(rest, '/') ? take_duration(rest) : 2 * HOUR;
    return change;
}

static bool parse_rule(const char *rest, struct zone_rule *rule) {
    if (!skip_abbreviation(&rest)) {
        return false;
    }
    rule->standard_offset = -take_duration(&rest);
    rule->daylight_offset = rule->standard_offset;
    if (!skip_abbreviation(&rest)) {
        return true;
    }
    const bool has_offset = *rest != ',' && *rest != '\0';
    rule->daylight_offset = has_offset ? -take_duration(&rest) : rule->standard_offset + HOUR;
    // libc assumes the dates of the United States.
    rest = skip(&rest, ',') ? rest : "M3.2.0,M11.1.0";
    rule->start = take_change(&rest);
    skip(&rest, ',');
    rule->end = take_change(&rest);
    return rule->start.month <= 12 && rule->end.month <= 12;
}

// Since 1970.
static int64_t day_of(const struct yearly_change *change, int year) {
    if (change->form == ON_DAY_OF_YEAR) {
        return clock_days_before(year, 1) + change->day;
    }
    if (change->form == ON_DAY_WITHOUT_LEAP) {
        return change->day < FIRST_OF_MARCH
                   ? clock_days_before(year, 1) + change->day - 1
                   : clock_days_before(year, 3) + change->day - FIRST_OF_MARCH;
    }
    const int64_t first = clock_days_before(year, change->month);
    const int64_t weekday = (first + WEEKDAY_OF_DAY_ZERO) % 7;
    const int64_t day = first + (change->day + 7 - weekday) % 7 + 7L * (change->week - 1);
    return day < clock_days_before(year, change->month + 1) ? day : day - 7;
}

static int offset_by_rule(const struct zone_rule *rule, int64_t time) {
    if (rule->daylight_offset == rule->standard_offset) {
        return rule->standard_offset;
    }
    const int year = clock_to_utc(time * 1000).year;
    const int64_t start =
        day_of(&rule->start, year) * DAY + rule->start.seconds - rule->standard_offset;
    const int64_t end = day_of(&rule->end, year) * DAY + rule->end.seconds - rule->daylight_offset;
    const bool is_daylight =
        start < end ? time >= start && time < end : time >= start || time < end;
    return is_daylight ? rule->daylight_offset : rule->standard_offset;
}

static uint32_t read_32(const char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static int64_t read_64(const char *bytes) {
    return (int64_t)((uint64_t)read_32(bytes) << 32 | read_32(bytes + 4));
}

struct section {
    size_t changes;
    size_t types;
    size_t length; // with its header; 0 if it is not a whole section
};

static struct section measure_section(struct text rest, size_t time_bytes) {
    if (rest.length < HEADER_BYTES || !text_starts_with(rest, "TZif")) {
        return (struct section){0};
    }
    const size_t flags = (size_t)read_32(rest.bytes + 20) + read_32(rest.bytes + 24);
    const size_t leap_seconds = read_32(rest.bytes + 28);
    const size_t changes = read_32(rest.bytes + 32);
    const size_t types = read_32(rest.bytes + 36);
    const size_t letters = read_32(rest.bytes + 40);
    const size_t length = HEADER_BYTES + changes * (time_bytes + 1) + types * TYPE_BYTES + letters +
                          leap_seconds * (time_bytes + 4) + flags;
    return (struct section){changes, types, length <= rest.length && types > 0 ? length : 0};
}

// A section with times of 32 bits comes first, then one with 64 bits, and then the rule.
static bool parse_file(struct time_zone *zone) {
    const struct text file = buffer_text(&zone->file);
    const struct text rest = text_from(file, measure_section(file, 4).length);
    const struct section section = measure_section(rest, 8);
    if (section.length == 0) {
        return false;
    }
    const char *times = rest.bytes + HEADER_BYTES;
    const char *change_types = times + 8 * section.changes;
    for (size_t i = 0; i < section.changes; i++) {
        if ((unsigned char)change_types[i] >= section.types) {
            return false;
        }
    }
    zone->change_count = section.changes;
    zone->change_times = times;
    zone->change_types = change_types;
    zone->types = change_types + section.changes;
    const char *footer = rest.bytes + section.length;
    zone->has_rule = skip(&footer, '\n') && parse_rule(footer, &zone->rule);
    return true;
}

// The bytes are followed by a NUL.
static bool read_file(const char *name, struct buffer *file) {
    struct buffer path = {0};
    if (*name != '/') {
        buffer_append_string(&path, environment_get("TZDIR") ?: "/usr/share/zoneinfo");
        buffer_append_byte(&path, '/');
    }
    buffer_append(&path, (struct text){name, strlen(name) + 1});
    const int fd = path.failed ? -1 : kernel_open(path.bytes, O_RDONLY | O_NONBLOCK);
    buffer_free(&path);
    if (fd < 0) {
        return false;
    }
    struct stat status;
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    const bool is_read = size > 0 && size <= MAX_FILE_BYTES && buffer_reserve(file, size + 1) &&
                         kernel_read(fd, file->bytes, size) == (ssize_t)size;
    kernel_close(fd);
    if (is_read) {
        file->length = size;
        file->bytes[size] = '\0';
    }
    return is_read;
}

void time_zone_read(struct time_zone *zone, const char *name) {
    *zone = (struct time_zone){0};
    name = name ?: "/etc/localtime";
    skip(&name, ':');
    if (!read_file(name, &zone->file) || !parse_file(zone)) {
        zone->has_rule = parse_rule(name, &zone->rule);
    }
}

void time_zone_free(struct time_zone *zone) {
    buffer_free(&zone->file);
}

int time_zone_offset(const struct time_zone *zone, int64_t time) {
    size_t past = zone->change_count;
    while (past > 0 && read_64(zone->change_times + 8 * (past - 1)) > time) {
        past--;
    }
    if (past == zone->change_count && zone->has_rule) {
        return offset_by_rule(&zone->rule, time);
    }
    if (zone->types == NULL) {
        return 0;
    }
    const size_t type = past > 0 ? (unsigned char)zone->change_types[past - 1] : 0;
    return (int32_t)read_32(zone->types + type * TYPE_BYTES);
}
