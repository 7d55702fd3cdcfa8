/* Scopes, gauges and logs in C, all of the group "sites_in_c". */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Where the scope "later" begins, after "left" has been left by longjmp. */
enum later_place { LATER_BESIDE, LATER_DEEPER, LATER_IN_SAME_FRAME };

void write_sites_from_c(void);
void leave_scope_from_c(enum later_place place);
/* The same within the scope "outer". */
void leave_nested_scope_from_c(enum later_place place);
/* Passes what is at `text` for %p, and two bytes of it for %s in both ways. */
void log_unterminated_from_c(char* text);

#ifdef __cplusplus
}
#endif
