/* Does not compile if library.h and libtracecmd disagree. */
#include "formats/ftrace/binary/library.h"

#include <trace-cmd.h>
