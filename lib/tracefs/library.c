/* Does not compile if library.h and libtracefs disagree. */
#include "tracefs/library.h"

#include <tracefs.h>
