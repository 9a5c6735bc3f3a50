repeated __LINE__
#include "../once.h"
