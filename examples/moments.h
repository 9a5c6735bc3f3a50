/* The sums from which the mean and the covariance of points follow. Host and kernel both include this file. */
#ifndef MOMENTS_H
#define MOMENTS_H

#define DIMENSIONS 8

typedef struct moments {
  int count;
  double sum[DIMENSIONS];
  double product[DIMENSIONS][DIMENSIONS];
} moments;

#endif
