#include "ops/choice.h"

#include <string.h>

int engram_choice_find(const char *choices, const char *text)
{
    for (int number = 0;; number++) {
        size_t n = strcspn(choices, "|");
        if (strlen(text) == n && strncmp(text, choices, n) == 0) return number;
        if (choices[n] == '\0') return -1;
        choices += n + 1;
    }
}

json_t *engram_json_choice(const char *choices, unsigned number)
{
    for (; number > 0; number--) {
        const char *bar = strchr(choices, '|');
        if (!bar) return json_null();
        choices = bar + 1;
    }
    return json_stringn(choices, strcspn(choices, "|"));
}
