// The shim's reading of time zones, against libc's.
#include "base/time_zone.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    START_OF_2020 = 1577836800,
    QUARTER_HOUR = 900,
    DAY = 86400,
    // Beyond 2037, where the files' lists of changes end.
    DAYS_COMPARED = 25 * 365,
};

static long offset_by_libc(time_t time) {
    struct tm local;
    return localtime_r(&time, &local)->tm_gmtoff;
}

static void assert_same_offset(const struct time_zone *zone, const char *name, time_t time) {
    if (time_zone_offset(zone, time) != offset_by_libc(time)) {
        fail_msg("%s at %ld: %d, and libc says %ld", name, time, time_zone_offset(zone, time),
                 offset_by_libc(time));
    }
}

// Each day, and closely on the days of a change.
static void assert_agrees_with_libc(const char *name) {
    assert_int_equal(name != NULL ? setenv("TZ", name, 1) : unsetenv("TZ"), 0);
    tzset();
    struct time_zone zone;
    time_zone_read(&zone, name);
    for (time_t day = START_OF_2020; day < START_OF_2020 + (time_t)DAYS_COMPARED * DAY;
         day += DAY) {
        const bool has_change = offset_by_libc(day) != offset_by_libc(day + DAY);
        for (time_t time = day; time < day + DAY; time += has_change ? QUARTER_HOUR : DAY) {
            assert_same_offset(&zone, name, time - 1);
            assert_same_offset(&zone, name, time);
        }
    }
    time_zone_free(&zone);
}

static void named_zones(void **state) {
    (void)state;
    assert_agrees_with_libc("Asia/Kathmandu");
    assert_int_equal(offset_by_libc(START_OF_2020), 23 * QUARTER_HOUR);
    const char *const names[] = {NULL,
                                 "UTC",
                                 "Europe/Berlin",
                                 ":Europe/Dublin",
                                 "America/St_Johns",
                                 "America/Santiago",
                                 "America/Nuuk",
                                 "Africa/Casablanca",
                                 "Australia/Lord_Howe",
                                 "Etc/GMT-14",
                                 "/usr/share/zoneinfo/Asia/Jerusalem",
                                 "Europe",
                                 "No/Such_Zone",
                                 "/dev/zero"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_agrees_with_libc(names[i]);
    }
}

static void rules_in_the_variable(void **state) {
    (void)state;
    const char *const rules[] = {"JST-9",
                                 "<-0330>+3:30",
                                 "ABC-1:02:03",
                                 "CET-1CEST,M3.5.0,M10.5.0/3",
                                 "NZST-12NZDT,M9.5.0,M4.1.0/3",
                                 "AAA3BBB1,J59/0,J300/-2:30",
                                 "AAA3BBB,59/26,299",
                                 "Nowhere"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        assert_agrees_with_libc(rules[i]);
    }
}

static void file_that_is_cut_short_gives_utc_or_the_right_offset(void **state) {
    (void)state;
    struct time_zone whole;
    time_zone_read(&whole, "Asia/Tokyo");
    const int fd = memfd_create("zone", 0);
    assert_int_equal(write(fd, whole.file.bytes, whole.file.length), whole.file.length);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    for (size_t length = whole.file.length; length-- > 0;) {
        assert_int_equal(ftruncate(fd, (off_t)length), 0);
        struct time_zone cut;
        time_zone_read(&cut, path);
        const int offset = time_zone_offset(&cut, START_OF_2020);
        assert_true(offset == 0 || offset == 36 * QUARTER_HOUR);
        time_zone_free(&cut);
    }
    close(fd);
    time_zone_free(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_zones),
        cmocka_unit_test(rules_in_the_variable),
        cmocka_unit_test(file_that_is_cut_short_gives_utc_or_the_right_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
