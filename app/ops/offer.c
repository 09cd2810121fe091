#include "ops/offer.h"

#include "base/json.h"
#include "ops/call.h"
#include "ops/choice.h"
#include "ops/queries.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define NO_NUL "^[^\\u0000]*$"
#define NOT_BLANK "^[ \\t\\r\\n]*[^\\u0000 \\t\\r\\n][^\\u0000]*$"

static const char *param_name(const engram_offer_field *field)
{
    return field->param ? field->param : field->name;
}

static engram_param param_of(const engram_offer *offer, const engram_offer_field *field)
{
    const engram_op *op = offer->op;
    const char *name = param_name(field);
    const engram_param *param = op ? engram_param_find(op->operands, name, strlen(name)) : NULL;
    if (op && !param) param = engram_param_find(op->params, name, strlen(name));
    if (op && !param) param = engram_param_find(op->served_params, name, strlen(name));
    return param ? *param : (engram_param){name, field->type};
}

const engram_offer_field *engram_offer_find(const engram_offer *offer, const char *param)
{
    for (const engram_offer_field *field = offer->fields; field && field->name; field++)
        if (strcmp(param_name(field), param) == 0) return field;
    return NULL;
}

static json_t *keywords_of(const engram_offer_field *field)
{
    return field->schema ? engram_json_load_string(field->schema, 0) : json_object();
}

/* ---- Describing ---- */

static json_t *choice_schema(const char *choices)
{
    json_t *names = json_array();
    for (unsigned i = 0; names; i++) {
        json_t *name = engram_json_choice(choices, i);
        if (json_is_null(name)) break;
        names = engram_json_append(names, name);
    }
    return json_pack("{ss so}", "type", "string", "enum", names);
}

static json_t *type_schema(const engram_param *param, bool is_strict)
{
    switch (param->type) {
    case ENGRAM_PARAM_FLAG: return json_pack("{ss}", "type", "boolean");
    case ENGRAM_PARAM_TEXT:
    case ENGRAM_PARAM_TEXTS:
        return json_pack("{ss ss*}", "type", "string", "pattern", is_strict ? NOT_BLANK : NULL);
    case ENGRAM_PARAM_PAIRS:
        return json_pack("{ss s{s[sss] ss*} so*}", "type", "object", "additionalProperties", "type",
                         "string", "number", "boolean", "pattern", is_strict ? NO_NUL : NULL,
                         "propertyNames", is_strict ? json_pack("{ss}", "pattern", NO_NUL) : NULL);
    case ENGRAM_PARAM_CHOICE: return choice_schema(param->value);
    case ENGRAM_PARAM_CHOICES:
        return json_pack("{ss so}", "type", "array", "items", choice_schema(param->value));
    case ENGRAM_PARAM_COUNT:
    case ENGRAM_PARAM_WHOLE:
    case ENGRAM_PARAM_BYTES:
        return json_pack("{ss si so*}", "type", "integer", "minimum",
                         param->type == ENGRAM_PARAM_COUNT, "maximum",
                         is_strict ? json_integer(INT32_MAX) : NULL);
    case ENGRAM_PARAM_NUMBER: return json_pack("{ss si}", "type", "number", "minimum", 0);
    case ENGRAM_PARAM_OBJECT: return json_pack("{ss}", "type", "object");
    }
    return NULL;
}

json_t *engram_field_schema(const engram_offer *offer, const engram_offer_field *field,
                            engram_rigour rigour)
{
    engram_param param = param_of(offer, field);
    json_t *schema =
        engram_json_merge(type_schema(&param, rigour != ENGRAM_LENIENTLY), keywords_of(field));
    if (field->is_nullable)
        schema = engram_json_merge(
            schema, json_pack("{s[Os]}", "type", json_object_get(schema, "type"), "null"));
    return engram_json_merge(
        schema, json_pack("{ss*}", "description", field->help ? field->help : param.help));
}

