// Lets Debian's asmjit link into a shared library; asmjit_hooks.cpp says how.
#pragma once

namespace lathe::runtime {

/// Does nothing. Only asmjit calls the hooks, so without a call of this a linker passes them by.
void keepAsmjitHooks();

}  // namespace lathe::runtime
