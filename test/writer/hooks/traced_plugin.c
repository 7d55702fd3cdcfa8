static int plugin_inner(int value) { return value + 1; }

int plugin_entry(int value) { return plugin_inner(value); }
