#ifndef GUARDED_H
#define GUARDED_H
guarded
#include "inner/repeated.h"
#endif
