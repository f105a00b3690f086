// Ctrl-C outside the user's code. A signal ends only a wait that has already begun, so one that
// comes just before is remembered, and also ends the input that the line editor waits for.
#pragma once

namespace lathe::tools::repl {

/// From now on SIGINT and SIGQUIT are noted, and do not end the process.
void catchInterrupts();
/// From now on they end it, as does one that has been noted.
void dieOfInterrupts();
/// Whether one has been noted since the last call.
bool takeInterrupt();

/// A descriptor for standard input, which is at its end from an interrupt until that is taken.
int interruptibleInput();

}  // namespace lathe::tools::repl
