/* Does not compile if library.h and libtracefs disagree. */
#include "formats/ftrace/live/library.h"

#include <tracefs.h>
