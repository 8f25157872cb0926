// Decimal digits without snprintf, which is slow, takes much stack and obeys the application's
// printf extensions.
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    MAX_DECIMAL_DIGITS = 20
};

static inline size_t decimal_length(uint64_t number) {
    size_t count = 1;
    for (; number >= 10000; number /= 10000) {
        count += 4;
    }
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

// Writes the digits so that they end just before `end`, and returns where they start.
__attribute__((always_inline)) static inline char *decimal_put_before(char *end, uint64_t number) {
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; number >= 100; number /= 100) {
        end -= 2;
        memcpy(end, PAIRS + 2 * (number % 100), 2);
    }
    if (number < 10) {
        *--end = (char)('0' + number);
        return end;
    }
    return memcpy(end - 2, PAIRS + 2 * number, 2);
}
