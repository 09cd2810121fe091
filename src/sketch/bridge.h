/* A bridge maps one model's fingerprints to another's. It is fitted to both models' anchors. */
#ifndef ENGRAM_SKETCH_BRIDGE_H
#define ENGRAM_SKETCH_BRIDGE_H

#include "base/error.h"
#include "sketch/linear.h"

typedef enum {
    ENGRAM_BRIDGE_RIDGE, /* least squares between the centred anchors */
    ENGRAM_BRIDGE_FCDB   /* the ENGRAM paper's: one basis of both models' deltas */
} engram_bridge_method;

/* What --bridge chooses. {0} is the default. */
typedef struct {
    engram_bridge_method method;
    bool on_passages; /* the anchors are the store's own, and not those that Engram carries */
} engram_bridge_kind;

engram_status engram_bridge_kind_parse(const char *text, engram_bridge_kind *out,
                                       engram_error *err);

/* Start from {0}. */
typedef struct {
    engram_grid from_centre, to_centre; /* one row each */
    engram_grid map;                    /* a row for each dimension of the source */
    float gain;                         /* of a vector's distance from the centre */
} engram_bridge;

/* Replaces the bridge. The anchors are the same texts' in both spaces, and are left alone. */
engram_status engram_bridge_fit(engram_bridge *bridge, engram_bridge_method method,
                                engram_grid from, engram_grid to, engram_error *err);

void engram_bridge_cross(const engram_bridge *bridge, const float *vector, float *out);

void engram_bridge_free(engram_bridge *bridge);

#endif
