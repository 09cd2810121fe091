#include "cli/arguments.h"

#include "base/json.h"
#include "ops/choice.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_BYTES 0x1p62

/* Returns what follows the number, or NULL if there is none. */
static const char *read_number(const char *text, double *value)
{
    char *rest = NULL;
    *value = strtod(text, &rest);
    bool plain = rest > text && (size_t)(rest - text) == strspn(text, "0123456789.");
    return plain && isfinite(*value) ? rest : NULL;
}

static json_t *to_whole(double value, double least)
{
    bool fits = value >= least && value <= INT32_MAX && value == floor(value);
    return fits ? json_integer((json_int_t)value) : NULL;
}

/* "10G", "10GB" and "10GiB" are all the same. */
static json_t *to_bytes(const char *text)
{
    static const char units[] = "KMGT";
    double value = 0;
    const char *rest = read_number(text, &value);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        value *= pow(1024, (double)(unit - units + 1));
        rest += strncasecmp(rest + 1, "iB", 2) == 0 ? 2 : 1;
    }
    bool ok = rest && (*rest == '\0' || strcasecmp(rest, "B") == 0) && value < MAX_BYTES;
    return ok ? json_integer((json_int_t)value) : NULL;
}

static json_t *to_object(const char *text)
{
    json_t *value = engram_json_load_string(text, 0);
    if (json_is_object(value)) return value;
    json_decref(value);
    return NULL;
}

/* NULL if the text is not of the type; *expected then says what is. */
static json_t *convert(const engram_param *param, const char *text, const char **expected)
{
    double value = 0;
    const char *rest = read_number(text, &value);
    bool number = rest && *rest == '\0';
    *expected = param->value;
    switch (param->type) {
    case ENGRAM_PARAM_FLAG: return json_true();
    case ENGRAM_PARAM_TEXT:
    case ENGRAM_PARAM_TEXTS: return json_string_nocheck(text); /* a path need not be UTF-8 */
    case ENGRAM_PARAM_PAIRS: return strchr(text, '=') ? json_string_nocheck(text) : NULL;
    case ENGRAM_PARAM_CHOICE:
    case ENGRAM_PARAM_CHOICES:
        return engram_choice_find(param->value, text) >= 0 ? json_string(text) : NULL;
    case ENGRAM_PARAM_COUNT:
        *expected = "a whole number from 1 to 2147483647";
        return number ? to_whole(value, 1) : NULL;
    case ENGRAM_PARAM_WHOLE:
        *expected = "a whole number from 0 to 2147483647";
        return number ? to_whole(value, 0) : NULL;
    case ENGRAM_PARAM_BYTES: *expected = "a size such as 500M or 10G"; return to_bytes(text);
    case ENGRAM_PARAM_NUMBER:
        *expected = "a number from 0";
        return number ? json_real(value) : NULL;
    case ENGRAM_PARAM_OBJECT: *expected = "a JSON object"; return to_object(text);
    }
    return NULL;
}

static engram_status take(json_t *args, const engram_param *param, const char *text,
                          engram_error *err)
{
    const char *expected = NULL;
    errno = 0;
    json_t *value = convert(param, text, &expected);
    if (!value && errno == ENOMEM) return engram_fail_nomem(err);
    if (!value)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s%s takes %s, not \"%s\"",
                           engram_dashes(param), param->name, expected, text);
    if (param->type != ENGRAM_PARAM_TEXTS && param->type != ENGRAM_PARAM_PAIRS &&
        param->type != ENGRAM_PARAM_CHOICES)
        return json_object_set_new(args, param->name, value) == 0 ? ENGRAM_OK
                                                                  : engram_fail_nomem(err);
    if (!json_object_get(args, param->name)) json_object_set_new(args, param->name, json_array());
    json_t *list = json_object_get(args, param->name);
    return json_array_append_new(list, value) == 0 ? ENGRAM_OK : engram_fail_nomem(err);
}

static const char *advice_on_option(const engram_invocation *in, const char *word)
{
    if (json_object_get(in->args, "command")) return "; put -- before the server's command";
    return strchr(word, ' ') ? "; put -- before text that starts with a dash" : "";
}

/* Takes "--name value", "--name=value", "-k 3" or "-k3", and sets *n_used. */
static engram_status take_option(engram_invocation *in, const char *word, const char *next,
                                 size_t *n_used, engram_error *err)
{
    if (strcmp(word, "-h") == 0) word = "--help";
    bool is_long = word[1] == '-';
    const char *name = word + 1 + is_long;
    size_t n = is_long ? strcspn(name, "=") : 1;
    const engram_param *param = engram_param_find(engram_global_params, name, n);
    if (!param) param = engram_param_find(engram_store_params, name, n);
    if (!param && in->command) param = engram_param_find(in->command->op->params, name, n);
    if (!param)
        return engram_fail(err, ENGRAM_ERR_INVALID, "unknown option %s%s", word,
                           advice_on_option(in, word));

    const char *attached = name[n] == '\0' ? NULL : name + n + (name[n] == '=');
    bool flag = param->type == ENGRAM_PARAM_FLAG;
    if (flag ? attached != NULL : !attached && !next)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s%s %s", engram_dashes(param), param->name,
                           flag ? "takes no value" : "needs a value");
    *n_used = flag || attached ? 1 : 2;
    return take(in->args, param, attached ? attached : flag ? "" : next, err);
}

