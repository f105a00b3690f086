#include <lathe/options.h>

static_assert(lathe::Options().optLevel == lathe::OptLevel::O2);

int compileAndCall(const char* ir, const char* function);

int main() { return compileAndCall("define i32 @answer() { ret i32 42 }", "answer") == 42 ? 0 : 1; }
