/* The texts on which codecs are fitted and judged. The end of each refers back to its start. */
#ifndef ENGRAM_SKETCH_SCENES_H
#define ENGRAM_SKETCH_SCENES_H

enum { ENGRAM_N_SCENES = 3 };

/* Those that judge have no part in the fit, and one is in a language that none of the others is. */
extern const char *const engram_fitting_scenes[ENGRAM_N_SCENES];
extern const char *const engram_judging_scenes[ENGRAM_N_SCENES];

/* Scraps of other scripts and of code, which only widen what the fit has seen. */
extern const char engram_miscellany[];

#endif
