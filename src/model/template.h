/* Rendering a Jinja chat template. llama.cpp's engine has no C interface, hence template.cpp. */
#ifndef ENGRAM_MODEL_TEMPLATE_H
#define ENGRAM_MODEL_TEMPLATE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/buffer.h"

typedef struct {
    const char *source;
    const char *bos, *eos; /* how the model spells those tokens */
    const char *message;   /* the user's last */
    bool think;
    const char *system;          /* NULL if there is none */
    const char *earlier, *reply; /* a turn before the message; both NULL if there is none */
} engram_chat;

/* Appends the prompt for the model's reply. The template sees a clock that never moves. */
engram_status engram_template_render(const engram_chat *chat, engram_buffer *out,
                                     engram_error *err);

#ifdef __cplusplus
}
#endif

#endif
