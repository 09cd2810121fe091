#include "support.h"

#include "base/cpu.h"
#include "vec_kernels.h"

extern const engram_vec_kernels engram_vec_kernels_emulated;

static void this_cpus_kernels_agree_with_the_scalar_ones(void **state)
{
    (void)state;
    for (size_t i = 0; engram_vec_kernels_at(i) != &engram_vec_kernels_scalar; i++) {
        print_message("%s kernels\n", engram_vec_kernels_at(i)->name);
        assert_true(vec_kernels_agree(engram_vec_kernels_at(i)));
    }
}

static void emulated_avx512_agrees_with_the_scalar_kernels(void **state)
{
    (void)state;
    assert_true(vec_kernels_agree(&engram_vec_kernels_emulated));
}

static void the_fastest_kernels_are_chosen_unless_others_are_named(void **state)
{
    (void)state;
    const char *fastest = engram_cpu_has_avx2() ? "avx2" : "scalar";
    if (engram_cpu_has_avx512()) fastest = "avx512";
#ifdef __aarch64__
    fastest = "neon";
#endif
    const engram_vec_kernels *found;
    unsetenv("ENGRAM_KERNELS");
    assert_ok(engram_vec_kernels_find(NULL, &found, &test_error));
    assert_string_equal(found->name, fastest);

    setenv("ENGRAM_KERNELS", "scalar", 1);
    assert_ok(engram_vec_kernels_find(NULL, &found, &test_error));
    assert_string_equal(found->name, "scalar");
    assert_ok(engram_vec_kernels_find(fastest, &found, &test_error));
    assert_string_equal(found->name, fastest);

    setenv("ENGRAM_KERNELS", "abacus", 1);
    assert_fails(engram_vec_kernels_find(NULL, &found, &test_error), ENGRAM_ERR_UNSUPPORTED,
                 "ENGRAM_KERNELS: this CPU has no \"abacus\" kernels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_cpus_kernels_agree_with_the_scalar_ones),
        cmocka_unit_test(emulated_avx512_agrees_with_the_scalar_kernels),
        cmocka_unit_test(the_fastest_kernels_are_chosen_unless_others_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
