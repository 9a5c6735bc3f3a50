#pragma once
#include "where.h"
#include <transpose.okl>
#if 0
#include "absent.h"
#endif
