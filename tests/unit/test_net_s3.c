#include "support.h"

#include "net/s3_address.h"
#include "net/s3_reply.h"

#define PAGE(inside)                                                                               \
    "<?xml version=\"1.0\"?><ListBucketResult xmlns=\"x\">" inside "</ListBucketResult>"
#define OBJECT(key, size) "<Contents><Key>" key "</Key><Size>" size "</Size></Contents>"

static void names_become_urls(void **state)
{
    (void)state;
    static const struct {
        const char *name, *endpoint, *region, *url;
    } cases[] = {
        {"s3://b", NULL, "eu-west-2", "https://b.s3.eu-west-2.amazonaws.com/k"},
        {"s3://a.b/p/", NULL, "us-east-1", "https://s3.us-east-1.amazonaws.com/a.b/p/k"},
        {"s3://b/p", NULL, "cn-north-1", "https://b.s3.cn-north-1.amazonaws.com.cn/p/k"},
        {"s3://b/p/q", "http://host:1", "auto", "http://host:1/b/p/q/k"},
        {"s3://b/é +%", "https://host/s3/", "auto", "https://host/s3/b/%C3%A9%20%2B%25/k"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_s3_address address;
        engram_buffer url = {0};
        assert_ok(engram_s3_locate(cases[i].name, cases[i].endpoint, cases[i].region, &address,
                                   &test_error));
        engram_s3_put_object_url(&url, &address, "k");
        assert_string_equal(url.data, cases[i].url);
        engram_buffer_free(&url);
        engram_s3_address_free(&address);
    }
}

static void a_listing_is_asked_for_in_canonical_form(void **state)
{
    (void)state;
    engram_s3_address address;
    engram_buffer url = {0};
    assert_ok(engram_s3_locate("s3://b/p&q", "http://host", "auto", &address, &test_error));
    engram_s3_put_listing_url(&url, &address, "f/", "a/b=+");
    assert_string_equal(
        url.data, "http://host/b/?continuation-token=a%2Fb%3D%2B&list-type=2&prefix=p%26q%2Ff%2F");
    engram_buffer_free(&url);
    engram_s3_address_free(&address);
}

static void nothing_can_lead_a_request_elsewhere(void **state)
{
    (void)state;
    static const char *const names[] = {"s3://",      "s3:///p",     "s3://..",    "s3://b/../c",
                                        "s3://b//p",  "s3://b:1/p",  "s3://u:p@b", "s3://b/p?acl",
                                        "s3://b/p\n", "s3://b/\xff", "https://b/p"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        assert_fails(engram_s3_check_name(names[i], &test_error), ENGRAM_ERR_INVALID,
                     "s3://BUCKET");
    engram_s3_address address;
    assert_fails(engram_s3_locate("s3://b", NULL, "host/", &address, &test_error),
                 ENGRAM_ERR_INVALID, "AWS_REGION");
    assert_fails(engram_s3_locate("s3://b", "file:///etc", "auto", &address, &test_error),
                 ENGRAM_ERR_INVALID, "AWS_ENDPOINT_URL");
}

static engram_status note(const char *key, uint64_t size, void *seen, engram_error *err)
{
    engram_buffer_printf(seen, "%s=%llu;", key, (unsigned long long)size);
    return engram_buffer_status(seen, err);
}

static void pages_are_read(void **state)
{
    (void)state;
    static const char *const pages[] = {
        PAGE("<IsTruncated>true</IsTruncated>" OBJECT("a&amp;&#34;&#x3c;&odd;", "12")
                 OBJECT("b", "0") "<NextContinuationToken>t&gt;</NextContinuationToken>"),
        PAGE("<IsTruncated>false</IsTruncated><NextContinuationToken>u</NextContinuationToken>"),
    };
    engram_buffer seen = {0}, token = {0};
    assert_ok(engram_s3_read_page(pages[0], note, &seen, &token, &test_error));
    assert_string_equal(token.data, "t>");
    assert_ok(engram_s3_read_page(pages[1], note, &seen, &token, &test_error));
    assert_int_equal(token.size, 0);
    assert_string_equal(seen.data, "a&\"<&odd;=12;b=0;");
    engram_buffer_free(&seen);
    engram_buffer_free(&token);
}

static void what_is_no_page_is_not_an_empty_one(void **state)
{
    (void)state;
    static const char *const replies[] = {
        "",
        "<html>Sign in to this network</html>",
        "<ListBucketResult>" OBJECT("a", "1"),
        PAGE("<IsTruncated>true</IsTruncated>"),
        PAGE(OBJECT("", "1")),
        PAGE(OBJECT("a", "-1")),
        PAGE("<Contents><Key>a</Key><Size>1</Size>"),
    };
    for (size_t i = 0; i < ENGRAM_COUNT(replies); i++) {
        engram_buffer seen = {0}, token = {0};
        assert_fails(engram_s3_read_page(replies[i], note, &seen, &token, &test_error),
                     ENGRAM_ERR_CORRUPT, "not an S3 listing");
        engram_buffer_free(&seen);
        engram_buffer_free(&token);
    }
}

static void only_the_code_of_an_error_is_taken(void **state)
{
    (void)state;
    engram_s3_code code = engram_s3_read_error("<Error><Code>SlowDown</Code><Key>k</Key></Error>");
    assert_string_equal(code.text, "SlowDown");
    code = engram_s3_read_error("<Code>token \033[31m</Code>");
    assert_string_equal(code.text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_become_urls),
        cmocka_unit_test(a_listing_is_asked_for_in_canonical_form),
        cmocka_unit_test(nothing_can_lead_a_request_elsewhere),
        cmocka_unit_test(pages_are_read),
        cmocka_unit_test(what_is_no_page_is_not_an_empty_one),
        cmocka_unit_test(only_the_code_of_an_error_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
