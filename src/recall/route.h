/* Routing: how much of a conversation's window a search may fill, and with what.
 *
 * The latest turns serve best when a text simply goes on, and a search when a question is asked.
 * The search's confidence tells the two apart. docs/chat.md has the measurements. */
#ifndef ENGRAM_RECALL_ROUTE_H
#define ENGRAM_RECALL_ROUTE_H

#include <stdbool.h>
#include <stddef.h>

/* The tokens that a search earns, of the most that it could. */
size_t engram_route_room(double probability, size_t most);

/* Whether a hit is near enough to the best to be worth its room. */
bool engram_route_admits(double score, double best);

/* Whether it is so near that it may be the answer, or a correction of it. */
bool engram_route_leads(double score, double best);

#endif
