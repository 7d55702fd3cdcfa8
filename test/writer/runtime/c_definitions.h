/* Definitions that a C file and a C++ file both include. */
#pragma once

#include <shmtrace/shmtrace.h>

enum c_opcode { C_READ = 2, C_WRITE = 5 };

SHMTRACE_GROUP(c_group, "from_c", 9);
SHMTRACE_OBJECT_TYPE(c_command, "command", 'c');
SHMTRACE_OBJECT_TYPE(c_other, "other", 'o');
SHMTRACE_OBJECT_TYPE(c_piece, "piece", 'p');
SHMTRACE_OWNER_TYPE(c_queue, "queue", 'q');
SHMTRACE_ENUM_NAMES(c_opcodes, {C_READ, "read"}, {C_WRITE, "write"});

SHMTRACE_DEFINE(c_types, c_group, "C_TYPES", SHMTRACE_NO_OBJECT, SHMTRACE_I8(tiny),
                SHMTRACE_U16(small), SHMTRACE_I64(big), SHMTRACE_BOOL(flag), SHMTRACE_DOUBLE(ratio),
                SHMTRACE_PTR(where), SHMTRACE_STR(text), SHMTRACE_ENUM(opcode, c_opcodes));
SHMTRACE_DEFINE(c_begin, c_group, "C_BEGIN", SHMTRACE_BEGINS(c_command));
SHMTRACE_DEFINE(c_end, c_group, "C_END", SHMTRACE_ENDS(c_command));
SHMTRACE_DEFINE(c_split, c_group, "C_SPLIT", SHMTRACE_BEGINS(c_piece),
                SHMTRACE_PARENT_ID(tag, c_other, c_command));

#ifdef __cplusplus
extern "C" {
#endif
void write_types_from_c(void);
void write_tag_zero_from_c(void);
int count_evaluations_in_c(void);
#ifdef __cplusplus
}
#endif