json_t *engram_offer_schema(const engram_offer *offer, engram_rigour rigour)
{
    json_t *properties = json_object(), *required = json_array();
    for (const engram_offer_field *field = offer->fields; field && field->name; field++) {
        properties = engram_json_merge(
            properties, json_pack("{so}", field->name, engram_field_schema(offer, field, rigour)));
        if (field->is_required) required = engram_json_append(required, json_string(field->name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

/* ---- Taking ---- */

static json_t *to_number(const json_t *value, const json_t *schema, bool is_whole)
{
    const json_t *most = json_object_get(schema, "maximum");
    double number = json_number_value(value);
    bool fits = json_is_number(value) &&
                number >= json_number_value(json_object_get(schema, "minimum")) &&
                (!most || number <= json_number_value(most));
    if (!fits || (is_whole && number != floor(number))) return NULL;
    return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

static bool is_choice(const engram_param *param, const json_t *value)
{
    return json_is_string(value) && engram_choice_find(param->value, json_string_value(value)) >= 0;
}

static bool are_choices(const engram_param *param, const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!is_choice(param, json_array_get(values, i))) return false;
    return json_is_array(values);
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) &&
           strspn(json_string_value(value), BLANKS) < json_string_length(value);
}

static bool has_null(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (json_is_null(json_object_iter_value(at))) return true;
    return false;
}

/* NULL if the value is not of the type. */
static json_t *convert(const engram_param *param, json_t *value, const json_t *schema)
{
    bool fits = false;
    switch (param->type) {
    case ENGRAM_PARAM_FLAG: fits = json_is_boolean(value); break;
    case ENGRAM_PARAM_TEXT: fits = is_text(value); break;
    case ENGRAM_PARAM_TEXTS: return is_text(value) ? json_pack("[O]", value) : NULL;
    case ENGRAM_PARAM_PAIRS:
        return json_is_object(value) && !has_null(value) ? engram_json_conditions(value) : NULL;
    case ENGRAM_PARAM_CHOICE: fits = is_choice(param, value); break;
    case ENGRAM_PARAM_CHOICES: fits = are_choices(param, value); break;
    case ENGRAM_PARAM_COUNT:
    case ENGRAM_PARAM_WHOLE:
    case ENGRAM_PARAM_BYTES: return to_number(value, schema, true);
    case ENGRAM_PARAM_NUMBER: return to_number(value, schema, false);
    case ENGRAM_PARAM_OBJECT: fits = json_is_object(value); break;
    }
    return fits ? json_incref(value) : NULL;
}

static engram_status refuse(const engram_offer_field *field, const engram_param *param,
                            const json_t *schema, engram_error *err)
{
    static const char *const nouns[] = {
        [ENGRAM_PARAM_FLAG] = "true or false",
        [ENGRAM_PARAM_TEXT] = "a string that is not blank",
        [ENGRAM_PARAM_TEXTS] = "a string that is not blank",
        [ENGRAM_PARAM_PAIRS] = "an object of strings, numbers and booleans",
        [ENGRAM_PARAM_CHOICE] = "one of ",
        [ENGRAM_PARAM_CHOICES] = "an array of ",
        [ENGRAM_PARAM_COUNT] = "a whole number",
        [ENGRAM_PARAM_WHOLE] = "a whole number",
        [ENGRAM_PARAM_BYTES] = "a whole number",
        [ENGRAM_PARAM_NUMBER] = "a number",
        [ENGRAM_PARAM_OBJECT] = "an object",
    };
    const json_t *least = json_object_get(schema, "minimum"),
                 *most = json_object_get(schema, "maximum");
    engram_buffer more = {0};
    if (least) engram_buffer_printf(&more, " from %.10g", json_number_value(least));
    if (most) engram_buffer_printf(&more, " to %.10g", json_number_value(most));
    if (param->type == ENGRAM_PARAM_CHOICE || param->type == ENGRAM_PARAM_CHOICES)
        engram_buffer_puts(&more, param->value);
    engram_error_set(err, ENGRAM_ERR_INVALID, "\"%s\" must be %s%s", field->name,
                     nouns[param->type], engram_buffer_text(&more));
    engram_buffer_free(&more);
    return ENGRAM_ERR_INVALID;
}

static engram_status take_value(const engram_offer_field *field, const engram_param *param,
                                json_t *value, const json_t *schema, engram_rigour rigour,
                                json_t *args, engram_error *err)
{
    json_t *taken = convert(param, value, schema);
    if (!taken && rigour != ENGRAM_STRICTLY && json_is_string(value)) {
        json_t *spelt = engram_json_load_string(json_string_value(value), JSON_DECODE_ANY);
        taken = spelt ? convert(param, spelt, schema) : NULL;
        json_decref(spelt);
    }
    if (!taken) return refuse(field, param, schema, err);
    if (json_is_false(taken)) return ENGRAM_OK;
    return json_object_set_new(args, param->name, taken) == 0 ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status take_field(const engram_offer *offer, const engram_offer_field *field,
                                json_t *value, engram_rigour rigour, json_t *args,
                                engram_error *err)
{
    bool is_nothing = json_is_null(value) || (json_is_string(value) && !is_text(value));
    if (json_is_null(value) && field->is_nullable) value = NULL;
    if (is_nothing && rigour == ENGRAM_LENIENTLY && !field->is_required) value = NULL;
    if (!value && field->is_required)
        return engram_fail(err, ENGRAM_ERR_INVALID, "\"%s\" is required", field->name);
    if (!value && !field->schema) return ENGRAM_OK;

    engram_param param = param_of(offer, field);
    json_t *schema = engram_field_schema(offer, field, ENGRAM_STRICTLY);
    json_t *usual = json_object_get(schema, "default");
    engram_status st = schema ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK && value)
        st = take_value(field, &param, value, schema, rigour, args, err);
    else if (usual && json_object_set(args, param.name, usual) != 0)
        st = engram_fail_nomem(err);
    json_decref(schema);
    return st;
}

static engram_status check_known(const engram_offer *offer, const char *name, engram_error *err)
{
    engram_buffer names = {0};
    const engram_offer_field *field = offer->fields;
    for (; field && field->name && strcmp(field->name, name) != 0; field++)
        engram_buffer_printf(&names, "%s%s", names.size > 0 ? ", " : "", field->name);
    bool is_known = field && field->name;
    if (!is_known)
        engram_error_set(err, ENGRAM_ERR_INVALID, "\"%.100s\" is not among the fields: %s", name,
                         names.size > 0 ? engram_buffer_text(&names) : "there are none");
    engram_buffer_free(&names);
    return is_known ? ENGRAM_OK : ENGRAM_ERR_INVALID;
}

engram_status engram_offer_take(const engram_offer *offer, json_t *given, engram_rigour rigour,
                                json_t **args, engram_error *err)
{
    *args = json_object();
    if (!*args) return engram_fail_nomem(err);
    if (given && !json_is_object(given))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the arguments must be a JSON object");
    engram_status st = ENGRAM_OK;
    for (void *at = json_object_iter(given); st == ENGRAM_OK && at;
         at = json_object_iter_next(given, at))
        st = check_known(offer, json_object_iter_key(at), err);
    for (const engram_offer_field *field = offer->fields; st == ENGRAM_OK && field && field->name;
         field++)
        st = take_field(offer, field, json_object_get(given, field->name), rigour, *args, err);
    return st;
}
