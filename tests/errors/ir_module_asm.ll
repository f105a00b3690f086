; error: module-level asm is not supported
module asm "nop"
