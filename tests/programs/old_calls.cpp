#include "old_calls.c" // NOLINT(bugprone-suspicious-include)
