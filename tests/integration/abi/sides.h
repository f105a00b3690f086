// Every program here is compiled twice, and check_abi.cmake puts this before it. Each side defines
// its OWN functions, and calls them and the OTHER side's.
#pragma once

#ifdef REFERENCE
#define OWN(name) reference_##name
#define OTHER(name) lathe_##name
#else
#define OWN(name) lathe_##name
#define OTHER(name) reference_##name
#endif
