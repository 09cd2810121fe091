/* One repository on the Hugging Face hub, pinned to the commit that was newest when it was opened.
 * Reads HF_ENDPOINT, HF_TOKEN and HF_HUB_DOWNLOAD_TIMEOUT. */
#ifndef ENGRAM_MODEL_FETCH_HUB_H
#define ENGRAM_MODEL_FETCH_HUB_H

#include "model/fetch/listing.h"

typedef struct engram_hub engram_hub;

/* Lists the repository. Both arguments must outlive *out; release it with engram_hub_close(), which
 * accepts NULL. */
engram_status engram_hub_open(const char *repo, const engram_observer *observer, engram_hub **out,
                              engram_error *err);
void engram_hub_close(engram_hub *hub);

const engram_listing *engram_hub_listing(const engram_hub *hub);

/* Replaces `out` with the first n bytes of a file. They cannot be verified. */
engram_status engram_hub_peek(engram_hub *hub, const engram_hub_file *file, size_t n,
                              engram_buffer *out, engram_error *err);

/* Replaces `out` with a small file, verified. */
engram_status engram_hub_read(engram_hub *hub, const engram_hub_file *file, engram_buffer *out,
                              engram_error *err);

/* Downloads a file into a folder, and verifies it. It is named by its checksum there, so only the
 * same content is ever resumed. Release *path with free(), even after a failure. */
engram_status engram_hub_download(engram_hub *hub, const engram_hub_file *file, const char *folder,
                                  char **path, engram_error *err);

#endif
