/* A view is a tensor that is cheap to rearrange. Broadcasting and moving axes change its strides, never its data. */
#pragma once

#include <opconform.h>
#include <stdbool.h>

enum { MAX_RANK = 16 };

typedef struct {
    char *data; /* NULL for a tensor that is absent or not wanted, and where only the shape matters */
    OcDType dtype;
    int rank;
    int64_t shape[MAX_RANK];
    int64_t strides[MAX_RANK]; /* in bytes */
} View;

typedef uint32_t Axes; /* bit n stands for axis n */

/* Every view behaves as if it had this further axis, of length 1. */
enum { UNIT_AXIS = 1 << MAX_RANK };

/* Evenly spaced elements. */
typedef struct {
    char *data;
    int64_t stride, count;
} Run;

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pieces(int64_t total, int64_t size) { return (total + size - 1) / size; }
static inline Axes axes_from(int first, int rank) { return (1u << rank) - (1u << first); }

View view_of(const OcTensor *tensor);
View row_major(void *data, OcDType dtype, const View *shape);
int64_t count_along(const View *view, Axes axes);
int64_t count_of(const View *view);
bool same_shape(const View *a, const View *b);

/* Widens `shape` so that `other` broadcasts to it as well. False if they clash. */
bool broadcast_with(View *shape, const View *other);
bool broadcasts_to(const View *view, const View *shape);
View broadcast_to(const View *view, const View *shape);

View with_axes_last(const View *view, Axes axes);
View with_axes_as_one(const View *view, Axes axes);
View without_axes(const View *view, Axes axes);
View with_new_axis(const View *view, int position);

/* The same elements in the same order, on as few axes as the strides allow, and at least one. */
View merged(const View *view);

/* In a merged view, the run that starts at a row-major position, cut to `limit` elements. */
Run run_at(const View *view, int64_t position, int64_t limit);

typedef struct {
    char text[160];
} ShapeText;
ShapeText shape_text(const View *view);