/* Whether one letter was added, dropped or changed, or two were swapped. */
static bool is_typo_of(const char *word, const char *name)
{
    for (; *word != '\0' && *word == *name; word++) name++;
    if (*word == '\0' || *name == '\0') return strlen(word) + strlen(name) == 1;
    if (strcmp(word + 1, name) == 0 || strcmp(word, name + 1) == 0) return true;
    if (strcmp(word + 1, name + 1) == 0) return true;
    return word[0] == name[1] && word[1] == name[0] && strcmp(word + 2, name + 2) == 0;
}

static engram_status refuse_command(const engram_group *group, const char *word, engram_error *err)
{
    const char *meant = NULL;
    for (const engram_command *command = engram_commands; command->op && !meant; command++) {
        const char *name = engram_command_word(command, group);
        if (name && is_typo_of(word, name)) meant = name;
    }
    for (const engram_group *g = engram_command_groups; g->name && !group && !meant; g++)
        if (is_typo_of(word, g->name)) meant = g->name;
    return engram_fail(err, ENGRAM_ERR_INVALID, "unknown command \"%s%s%s\"%s%s%s",
                       group ? group->name : "", group ? " " : "", word,
                       meant ? "; did you mean " : "", meant ? meant : "", meant ? "?" : "");
}

static engram_status take_command(engram_invocation *in, const char *word, engram_error *err)
{
    if (strcmp(word, "help") == 0) return take_option(in, "--help", NULL, &(size_t){0}, err);
    for (const engram_command *command = engram_commands; command->op; command++) {
        const char *name = engram_command_word(command, in->group);
        if (name && strcmp(name, word) == 0) in->command = command;
    }
    if (in->command) return ENGRAM_OK;
    if (in->group) return refuse_command(in->group, word, err);
    for (const engram_group *group = engram_command_groups; group->name; group++)
        if (strcmp(group->name, word) == 0) in->group = group;
    return in->group ? ENGRAM_OK : refuse_command(NULL, word, err);
}

static bool has(const engram_invocation *in, const char *name)
{
    return name && json_object_get(in->args, name);
}

static engram_status take_operand(engram_invocation *in, const char *word, engram_error *err)
{
    const engram_op *op = in->command->op;
    const engram_param *operand = op->operands;
    if (!operand->name)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s takes no argument, but was given \"%s\"",
                           op->name, word);
    while (has(in, operand->name) && operand[1].name) operand++;
    if (operand->type == ENGRAM_PARAM_TEXT && has(in, operand->name))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "%s takes one %s; if it has spaces, put it in quotes", op->name,
                           operand->value);
    return take(in->args, operand, word, err);
}

static engram_status check_operands(const engram_invocation *in, engram_error *err)
{
    const engram_op *op = in->command->op;
    for (const engram_param *operand = op->operands; operand->name; operand++) {
        bool given = has(in, operand->name), replaced = has(in, operand->excludes);
        if (given && replaced)
            return engram_fail(err, ENGRAM_ERR_INVALID, "%s takes %s or --%s, not both", op->name,
                               operand->value, operand->excludes);
        if (!op->operand_optional && !given && !replaced)
            return engram_fail(err, ENGRAM_ERR_INVALID, "%s needs %s", op->name, operand->value);
    }
    return ENGRAM_OK;
}

static engram_status check_complete(const engram_invocation *in, engram_error *err)
{
    if (has(in, "help") || has(in, "version")) return ENGRAM_OK;
    if (!in->command && in->group)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s needs a command", in->group->name);
    if (!in->command) return engram_fail(err, ENGRAM_ERR_INVALID, "no command was given");
    engram_status st = check_operands(in, err);
    if (st != ENGRAM_OK) return st;

    const engram_op *op = in->command->op;
    for (const engram_param *param = op->params; param && param->name; param++)
        if (has(in, param->name) && has(in, param->excludes))
            return engram_fail(err, ENGRAM_ERR_INVALID, "--%s cannot be used with --%s",
                               param->name, param->excludes);
    return op->check ? op->check(in->args, err) : ENGRAM_OK;
}

engram_status engram_arguments_parse(char *const *words, size_t n, engram_invocation *out,
                                     engram_error *err)
{
    *out = (engram_invocation){.args = json_object()};
    engram_status st = out->args ? ENGRAM_OK : engram_fail_nomem(err);
    bool options_ended = false;
    for (size_t i = 0, n_used = 1; st == ENGRAM_OK && i < n; i += n_used) {
        const char *word = words[i];
        n_used = 1;
        if (options_ended || word[0] != '-' || word[1] == '\0')
            st = out->command ? take_operand(out, word, err) : take_command(out, word, err);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            st = take_option(out, word, i + 1 < n ? words[i + 1] : NULL, &n_used, err);
    }
    return st == ENGRAM_OK ? check_complete(out, err) : st;
}
