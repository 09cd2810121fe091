/* The real MiniLM, converted and run, against its ONNX export. It is fetched once. */
#include "support.h"

#include "model/embedder.h"
#include "model/fetch/locate.h"

#include <math.h>
#include <stdlib.h>

enum { DIM = 384, N_CHECKED = 6 };

static const struct {
    const char *text;
    float start[N_CHECKED]; /* of its vector, by bench/vec/minilm.py */
} cases[] = {
    {"THE QUICK BROWN FOX; (jumps) over_the-lazy.dog?!",
     {0.0063F, 0.0486F, 0.0717F, 0.0898F, 0.0053F, -0.0389F}},
    {"Crème brûlée à la française, ÉLÈVE naïve Straße Ångström İstanbul",
     {0.1029F, 0.0064F, -0.0154F, 0.0148F, -0.0668F, -0.0029F}},
    {"北京是中国的首都，有很多名胜古迹。",
     {0.0589F, 0.1099F, 0.0469F, -0.0028F, -0.0483F, -0.0038F}},
    {"한국어 문장을 임베딩합니다. 서울은 큰 도시입니다",
     {-0.0121F, 0.0678F, 0.0828F, -0.0322F, -0.0800F, -0.0498F}},
};

static void agrees_with_the_reference(void **state)
{
    (void)state;
    char *path = NULL;
    engram_embedder *embedder = NULL;
    assert_ok(engram_model_locate("all-minilm-l6-v2:f16", NULL, &path, &test_error));
    assert_ok(engram_embedder_load(path, NULL, 1, NULL, &embedder, &test_error));
    require(engram_embedder_dim(embedder) == DIM);
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        float vector[DIM];
        assert_ok(engram_embed(embedder, &cases[i].text, 1, vector, &test_error));
        for (size_t j = 0; j < N_CHECKED; j++)
            assert_true(fabsf(vector[j] - cases[i].start[j]) < 0.001F);
    }
    engram_embedder_free(embedder);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
